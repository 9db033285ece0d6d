"""Fashion-MNIST, as one of the downloads. Every download here is from a server on this machine."""

import hashlib
import os
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch
from torchvision.datasets import FashionMNIST

import fflib
from fflib.data import downloads

NAME = "fashion-mnist"
FILES = list(downloads.MD5[NAME])


def test_debians_copy_is_split_as_mnist_is():
    if not (downloads.DEBIAN / NAME).exists():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("this needs Debian's dataset-fashion-mnist")
    data = fflib.dataset("fashion-mnist")
    assert [len(split.labels) for split in (data.train, data.validation)] == [50_000, 10_000]
    assert data.train.labels[:5].tolist() == [9, 0, 0, 3, 0]
    assert data.test.labels.bincount().tolist() == [1000] * 10


def test_the_address_and_the_checksums_are_torchvisions():
    assert dict(FashionMNIST.resources) == downloads.MD5[NAME]
    assert downloads.ADDRESSES[NAME] in FashionMNIST.mirrors


class Mirror(BaseHTTPRequestHandler):
    """It serves three files well, and the last with the server's `fault`."""

    def do_HEAD(self):
        self.send_response(200)
        self.end_headers()

    def do_GET(self):
        server, name = self.server, self.path[1:]
        server.requests.append(name)
        server.meeting.wait(timeout=60)
        fault = server.fault if name == FILES[-1] else None
        if fault == "refuses":
            return self.send_error(503)
        if fault == "hangs up":
            return None
        body = b"<html>Please sign in</html>" if fault == "error page" else server.files[name]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:20] if fault in ("cuts off", "stalls") else body)
        if fault == "stalls":
            server.finished.wait(timeout=120)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(idx_folder, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files = {name: (idx_folder / name).read_bytes() for name in FILES}
        server.fault, server.requests = None, []
        server.meeting, server.finished = threading.Barrier(1), threading.Event()
        sums = [(name, hashlib.md5(body).hexdigest()) for name, body in server.files.items()]
        monkeypatch.setitem(downloads.ADDRESSES, NAME, f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setitem(downloads.MD5, NAME, dict(sums))
        monkeypatch.setattr(downloads, "DEBIAN", tmp_path / "absent")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "my caché"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.finished.set()
        server.shutdown()
    socket.setdefaulttimeout(None)


def cached():
    return {path.name: path.read_bytes() for path in downloads.cache(NAME).glob("*")}


def test_it_is_downloaded_once_and_quietly(server, digits, capsys):
    for _ in range(2):
        assert torch.equal(fflib.dataset("fashion-mnist").test.images, digits.test.images)
    assert sorted(server.requests) == sorted(2 * FILES)  # Once is to follow redirects.
    assert capsys.readouterr() == ("", "")
    assert socket.getdefaulttimeout() is None


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("stalls", "timed out"),
        ("cuts off", "corrupted"),
        ("error page", "corrupted"),
        ("refuses", "503"),
        ("hangs up", "closed connection"),
    ],
)
def test_a_failed_download_leaves_nothing_and_can_be_tried_again(server, fault, cause, monkeypatch):
    server.fault = fault
    with monkeypatch.context() as hurry:
        hurry.setattr(downloads, "PATIENCE", 1 if fault == "stalls" else 60)
        with pytest.raises(fflib.InputError, match=f"{cause}.*give the path"):
            fflib.dataset("fashion-mnist")
    assert cached() == {}
    server.fault = None
    fflib.dataset("fashion-mnist")
    assert cached() == server.files


def test_a_cache_that_lacks_a_file_is_filled_again(server):
    (downloads.fetch(NAME) / FILES[1]).unlink()
    fflib.dataset("fashion-mnist")
    assert cached() == server.files


@pytest.mark.parametrize("shared_lock", [True, False], ids=["threads", "as separate processes"])
def test_two_downloads_at_once_both_succeed(server, shared_lock, digits, monkeypatch):
    monkeypatch.setattr(sys, "stderr", sys.stderr)  # Put back after the two have swapped it.
    if not shared_lock:
        monkeypatch.setattr(downloads, "ONE_AT_A_TIME", nullcontext())
        server.meeting = threading.Barrier(2)  # Neither gets a file until both have asked.
    with ThreadPoolExecutor(2) as pool:
        for data in pool.map(fflib.dataset, ["fashion-mnist"] * 2):
            assert torch.equal(data.test.images, digits.test.images)
    assert cached() == server.files
    assert len(server.requests) == (8 if shared_lock else 16)


def test_without_torchvision_the_message_gives_both_remedies(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "torchvision.datasets.utils", None)
    with pytest.raises(fflib.InputError, match=r"install torchvision; or give the path"):
        fflib.dataset("fashion-mnist")
