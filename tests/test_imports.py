"""Imports run one way."""

import ast
import re
from pathlib import Path

import pytest

import fflib

PACKAGE = Path(fflib.__file__).parent
ORDER = [
    "version",
    "errors",
    "disk",
    "core",
    "data",
    "methods",
    "engine",
    "pipeline",
    "runs",
    "photos",
    "experiments",
    "studies",
    "display",
]


@pytest.mark.parametrize("folder", ORDER[3:])
def test_a_folder_imports_only_those_before_it(folder):
    imported = set()
    for path in (PACKAGE / folder).glob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [getattr(node, "module", None) or each.name for each in node.names]
                imported |= {name for name in names if name.startswith("fflib")}
    allowed = ORDER[: ORDER.index(folder) + 1]
    assert {name.partition(".")[2].partition(".")[0] for name in imported} <= set(allowed)


def test_the_core_has_no_private_torch_call_and_no_inference_mode():
    for path in (PACKAGE / "core").glob("*.py"):
        source = path.read_text("utf-8")
        assert not re.search(r"torch\.(\w+\.)*_|torch\.ops|inference_mode|bfloat16", source), path
