"""Records: what full-size runs of a recipe measured, kept as JSON."""

import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from fflib.core.examples import Dataset, Split
from fflib.core.recipe import Recipe
from fflib.data.arrays import as_dataset
from fflib.data.sources import NAMES, dataset, is_to_hand
from fflib.disk import write_atomically
from fflib.errors import InputError, require_choice
from fflib.runs.files import checksum, require_version
from fflib.runs.fingerprint import EXAMPLES, alike, differences, fingerprint
from fflib.runs.migration import with_unstated

VERSION = 3
RECORDS = Path(__file__).parent.parent / "records"
# Ten quick steps must reach every phase and turn.
LONGEST = {"awake": 2, "asleep": 2, "turn": 1, "updates": 2}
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


def tiny_fingerprint(recipe: Recipe) -> list[float]:
    """Of narrow layers in float64. A new algorithm moves it, and a refactoring does not."""
    settings = recipe.settings["method"]
    if "widths" not in settings:  # A `Stack` cannot be narrowed, and fits its own data alone.
        data = dataset(recipe.data)
        images, labels = (x[:EXAMPLES] for x in data.train)
        return fingerprint(recipe, Dataset(data.classes, Split(images.double(), labels)), epochs=5)
    pixels = np.random.RandomState(0).randint(256, size=(EXAMPLES, 16, 16), dtype=np.uint8)
    pixels[:, 0] = 0
    images, labels = as_dataset((pixels, np.arange(EXAMPLES) % 10)).train
    changes: dict[str, Any] = {
        name: min(settings[name], n) for name, n in LONGEST.items() if name in settings
    }
    changes["widths"] = [16 + 2 * i for i, _ in enumerate(settings["widths"])]
    tiny = replace(recipe, method=recipe.but(**changes).method)
    return fingerprint(tiny, Dataset(tuple(range(10)), Split(images.double(), labels)), epochs=5)


def data_checksum(name: str) -> str | None:
    """None if the data would have to be downloaded first."""
    if not is_to_hand(name):
        return None
    return of_named(name) if name in NAMES else of_any(name)


def of_any(name: str) -> str:
    data, arrays = dataset(name), dict[str, np.ndarray]()
    for part, (images, labels) in data.splits.items():
        # As whole numbers, so that a refactoring may round differently.
        arrays |= {part: (255 * images).round_().short().numpy(), f"{part} labels": labels.numpy()}
    return checksum(str(data.classes), arrays)[:12]


of_named = cache(of_any)


def new_record(recipe: Recipe) -> dict[str, Any]:
    return {
        "format": VERSION,
        "recipe": recipe.name,
        "data": recipe.data,
        "data_checksum": data_checksum(recipe.data),
        "settings": recipe.settings,
        "fingerprint": tiny_fingerprint(recipe),
        "seeds": [],
    }


def staleness(content: dict[str, Any], recipe: Recipe) -> list[str]:
    """The reasons why a record no longer stands for the recipe. There are none if it does."""
    # Earlier formats took another fingerprint, so their settings and data must speak for them.
    same = int(content["format"]) < VERSION or alike(
        content["fingerprint"], tiny_fingerprint(recipe), 1e-8
    )
    stored = with_unstated(content["settings"], recipe.settings) | {"data": content["data"]}
    reasons = differences(stored, recipe.settings | {"data": recipe.data})
    if (then := content.get("data_checksum")) and content["data"] == recipe.data:
        reasons += [] if data_checksum(recipe.data) in (then, None) else ["the data differs"]
    return reasons or ([] if same else ["the code now gives another fingerprint"])


def upgraded(content: dict[str, Any], recipe: Recipe) -> dict[str, Any]:
    """A record that is fresh by the checks of its own format, with those of today's."""
    return content | new_record(recipe) | {"seeds": content["seeds"]}


def page_record(page: str) -> dict[str, list[dict[str, Any]]]:
    """Of an experiment that lives on one page: each arm's seeds, at the settings that it chose."""
    content = record(page, RECORDS / "pages")
    return {
        arm: [each for each in content["trials"] if (each["arm"], each["settings"]) == (arm, best)]
        for arm, best in content["chosen"].items()
    }
