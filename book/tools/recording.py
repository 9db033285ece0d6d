"""Recording an experiment whose code lives on one page, and not in the library.

The page's cells with the tag `experiment` define `ARMS`, which has each arm's first guess at its
settings (or a list of guesses), and `trial(arm, seed, **settings)`. That returns what it measured,
among it `validation`, which is better when it is lower. Every arm gets the same search and seeds.
"""

import ast
import hashlib
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nbformat
import torch

from fflib.disk import write_atomically
from fflib.experiments.records import RECORDS, VERSION
from fflib.runs.provenance import provenance

FOLDER = RECORDS / "pages"
SEEDS = 3
FARTHEST = 4  # steps from the first guess. An arm that is best when it does not learn has no end.
Settings = dict[str, float]


def statements(page: Path, tag: str | None = None) -> list[ast.stmt]:
    cells = [cell for cell in nbformat.read(page, 4).cells if cell.cell_type == "code"]
    tagged = [cell for cell in cells if tag in (None, *cell.metadata.get("tags", []))]
    return [each for cell in tagged for each in ast.parse(cell.source).body]


def checksum(page: Path) -> str:
    """Of the experiment's code. Its layout, comments and docstrings play no part."""
    parts = []
    for node in (node for each in statements(page, "experiment") for node in ast.walk(each)):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            node.body[0].value.value = ""
        parts += [
            type(node).__name__,
            *(getattr(node, k, 0) for k in ("id", "attr", "name", "arg")),
        ]
        parts += [node.value] if isinstance(node, ast.Constant) else []
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def stepped(value: float, steps: int) -> float:
    """So many places along the ladder 0.1, 0.3, 1, 3, 10."""
    power, half = divmod(round(2 * math.log10(value)) + steps, 2)
    return float(f"{3 if half else 1}e{power}")


def search(guess: Settings, validation: Callable[[Settings], float]) -> Settings:
    """Move one setting at a time along the ladder, until both its neighbours are worse."""
    best = dict(guess)
    for name in guess:
        for _ in range(FARTHEST):
            near = [best | {name: stepped(best[name], steps)} for steps in (0, -1, 1)]
            if (best := min(near, key=validation)) is near[0]:
                break
    return best


def record(page: Path, folder: Path = FOLDER) -> None:
    """Make the trials that the page's record lacks. Each is written as soon as it ends."""
    imports = [each for each in statements(page) if isinstance(each, ast.Import | ast.ImportFrom)]
    names: dict[str, Any] = {"__name__": "__main__"}
    exec(compile(ast.Module(imports + statements(page, "experiment"), []), page, "exec"), names)
    path = folder / f"{page.stem}.json"
    content = json.loads(path.read_bytes()) if path.exists() else {}
    if content.get("code") != checksum(page):
        content = {"format": VERSION, "code": checksum(page), "chosen": {}, "trials": []}

    def trial(arm: str, seed: int, settings: Settings) -> dict[str, Any]:
        key = {"arm": arm, "seed": seed, "settings": settings}
        if not (done := [each for each in content["trials"] if key.items() <= each.items()]):
            content["trials"] += (done := [key | names["trial"](arm, seed, **settings)])
            print(arm, settings, f"seed {seed}: {done[0]['validation']:.3f}", flush=True)
            write(path, content)
        return done[0]

    for arm, guess in names["ARMS"].items():
        guesses = guess if isinstance(guess, list) else [guess]
        guess = min(guesses, key=lambda settings: trial(arm, 0, settings)["validation"])
        best = search(guess, lambda settings, arm=arm: trial(arm, 0, settings)["validation"])
        for seed in range(SEEDS):
            trial(arm, seed, best)
        content["chosen"][arm] = best
    write(path, content)


def write(path: Path, content: dict[str, Any]) -> None:
    """A trial to a line, with its numbers to five figures."""
    machine = provenance(torch.device("cpu"), "plain")
    head = json.dumps({k: x for k, x in (content | machine).items() if k != "trials"}, indent=1)
    short = json.loads(
        json.dumps(content["trials"]), parse_float=lambda x: float(f"{float(x):.5g}")
    )
    rows = ",\n  ".join(map(json.dumps, short))
    write_atomically(path, f'{head[:-2]},\n "trials": [\n  {rows}\n ]\n}}\n'.encode())
