"""One combination of a sweep's settings: its folder, and the runs in it.

The folder has `trial.json`, which says what was tried, and a JSON file for each finished seed.
"""

import copy
import hashlib
import json
import shutil
import tempfile
import warnings
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
import torch

from fflib.core.loop import Learner
from fflib.core.recipe import Recipe
from fflib.data.arrays import Dataset
from fflib.disk import write_atomically
from fflib.errors import Diverged, HealthWarning, InputError
from fflib.runs.files import checksum, require_version
from fflib.runs.rows import MEASURES, Row
from fflib.runs.run import Run, seeded
from fflib.runs.signatures import changed, signature, steady
from fflib.runs.workers import Job

VERSION = 1


def write_json(path: Path, content: Row) -> None:
    write_atomically(path, json.dumps({"format": VERSION} | content, default=str).encode())


def read_json(path: Path, keys: Collection[str] = ()) -> Row:
    try:
        content = json.loads(path.read_bytes())
    except ValueError:
        raise InputError(f"{path} is damaged; delete it, and that part will run again") from None
    require_version(path, content.get("format") if isinstance(content, dict) else None, VERSION)
    if missing := [key for key in keys if key not in content]:
        raise InputError(f"{path} has no {missing[0]}; delete it, and that part will run again")
    return content


def data_identity(data: Dataset) -> str:
    splits = {"train": data.train, **data.held_out}
    arrays = {f"{name} {i}": x.numpy() for name in splits for i, x in enumerate(splits[name])}
    return checksum(str(data.classes), arrays)[:12]


def behaviour(recipe: Recipe, data: Dataset) -> list[float]:
    """How far two steps move each parameter, and a sample of the schedule.

    Settings know a function by its name alone. This notices when its body has been edited.
    """
    run = Run(recipe, data, device="cpu")
    recipe, model = run.recipe, run.model
    before = copy.deepcopy(list(model.parameters()))
    # Spread over the data, in case it is sorted, and at a gain that no schedule has set to zero.
    images, labels = (x[:: max(1, len(x) // 64)][:64] for x in data.train)
    some = model.prepare(images), labels
    with seeded(0, 1, torch.device("cpu")):
        Learner(recipe.but(batch_size=32, schedule=lambda *_: 1.0), model).run_epoch(*some)
    moves = [(now - then).norm().item() for now, then in zip(model.parameters(), before)]
    gains = [recipe.schedule(i / 20 * recipe.epochs, recipe.epochs) for i in range(1, 21)]
    return np.nan_to_num([*moves, *gains]).tolist()


def trial_of(recipe: Recipe, data: Dataset, identity: str) -> Row:
    """All that tells one trial from another."""
    before, moves = signature(recipe), behaviour(recipe, data)
    held = steady(before, signature(recipe))
    return {"settings": recipe.settings, "data": identity, "behaviour": moves, "signature": held}


def trial_folder(out: Path, trial: Row, taken: Collection[Path]) -> Path:
    """The folder that holds this trial, or else a new one. Nothing is ever overwritten."""
    identity = json.dumps([trial["settings"], trial["data"]], default=str)
    key, now = hashlib.sha256(identity.encode()).hexdigest()[:10], trial["behaviour"]
    for folder in (out / "runs" / f"{key}-{n}" for n in count()):
        if not (folder / "trial.json").exists():
            write_json(folder / "trial.json", trial)
            break
        stored = read_json(folder / "trial.json", ["behaviour"])
        then, edited = stored["behaviour"], changed(stored.get("signature"), trial["signature"])
        alike = len(then) == len(now) and np.allclose(then, now, rtol=1e-3)
        if alike and not edited and folder not in taken:
            break
    return folder


def result_file(job: Job) -> Path:
    return job.folder.with_suffix(".json")


def train(job: Job, data: Dataset, device: str, tick: Callable[[], object] = lambda: None) -> Row:
    """Train or resume one seed, and return its measures."""
    # To diverge or to die is a result, and a common one in a search over rates.
    with suppress(Diverged), warnings.catch_warnings(action="ignore", category=HealthWarning):
        run = Run(job.recipe, data, seed=job.seed, device=device, out=job.folder, resume=True)
        for entry in run:
            job.report(entry["epoch"])
            tick()
        errors = [split and run.model.error(split) for split in (data.validation, data.test)]
        return dict(zip(MEASURES, [*errors, round(run.train_seconds, 1)]))
    return dict.fromkeys(MEASURES)


def train_apart(job: Job, data: Dataset, device: str, threads: int) -> None:
    """In another process on this machine."""
    torch.set_num_threads(threads)
    keep(job, train(job, data, device))


def train_afar(recipe: Recipe, seed: int, data: Dataset, device: str, expected: list[float]) -> Row:
    """On a cluster's worker, which shares no folder with the client."""
    torch.set_num_threads(1)
    if not np.allclose(behaviour(recipe, data), expected, rtol=1e-3):
        raise InputError("a worker's fflib behaves differently; install the same release on all")
    with tempfile.TemporaryDirectory() as folder:
        return train(Job(recipe, seed, Path(folder)), data, device)


def keep(job: Job, measures: Row) -> None:
    write_json(result_file(job), measures)
    shutil.rmtree(job.folder, ignore_errors=True)
