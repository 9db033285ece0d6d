"""The release. It is here, and not in the package's metadata, so that a bare checkout knows it."""

__version__ = "0.1.0"
