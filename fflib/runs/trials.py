"""One combination of a sweep's settings, and its folder.

The folder has `trial.json`, which says what was tried, and a JSON file for each finished seed.
"""

import hashlib
import json
from collections.abc import Collection
from itertools import count
from pathlib import Path

from fflib.core.examples import Dataset
from fflib.disk import write_atomically
from fflib.errors import InputError
from fflib.runs.files import checksum, require_version
from fflib.runs.fingerprint import alike
from fflib.runs.jobs import Entry, Job
from fflib.runs.rows import MEASURES, Row

VERSION = 2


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
    arrays = {
        f"{k} {i}": x.numpy() for k, split in data.splits.items() for i, x in enumerate(split)
    }
    return checksum(str(data.classes), arrays)[:12]


def trial_folder(out: Path, trial: Row, taken: Collection[Path]) -> Path:
    """The folder that holds this trial, or else a new one. Nothing is ever overwritten."""
    identity = json.dumps([trial["settings"], trial["data"]], default=str)
    key = hashlib.sha256(identity.encode()).hexdigest()[:10]
    for folder in (out / "runs" / f"{key}-{n}" for n in count()):
        if not (folder / "trial.json").exists():
            write_json(folder / "trial.json", trial)
            break
        then = read_json(folder / "trial.json", ["behaviour"])["behaviour"]  # its fingerprint
        if alike(then, trial["behaviour"]) and folder not in taken:
            break
    return folder


def result_file(job: Job) -> Path:
    return job.folder.with_suffix(".json")


def keep(job: Job, entry: Entry) -> None:
    errors = entry["errors"][entry["classify"]] if entry else {}
    write_json(result_file(job), entry | {"validation_error": errors.get("validation")})


def result(job: Job) -> Row:
    """A run that diverged has no measures, and one of format 1 has no more than those."""
    stored = read_json(result_file(job), ["validation_error"])
    details: Row = {"history": [], "misclassified": None, "test_examples": None}
    return {
        key: stored.get(key, blank) for key, blank in (dict.fromkeys(MEASURES) | details).items()
    }
