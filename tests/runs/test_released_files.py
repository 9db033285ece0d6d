"""Checkpoints as each released format stored them: epoch 2 of 4, on 300 digits of 7 × 7 pixels.

`expected.npz` has the scores that the release gave then, and its weights at the end.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import fflib

FILES = sorted((Path(__file__).parent.parent / "data").glob("format-*/*.safetensors"))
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
    return fflib.train(path.stem, data, out=out, resume=True, **size, **changes)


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
