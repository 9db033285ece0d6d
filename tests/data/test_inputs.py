"""A model remembers what its inputs looked like, and notices others."""

from pathlib import Path

import numpy as np
import pytest
import torch

import fflib
from fflib.data.inputs import Inputs

DATA = Path(__file__).parent
UNLIKE = {
    "-1 to 1": (lambda x: 2 * x - 1, "run from -1 to 1, .* from 0 to 1"),
    "standardised": (lambda x: (x - 0.13) / 0.31, "run from -0.419 to 2.81"),
    "divided twice": (lambda x: x / 255, "run from 0 to 0.0039"),
    "0 to 16": (lambda x: 16 * x, "run from 0 to 16"),
    "dark on light": (lambda x: 1 - x, "background of 1, .* background of 0"),
}


@pytest.fixture(scope="module")
def reloaded(tiny, tmp_path_factory):
    path = tmp_path_factory.mktemp("inputs") / "model"
    fflib.save(tiny().model, path)
    return fflib.load(path)


@pytest.mark.parametrize("examples", [0, slice(None)], ids=["one", "many"])
@pytest.mark.parametrize(("alter", "cause"), UNLIKE.values(), ids=list(UNLIKE))
def test_images_on_another_scale_get_a_warning(alter, cause, examples, reloaded, digits):
    with pytest.warns(fflib.HealthWarning, match=cause):
        reloaded.predict(alter(digits.test.images[examples]))


def test_the_other_way_round_too(tiny, digits):
    images, labels = digits.train
    for alter, _ in UNLIKE.values():
        model = tiny("mlp", (alter(images), labels), start=fflib.Run).model
        model.predict(alter(digits.test.images))
        with pytest.warns(fflib.HealthWarning, match="the model was trained on"):
            model.predict(digits.test.images)


def test_no_image_of_the_same_kind_does_and_nor_does_a_control(reloaded, mnist):
    noise = torch.rand(50, 28, 28, generator=torch.Generator().manual_seed(0))
    batches = [*mnist.test.images[:1000].split(1), noise, 0 * noise, 0.8 * mnist.test.images[:50]]
    assert not any(map(reloaded.inputs.mismatch, batches))


def test_a_table_has_no_paper_and_its_rows_may_differ():
    rows = torch.from_numpy(np.random.default_rng(0).normal(size=(1500, 13)))
    inputs = Inputs.of(rows[:500])
    assert inputs.light_on_dark is None
    assert not any(map(inputs.mismatch, rows[500:].split(1)))
    assert inputs.mismatch(10 * rows + 100)


def test_it_knows_which_way_round_the_ink_is(mnist):
    images = mnist.train.images
    assert fflib.pretrained("handwriting").inputs == pytest.approx(Inputs.of(images))
    ways = [images[:99], 2 * images[:99] - 1, 1 - images[:99]]
    assert [Inputs.of(each).light_on_dark for each in ways] == [True, True, False]


def test_stored_files_with_that_entry_and_without(digits):
    assert fflib.load(DATA / "model-1.safetensors").inputs is None
    model = fflib.load(DATA / "model-2-inputs.safetensors")
    assert (model.inputs.low, model.inputs.high, model.inputs.light_on_dark) == (-1, 1, True)
    assert model.origin["name"] is None


def test_another_shape_of_the_same_size_is_refused_unless_it_is_flat(tiny, digits):
    strips = digits.train.images[:, 10:17]
    model = tiny("mlp", (strips, digits.train.labels), epochs=1).model
    for wrong in (strips.reshape(-1, 14, 14), strips[0].reshape(14, 14).tolist(), strips.mT):
        with pytest.raises(fflib.InputError, match=r"shape \(7, 28\), not"):
            model.predict(wrong)
    flat, expected = strips.flatten(1), model.scores(strips)
    assert torch.equal(model.scores(flat), expected)
    assert torch.equal(model.scores(flat[0].tolist()), model.scores(strips[0]))
