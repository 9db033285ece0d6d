"""Writing a file whole, or not at all."""

import os
import uuid
from pathlib import Path

from fflib.errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    """After a crash or a full disk, the path holds its old content or the new, never a mixture."""
    partial = path.parent / f".{path.name}.{uuid.uuid4().hex[:8]}.partial"
    try:
        if path.exists() and not path.is_file():  # Renaming would replace even a device.
            raise InputError(f"cannot write {path}: it exists, and is not a file")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
