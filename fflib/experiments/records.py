"""Records: what full-size runs of a recipe measured, kept as JSON."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from fflib.core.recipe import Recipe
from fflib.disk import write_atomically
from fflib.errors import InputError, require_choice
from fflib.experiments.fingerprint import data_checksum, fingerprint
from fflib.runs.checkpoints import differences
from fflib.runs.files import require_version

VERSION = 2
RECORDS = Path(__file__).parent.parent / "records"
KEYS = ("recipe", "data", "settings", "fingerprint", "seeds")
SEED_KEYS = ("seed", "test_error", "errors", "train_seconds", "curve", "misclassified")


def record(name: str, folder: str | Path = RECORDS) -> dict[str, Any]:
    """The record of a recipe: the book's own, or one from `fflib reproduce --out FOLDER`."""
    path = Path(folder).expanduser() / f"{name}.json"
    if not path.is_file():
        require_choice("record", name, sorted(p.stem for p in path.parent.glob("*.json")))
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from None
    require_version(path, content.get("format") if isinstance(content, dict) else None, VERSION)
    if content.keys() & {"recipe", "fingerprint"}:  # The timings are of another kind.
        require_keys(path, content, KEYS)
        for seed in content["seeds"] if isinstance(content["seeds"], list) else [None]:
            require_keys(path, seed, SEED_KEYS)
    return content


def require_keys(path: Path, content: Any, keys: tuple[str, ...]) -> None:
    for key in keys:
        if not isinstance(content, dict) or key not in content:
            raise InputError(f"{path} is damaged: it lacks the key {key!r}; restore or delete it")


def write_record(folder: Path, content: dict[str, Any]) -> None:
    # Lists of numbers stay on one line, so that a person can still read the file.
    text = re.sub(
        r"\[\n[-+\d.e,\s]+\]",
        lambda numbers: json.dumps(json.loads(numbers[0])),
        json.dumps(content, indent=1),
    )
    write_atomically(folder / f"{content['recipe']}.json", f"{text}\n".encode())


def new_record(recipe: Recipe) -> dict[str, Any]:
    return {
        "format": VERSION,
        "recipe": recipe.name,
        "data": recipe.data,
        "data_checksum": data_checksum(recipe.data),
        "settings": recipe.settings,
        "fingerprint": fingerprint(recipe),
        "seeds": [],
    }


def staleness(content: dict[str, Any], recipe: Recipe) -> list[str]:
    """The reasons why a record no longer stands for the recipe. There are none if it does."""
    then, now = content["fingerprint"], fingerprint(recipe, int(content["format"]))
    same = len(then) == len(now) and np.allclose(then, now, rtol=1e-8, atol=1e-12)
    stored = content["settings"] | {"data": content["data"]}
    reasons = differences(stored, recipe.settings | {"data": recipe.data})
    if (checksum := content.get("data_checksum")) and content["data"] == recipe.data:
        reasons += [] if data_checksum(recipe.data) in (checksum, None) else ["the data differs"]
    return reasons or ([] if same else ["the code now gives another fingerprint"])


def upgraded(content: dict[str, Any], recipe: Recipe) -> dict[str, Any]:
    """A record that is fresh by the checks of its own format, with those of today's."""
    return content | new_record(recipe) | {"seeds": content["seeds"]}
