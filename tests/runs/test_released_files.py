"""Checkpoints as each released format stored them: epoch 2 of 4, on 300 digits of 7 × 7 pixels.

`expected.npz` has the scores that the release gave then, and its weights at the end.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.datasets import load_iris

import fflib

DATA = Path(__file__).parent.parent / "data"
FILES = sorted(DATA.glob("format-?/*.safetensors"))
# The changelog's upgrade steps, for the recipes that are gone.
REMOVED = {
    "depth-raw": ("depth", {"normalised": False}),
    "sleep-heavy-4": ("sleep-heavy-16", {"awake": 4, "asleep": 4}),
}
each_file = pytest.mark.parametrize("path", FILES, ids=lambda p: f"{p.parent.name} {p.stem}")


@pytest.fixture(scope="module")
def data(mnist):
    images = mnist.train.images[:300, 2::4, 2::4].clone()
    images[:, :2] = 0
    return fflib.dataset((images, mnist.train.labels[:300]))


def expected(path, key):
    with np.load(path.parent / "expected.npz") as file:
        return torch.from_numpy(file[f"{path.stem} {key}"])


def resume(path, data, out, **changes):
    shutil.copy(path, out / "checkpoint.safetensors")
    size = {"widths": [8, 6], "epochs": 4, "engine": "plain", "device": "cpu"}
    name, more = REMOVED.get(path.stem, (path.stem, {}))
    return fflib.train(fflib.recipe(name, **more), data, out=out, resume=True, **size, **changes)


@each_file
def test_it_opens_with_the_same_scores(path, data):
    model = fflib.load(path)
    for method in model.methods:
        scores = model.scores(data.train.images[:10], method)
        torch.testing.assert_close(scores, expected(path, method), rtol=1e-4, atol=1e-4)


@each_file
def test_it_resumes_to_the_same_end(path, data, tmp_path):
    weights = torch.cat([x.flatten() for x in resume(path, data, tmp_path).model.parameters()])
    torch.testing.assert_close(weights, expected(path, "final"), rtol=0, atol=1e-4)


def test_a_setting_that_format_1_lacked_may_not_change_either(data, tmp_path):
    with pytest.raises(fflib.InputError, match=r"threshold 1\.0, not 2"):
        resume(FILES[0].with_stem("thesis"), data, tmp_path, threshold=2)


OWN = DATA / "format-2-own"  # Runs on the irises as a file, and on dark digits of 14 × 14.


@pytest.fixture
def iris(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = load_iris(as_frame=True)
    frame = found.data.assign(label=found.target_names[found.target])
    frame.to_csv("iris.csv", index=False)
    return frame


@pytest.mark.filterwarnings("ignore:the label overlay")
@pytest.mark.parametrize("name", ["table", "dark"])
def test_a_run_on_ones_own_data_keeps_its_split_and_its_scale(name, iris, mnist, tmp_path):
    path = OWN / f"{name}.safetensors"
    dark = 1 - mnist.train.images[:300, ::2, ::2], mnist.train.labels[:300]
    source, examples = ("iris.csv", iris) if name == "table" else (dark, dark[0])
    torch.testing.assert_close(fflib.load(path).scores(examples)[:10], expected(path, "scores"))
    shutil.copy(path, tmp_path / "checkpoint.safetensors")
    size = {"widths": [8, 6], "epochs": 4, "engine": "plain", "device": "cpu"}
    for _ in range(2):  # The second sitting starts from a checkpoint in today's format.
        run = fflib.Run("thesis", source, out=tmp_path, resume=True, **size)
        next(iter(run))
    weights = torch.cat([x.flatten() for x in run.model.parameters()])
    torch.testing.assert_close(weights, expected(path, "final"), rtol=0, atol=1e-4)


def test_an_old_model_is_tested_on_the_rows_that_it_held_out_or_not_at_all(iris):
    model = fflib.load(path := OWN / "table.safetensors")
    for source in (None, iris, fflib.dataset("iris.csv")):
        result = fflib.evaluate(model, source)
        assert result["test_error"] == expected(path, "error").item()
        assert result["examples"]["test"] == len(expected(path, "test"))
    iris[1:].to_csv("iris.csv", index=False)
    with pytest.raises(fflib.InputError, match=r"iris\.csv has changed"):
        fflib.evaluate(model)


def test_a_model_of_format_3_knows_its_categories_and_its_training_rows():
    model, table = fflib.load(DATA / "model-3.safetensors"), DATA / "tables/words-and-gaps.csv"
    result = fflib.evaluate(model, table)
    assert result["examples"] == {"validation": 19, "test": 19, "trained on": 112}
    assert model.shape == (5,) and model.error(fflib.dataset(table, "yield").train) < 20
