"""Finding Fashion-MNIST (Zalando Research, MIT licence), which is too large to ship."""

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

DEBIAN = Path("/usr/share/datasets/fashion-mnist")  # from the package dataset-fashion-mnist
FILES = [
    f"{split}-{kind}-ubyte.gz"
    for split in ("train", "t10k")
    for kind in ("images-idx3", "labels-idx1")
]
PATIENCE = 30.0  # seconds of silence from the server
INSTEAD = "put its four files in a folder, and give that folder as the data"
ONE_AT_A_TIME = threading.Lock()


def cache() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(home, "fflib", "fashion-mnist")


def on_disk() -> Path | None:
    """The folder that holds all four files, or None if they would have to be downloaded."""
    for folder in (DEBIAN, cache()):
        if all((folder / name).is_file() for name in FILES):
            return folder
    return None


def fashion_mnist() -> Path:
    """The folder of Fashion-MNIST. It is downloaded the first time."""
    with ONE_AT_A_TIME:
        return on_disk() or download(cache())


def download(folder: Path) -> Path:
    """Fetch the files elsewhere, and copy them in only when all four have the right checksum."""
    try:
        from torchvision.datasets import FashionMNIST
        from torchvision.datasets.utils import download_url
    except ImportError:
        raise InputError(f"to download Fashion-MNIST, install torchvision; or {INSTEAD}") from None
    # torchvision would wait for ever, and this is the only timeout that reaches it.
    before = socket.getdefaulttimeout()
    socket.setdefaulttimeout(PATIENCE)
    progress = sys.stderr if sys.stderr.isatty() else io.StringIO()
    try:
        with tempfile.TemporaryDirectory() as scratch, redirect_stderr(progress):
            for name, md5 in FashionMNIST.resources:
                download_url(FashionMNIST.mirrors[0] + name, scratch, name, md5)
            contents = {name: Path(scratch, name).read_bytes() for name in FILES}
    except (OSError, HTTPException, RuntimeError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"cannot download Fashion-MNIST ({cause}); {INSTEAD}") from None
    finally:
        socket.setdefaulttimeout(before)
    for name, content in contents.items():
        write_atomically(folder / name, content)
    return folder
