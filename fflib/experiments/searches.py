"""The sweeps by which the book chose its recipes' settings.

Each is a `sweep.csv` named after its recipe. Its test errors are left out, as they had no say.
"""

import csv
import json
from pathlib import Path

from fflib.errors import require_choice
from fflib.runs.rows import Sweep

SEARCHES = Path(__file__).parent.parent / "searches"


def search(recipe: str) -> Sweep:
    require_choice("search", recipe, sorted(path.stem for path in SEARCHES.glob("*.csv")))
    rows = csv.DictReader((SEARCHES / f"{recipe}.csv").read_text("utf-8").splitlines())
    return Sweep({name: json.loads(cell or "null") for name, cell in row.items()} for row in rows)


def command(recipe: str) -> str:
    """What to type to repeat a search."""
    rows = search(recipe)
    grid = {name: sorted({row[name] for row in rows}) for name in rows.varied}
    settings = " ".join(f"--set {name}={','.join(map(str, grid[name]))}" for name in grid)
    return f"fflib sweep {recipe} {settings} --seeds {len({row['seed'] for row in rows})}"
