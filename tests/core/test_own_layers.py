"""A reader's layer gets its true gradient on every engine, and reloads as itself."""

import copy

import pytest
import torch
from torch import nn
from torch.nn.functional import softplus

import fflib


class Negated(fflib.Layer):
    def goodness(self, a):
        return -a.square().sum(dim=1)


class TopTen(fflib.Layer):
    def goodness(self, a):
        return a.square().topk(10).values.sum(dim=1)


class Tanh(fflib.Layer):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.activation = nn.Tanh()


class Gained(fflib.Layer):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.gain = nn.Parameter(torch.ones(self.width))

    def activation(self, z):
        return self.gain * z.relu()


class Masked(fflib.Layer):
    def __init__(self, inputs, width, generator):
        super().__init__(inputs, width, generator)
        self.mask = torch.rand(inputs, width) < 0.5

    def sums(self, h):
        return h @ (self.weight * self.mask) + self.bias


class Convolutional(fflib.Layer):
    """Four maps, each a quarter of the layer's width long."""

    def __init__(self, inputs, width, generator):
        super().__init__(inputs, width, generator)
        del self.weight, self.bias
        self.filters = nn.Conv1d(1, 4, inputs - width // 4 + 1)

    def sums(self, h):
        return self.filters(h[:, None])


class OwnForward(fflib.Layer):
    def forward(self, x):
        response = super().forward(x)
        return response._replace(goodness=response.activities.sum(dim=1))


LAYERS = [Negated, TopTen, Tanh, Gained, Masked, Convolutional]
FAMILIES = ["thesis", "masks", "recurrent", "sprint", "greedy", "sleep-heavy-16"]


def next_label(logits, labels, generator):
    return (labels + 1) % 10


def by_the_book(model, images, labels, threshold):
    """Each layer's gradient of half its own loss, with none of the library's rule."""
    x = images.flatten(1).repeat(2, 1)
    x[:, :10] = torch.eye(10)[torch.cat([labels, (labels + 1) % 10])]
    gradients = []
    for layer in model.layers:
        _, a, goodness = layer(x)
        up, down = (goodness - threshold * layer.width).chunk(2)
        loss = (softplus(-up) + softplus(down)).mean() / 2
        gradients += torch.autograd.grad(loss, list(layer.parameters()))
        x = a.detach()
    return gradients


@pytest.mark.parametrize("layer", [*LAYERS, OwnForward, [fflib.Layer, Tanh]], ids=str)
def test_it_gets_its_true_gradient_on_the_default_engine(layer, digits):
    threshold = -0.5 if layer is Negated else 0.5
    settings = {"widths": [40, 20], "peer": 0, "negatives": next_label, "threshold": threshold}
    run = fflib.Run("thesis", digits, device="cpu", layer=layer, **settings)
    batch = [x[:30] for x in digits.train]
    run._learner.find_shortcut(*batch)
    run._learner.gradients(*batch, torch.Generator())
    found = [parameter.grad for parameter in run.model.layers.parameters()]
    torch.testing.assert_close(
        found, by_the_book(run.model, *batch, threshold), rtol=1e-3, atol=1e-4
    )


def test_negated_squares_learn(mnist):
    run = fflib.train("thesis", mnist, widths=[100, 100], epochs=1, layer=Negated, threshold=-1)
    assert run.model.error(mnist.validation) < 13


@pytest.mark.parametrize(
    ("name", "layer"),
    [("thesis", each) for each in LAYERS]
    + [(name, each) for name in FAMILIES[1:] for each in (Gained, Convolutional)],
)
@pytest.mark.filterwarnings("ignore::fflib.HealthWarning")  # It need not learn, to be saved.
def test_it_reloads_as_itself_or_not_at_all(name, layer, tiny, digits, tmp_path):
    threshold, path = -0.5 if layer is Negated else 0.5, tmp_path / "model"
    model = tiny(name, widths=[24, 20], layer=layer, epochs=1, threshold=threshold).model
    fflib.save(model, path)
    again = fflib.load(path, layer=layer)
    assert [type(each) for each in again.layers] == [layer, layer]
    assert torch.equal(again.scores(digits.test.images), model.scores(digits.test.images))
    for wrong in (None, fflib.Layer, type("Other", (fflib.Layer,), {})):
        with pytest.raises(fflib.InputError, match=layer.__name__):
            fflib.load(path, layer=wrong)


def test_so_does_one_that_was_swapped_in_by_hand(tiny, tmp_path):
    model = copy.deepcopy(tiny().model)
    model.layers[1] = Tanh(30, 20)
    fflib.save(model, tmp_path / "model")
    again = fflib.load(tmp_path / "model", layer=Tanh)
    assert [type(each) for each in again.layers] == [fflib.Layer, Tanh, fflib.Layer]


def test_a_layer_with_dropout_repeats_resumes_and_tests_without_it(tiny, tmp_path, same_weights):
    class Dropping(Masked):
        def activation(self, z):
            return nn.functional.dropout(z.relu(), 0.3, self.training)

    before, whole = torch.get_rng_state(), tiny(layer=Dropping)
    assert torch.equal(before, torch.get_rng_state())
    next(iter(tiny(layer=Dropping, start=fflib.Run, out=tmp_path)))
    with pytest.raises(fflib.InputError, match="layer Dropping, not Layer"):
        tiny(out=tmp_path, resume=True)
    assert same_weights(tiny(layer=Dropping, out=tmp_path, resume=True).model, whole.model)
    images = whole.data.test.images
    assert torch.equal(whole.model.scores(images), whole.model.scores(images))


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"goodness": lambda self, a: a.square()}, "one goodness for each example"),
        ({"goodness": lambda self, a: (a > 0).sum(dim=1).float()}, "no gradient"),
        ({"activation": lambda self, z: z[:, ::2]}, "15 activities .* width is 30"),
        ({"forward": lambda self, x: x}, "must return a Response"),
    ],
)
def test_a_slip_is_named_before_training(methods, message, tiny):
    with pytest.raises(fflib.InputError, match=f"Slip .*{message}"):
        tiny(layer=type("Slip", (fflib.Layer,), methods), start=fflib.Run)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("thesis", {"layer": nn.Linear}, "subclass of fflib.Layer"),
        ("thesis", {"layer": [Tanh]}, "1 classes"),
        ("thesis", {"threshold": float("nan")}, "finite"),
        ("recurrent", {"layer": OwnForward}, "never calls"),
        ("analog", {"layer": Tanh}, "hardware"),
        ("analog-backprop", {"peer": 0.1}, "no use for the setting peer"),
        ("analog-backprop", {"objective": fflib.SymBa()}, "no use for the setting objective"),
        ("sleep-heavy-16", {"objective": fflib.SymBa()}, "compares the two passes"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(name, settings, message, tiny):
    with pytest.raises(fflib.InputError, match=message):
        tiny(name, start=fflib.Run, **settings)
