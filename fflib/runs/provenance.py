"""Where a measurement came from."""

import platform
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import torch

from fflib.engine import precision_of
from fflib.version import __version__

CHECKOUT = Path(__file__).parent.parent.parent


def commit() -> str | None:
    """The checkout's commit, with "+" if the code differs from it. None outside a checkout."""
    if not ((CHECKOUT / ".git").exists() and shutil.which("git")):
        return None

    def git(*arguments: str) -> bytes:
        return subprocess.run(["git", *arguments], cwd=CHECKOUT, capture_output=True).stdout

    changed = git("status", "--porcelain", "--", "fflib/*.py")
    return git("rev-parse", "HEAD").decode()[:12] + ("+" if changed else "")


def hardware(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    cpuinfo = Path("/proc/cpuinfo")
    name = cpuinfo.exists() and re.search(r"model name\s*: (.+)", cpuinfo.read_text("utf-8"))
    return name[1] if name else platform.processor() or platform.machine()


def provenance(device: torch.device, engine: str = "fast") -> dict[str, Any]:
    """The code and the machine."""
    return {
        "commit": commit(),
        "versions": {
            "fflib": __version__,
            "torch": str(torch.__version__),
            "python": platform.python_version(),
        },
        "device": device.type,
        "hardware": hardware(device),
        "threads": torch.get_num_threads(),
        "engine": engine,
        "precision": str(precision_of(engine, device)).removeprefix("torch."),
    }
