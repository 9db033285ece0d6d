"""Whatever a reader changes, the default engine trains the change."""

import copy
import inspect
import textwrap
from dataclasses import dataclass

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import fflib
from fflib.core import layers, objectives, optimisers, rule
from fflib.core.loop import Learner
from fflib.core.step import ForwardForward
from fflib.engine import check, processor
from fflib.engine.cpu import SparseForm
from fflib.engine.fast import FastLearner
from fflib.methods.gates import Gates


@pytest.fixture
def both(digits, monkeypatch):
    """Train on both engines, require the same weights, and say whether a shortcut was taken."""
    monkeypatch.setattr("fflib.engine.cpu.NEGLIGIBLE", 0)

    def train(recipe, change=lambda model: None, data=digits):
        model = recipe.method.build(data, torch.Generator().manual_seed(0)).double()
        models = model, copy.deepcopy(model)
        list(map(change, models))
        fast = FastLearner(recipe, models[0], form=SparseForm(torch.float64))
        for learner in (fast, Learner(recipe, models[1])):
            learner.run_epoch(data.train.images[:200].double(), data.train.labels[:200])
        torch.testing.assert_close(*(each.state_dict() for each in models), rtol=1e-7, atol=1e-8)
        return bool(fast.shortcut)

    return train


def small(name="thesis", **changes):
    return fflib.recipe(name, **{"widths": [24, 20]} | changes)


@pytest.mark.parametrize(
    "name", ["thesis", "symba-full", "depth", "masks", "masks-local", "best", "recurrent"]
)
def test_a_stock_recipe_takes_its_shortcut(name, both):
    assert both(small(name, threshold=0.7))


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    name=st.sampled_from(["thesis", "masks", "sprint", "recurrent"]),
    widths=st.lists(st.integers(1, 40), min_size=1, max_size=3),
    shape=st.tuples(st.integers(2, 9), st.integers(5, 9)),
    classes=st.integers(2, 7),
    examples=st.integers(2, 30),
    objective=st.sampled_from([fflib.threshold_loss, fflib.SymBa(), fflib.SoftThreshold(3)]),
    threshold=st.floats(0.3, 2),
    first_read=st.integers(1, 4),
    encoding=st.sampled_from([fflib.overlay, fflib.loud, fflib.class_patterns]),
)
def test_the_engines_agree_on_any_shapes_and_settings(name, shape, classes, examples, **changes):
    images = torch.rand(examples, *shape, generator=torch.Generator().manual_seed(0)).double()
    data = fflib.Dataset(
        tuple(range(classes)), fflib.core.examples.Split(images, torch.arange(examples) % classes)
    )
    changes = {k: v for k, v in changes.items() if hasattr(fflib.recipe(name).method, k)}
    recipe = fflib.recipe(name, batch_size=11, optimiser=fflib.Momentum(0.01), **changes)
    model = recipe.method.build(data, torch.Generator().manual_seed(0)).double()
    plain = Learner(recipe, copy.deepcopy(model))
    fast = FastLearner(recipe, model, form=fflib.engine.ClosedForm(torch.float64))
    costs = [learner.run_epoch(*data.train) for learner in (fast, plain)]
    assert fast.shortcut
    torch.testing.assert_close(*costs)
    torch.testing.assert_close(fast.model.state_dict(), plain.model.state_dict())


@dataclass(frozen=True)
class Doubled(Gates):
    def costs(self, *arguments):
        responses, costs, table = super().costs(*arguments)
        return responses, costs**2, table


@dataclass(frozen=True)
class Clipped(ForwardForward):
    __module__ = "fflib.methods.mine"

    def gradients(self, model, *arguments):
        costs = super().gradients(model, *arguments)
        torch.nn.utils.clip_grad_value_(model.layers[0].weight, 0.01)
        return costs


@pytest.mark.parametrize("method", [Doubled((24, 20)), Clipped((24, 20))], ids=["costs", "clip"])
def test_a_subclass_of_a_method_runs_as_written(method, both):
    assert not both(fflib.Recipe(method))


@pytest.mark.parametrize(
    ("function", "old", "new"),
    [
        (layers.Layer.forward, "normalise(x)", "normalise(x) * (2 if x.shape[1] == 784 else 1)"),
        (layers.Layer.activation, "torch.relu(z)", "z.clamp(0, 6)"),
        (layers.Layer.goodness, ".square()", ""),
        (layers.normalise, " / x.shape[1] ** 0.5", ""),
        (objectives.threshold_loss, "- logsigmoid(width", "- 2 * logsigmoid(width"),
        (rule.local_backward, "costs.sum() / 2", "costs.sum()"),
        (rule.peer_term, "0.1)", "0.2)"),
        (rule.readout_backward, "logits, labels)", "logits, labels, label_smoothing=0.1)"),
        (ForwardForward.gradients, "self.peer, self.threshold", "0, self.threshold"),
        (optimisers.MomentumDescent.step, "if weight.ndim > 1 else 0", ""),
    ],
    ids=lambda each: getattr(each, "__qualname__", ""),
)
def test_so_does_an_edit_to_the_librarys_source(function, old, new, both, monkeypatch):
    function = inspect.unwrap(function)
    source, names = textwrap.dedent(inspect.getsource(function)), dict(function.__globals__)
    assert old in source
    exec(source.replace(old, new), names)
    monkeypatch.setattr(function, "__code__", inspect.unwrap(names[function.__name__]).__code__)
    assert both(small(threshold=0.5)) == (function.__name__ == "step")  # That is no gradient.


def halve(layer, inputs, response):
    return response._replace(goodness=response.goodness / 2)


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.layers[1].register_forward_hook(halve),
        lambda model: model.layers[0].weight.register_hook(lambda gradient: -gradient),
        lambda model: setattr(model.layers[0], "activation", torch.nn.Softplus()),
        lambda model: model.layers[0].bias.requires_grad_(False),
    ],
    ids=["a hook on a layer", "on a weight", "a patch", "a frozen bias"],
)
def test_and_a_change_to_the_model(change, both):
    assert not both(small(), change)


def test_a_hook_that_is_added_between_epochs_is_heeded(tiny):
    run, calls = tiny(start=fflib.Run), []
    for report in run:
        assert bool(run._learner.shortcut) == (report["epoch"] == 1)
        run.model.layers[0].weight.register_hook(calls.append)
    assert len(calls) == 6


@pytest.mark.parametrize("register", processor.MODULE_HOOKS)
def test_a_layer_whose_hooks_cannot_be_found_is_left_to_autograd(register):
    layer = fflib.Layer(4, 3)
    assert not processor.has_hooks(layer)
    del vars(layer)[register]
    assert processor.has_hooks(layer)


def test_so_is_an_optimisers_step():
    optimiser = fflib.Momentum(0.1)([torch.zeros(2, 2)])
    assert check.is_momentum(optimiser)
    del optimiser._optimizer_step_pre_hooks
    assert not check.is_momentum(optimiser)
