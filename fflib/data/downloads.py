"""The data sets that are too large to ship. torchvision downloads each of them once."""

import io
import os
import socket
import sys
import tempfile
import threading
from contextlib import redirect_stderr
from http.client import HTTPException
from pathlib import Path

from fflib.disk import write_atomically
from fflib.errors import InputError

DEBIAN = Path("/usr/share/datasets")  # The package dataset-fashion-mnist puts its files here.
FABLES = "Aesop-s-Fables--13-Translated-by-George-Fyler-Townsend_21"
ADDRESSES = {
    "fashion-mnist": "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
    "cifar-10": "https://www.cs.toronto.edu/~kriz/",
    # Project Gutenberg revises its books, so this is one fixed commit of its mirror.
    "aesop": f"https://raw.githubusercontent.com/GITenberg/{FABLES}/"
    "f5217ed19e50e730395c5f14c5a01f7c194ad1ef/",
}
MD5 = {
    "fashion-mnist": {
        "train-images-idx3-ubyte.gz": "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
        "train-labels-idx1-ubyte.gz": "25c81989df183df01b3e8a0aad5dffbe",
        "t10k-images-idx3-ubyte.gz": "bef4ecab320f06d8554ea6380940ec79",
        "t10k-labels-idx1-ubyte.gz": "bb300cfdad3c16e7a12a480ee83cd310",
    },
    "cifar-10": {"cifar-10-binary.tar.gz": "c32a1d4ab5d03f1284b67883e8d87530"},  # It has no pickle.
    "aesop": {"21.txt": "a8b1d240ae849dffd1a7b46524ec45e8"},
}
PATIENCE = 30.0  # seconds of silence from the server
INSTEAD = "give the path of a copy as the data"
ONE_AT_A_TIME = threading.Lock()


def cache(name: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "fflib", name)


def on_disk(name: str) -> Path | None:
    """Its file, or the folder of its files or class folders. None if it must be downloaded."""
    for folder in (DEBIAN / name, cache(name)):
        if all((folder / file).is_file() for file in MD5[name]):
            return folder if len(MD5[name]) > 1 else folder / next(iter(MD5[name]))
        if (folder / "train").is_dir():
            return folder
    return None


def fetch(name: str) -> Path:
    with ONE_AT_A_TIME:
        while not (path := on_disk(name)):
            download(name)
        return path


def download(name: str) -> None:
    """Fetch the files elsewhere, and copy them in only when all have the right checksum."""
    try:
        from torchvision.datasets.utils import download_url
    except ImportError:
        raise InputError(f"to download {name}, install torchvision; or {INSTEAD}") from None
    # torchvision would wait for ever, and this is the only timeout that reaches it.
    before = socket.getdefaulttimeout()
    socket.setdefaulttimeout(PATIENCE)
    progress = sys.stderr if sys.stderr.isatty() else io.StringIO()
    try:
        with tempfile.TemporaryDirectory() as scratch, redirect_stderr(progress):
            for file, md5 in MD5[name].items():
                download_url(ADDRESSES[name] + file, scratch, file, md5)
            contents = {file: Path(scratch, file).read_bytes() for file in MD5[name]}
    except (OSError, HTTPException, RuntimeError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"cannot download {name} ({cause}); {INSTEAD}") from None
    finally:
        socket.setdefaulttimeout(before)
    for file, content in contents.items():
        write_atomically(cache(name) / file, content)
