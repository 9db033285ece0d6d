"""Learning one batch at a time."""

import gc

import pytest
import torch

import fflib
from fflib.core.optimisers import constant


@pytest.mark.parametrize("recipe", ["thesis", "mlp"])
def test_steps_through_the_data_make_an_epoch(recipe, tiny, digits, same_weights):
    fixed = {"negatives": lambda logits, labels, _: (labels + 1) % 10} if recipe == "thesis" else {}
    options = {"engine": "plain", "shuffle": False, "schedule": constant, "epochs": 1} | fixed
    run = tiny(recipe, start=fflib.Run, **options)
    for images, labels in zip(*(x.split(100) for x in digits.train)):
        run.step((255 * images).round().byte().numpy(), labels.tolist())
    assert same_weights(run.model, tiny(recipe, **options).model)


def test_a_class_may_arrive_late(tiny, mnist):
    images, labels = (x[:6000] for x in mnist.train)
    names = ["zero", "one", "two"]
    first = fflib.dataset((images[labels == 0][:5], ["zero"] * 5), classes=names)
    run = tiny("sprint", first, start=fflib.Run)
    for x, y in zip(images[labels < 3].split(20), labels[labels < 3].split(20)):
        run.step(x, [names[each] for each in y])
    twos = mnist.test.images[mnist.test.labels == 2]
    assert (run.model.predict(twos) == "two").mean() > 0.8


def test_a_long_stream_holds_no_more_than_a_short_one(tiny, digits):
    def held(steps):
        for _ in range(steps):
            run.step(digits.train.images[:4], digits.train.labels[:4])
        gc.collect()
        return sum(type(each) is torch.Tensor for each in gc.get_objects())

    run = tiny(start=fflib.Run)
    assert held(3) == held(120)


def test_a_bad_batch_changes_nothing(tiny, digits, same_weights):
    run, untouched = tiny(start=fflib.Run), tiny(start=fflib.Run)
    images = digits.train.images[:3]
    for given, cause in [
        ((images, [1, 2]), "3 examples but 2 labels"),
        ((images, [1, 2, 11]), "label 11"),
        ((images, None), "give one for each"),
        ((images[:, :20], [1, 2, 3]), "shape"),
        ((images * torch.nan, [1, 2, 3]), "NaN"),
    ]:
        with pytest.raises(fflib.InputError, match=cause):
            run.step(*given)
    assert same_weights(run.model, untouched.model)


def test_one_step_can_set_every_layers_goodness_exactly():
    """Hinton's section 7, through the library's own rule, with the biases held at 0."""
    generator = torch.Generator().manual_seed(0)
    layers = [fflib.Layer(*size, generator).double() for size in [(30, 20), (20, 15), (15, 10)]]
    x = torch.rand(1, 30, generator=generator, dtype=torch.float64)
    before = fflib.forward_pass(layers, x)
    sum(each.goodness.sum() for each in before).backward()
    for layer, response in zip(layers, before):
        rate = ((7 / response.goodness.item()) ** 0.5 - 1) / layer.inputs  # |h|² is not 1 here.
        layer.weight.data += rate * layer.weight.grad / 2
    for old, new in zip(before, fflib.forward_pass(layers, x)):
        assert new.goodness.item() == pytest.approx(7, abs=1e-12)
        assert torch.allclose(new.inputs, old.inputs, rtol=0, atol=1e-12)
