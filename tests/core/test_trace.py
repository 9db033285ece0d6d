"""Twelve training steps recorded from Hinton's own program, replayed through ours."""

from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch

import fflib
from fflib.core.examples import Split
from fflib.core.loop import Learner
from fflib.engine.cpu import SparseForm
from fflib.engine.fast import FastLearner
from fflib.experiments.baseline import PlainAutograd

TRACE = Path(__file__).parent.parent / "data" / "hinton_trace.npz"


def assert_close(ours, his):
    torch.testing.assert_close(ours, his, rtol=0, atol=1e-9)


def replay(recipe, engine=Learner):
    with np.load(TRACE) as file:
        trace = {name: torch.from_numpy(file[name]) for name in file}
    epochs, batches, batch_size, classes = trace["negative_probabilities"].shape
    depth = sum(name.startswith("initial_weights") for name in trace)
    initial = [trace[f"initial_weights_{i + 1}"] for i in range(depth)]
    distributions, gains = [], []
    drawn = iter(trace["negative_labels"].flatten(0, 1))

    def his_negatives(logits, labels, generator):
        with mock.patch("torch.multinomial") as draw:
            fflib.hard_negatives(logits, labels, generator)
        distributions.append(draw.call_args.args[0])
        return next(drawn)

    def our_schedule(elapsed, epochs, schedule=recipe.schedule):
        gains.append(schedule(elapsed, epochs))
        return gains[-1]

    recipe = recipe.but(
        widths=[weights.shape[1] for weights in initial],
        epochs=epochs,
        batch_size=batch_size,
        negatives=his_negatives,
        schedule=our_schedule,
    )
    train = Split(trace["train_images"].flatten(0, 1).double() / 255, trace["train_labels"].ravel())
    data = fflib.Dataset(tuple(range(classes)), train)
    model = recipe.method.build(data, torch.Generator()).double()
    for layer, weights in zip(model.layers, initial):
        layer.weight.data.copy_(weights)

    list((learner := engine(recipe, model)).epochs(*train))

    assert gains == trace["learning_rate_gain"].repeat_interleave(batches).tolist()
    assert_close(torch.stack(distributions), trace["negative_probabilities"].flatten(0, 1))
    for i, layer in enumerate(model.layers, start=1):
        assert_close(layer.weight, trace[f"final_weights_{i}"])
        assert_close(layer.bias, trace[f"final_biases_{i}"])
        assert_close(layer.mean_activity, trace[f"final_mean_activity_{i}"])
    readout = torch.cat([trace[f"final_readout_{i}"] for i in range(2, depth + 1)])
    assert_close(model.readout.T, readout)
    images = trace["test_images"].double() / 255
    with torch.no_grad():
        assert_close(model.score_batch(images, "slow"), trace["test_goodness"])
        logits = model.score_batch(images, "fast")
    assert_close(logits.softmax(dim=1), trace["test_probabilities"])
    return learner


def test_hinton_trace():
    replay(fflib.recipe("thesis"))


def test_the_fast_engine_is_exact_with_all_its_bits_and_rows(monkeypatch):
    monkeypatch.setattr("fflib.engine.cpu.NEGLIGIBLE", 0)
    fast = partial(FastLearner, form=SparseForm(torch.float64))
    assert replay(fflib.recipe("thesis"), fast).shortcut


def test_the_benchmarks_baseline_is_the_same_algorithm():
    replay(fflib.recipe("thesis", method=PlainAutograd()))


@pytest.mark.parametrize(
    "slip", [{"peer": 0.0301}, {"optimiser": fflib.Momentum(0.01, decay=0.0011)}], ids=str
)
def test_the_trace_notices_a_small_slip(slip):
    with pytest.raises(AssertionError):
        replay(fflib.recipe("thesis", **slip))
