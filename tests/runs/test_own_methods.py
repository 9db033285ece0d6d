"""A researcher's first week: a method of their own, a stack, and a result fit for a paper."""

import re
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import fflib
from fflib.runs.catalogue import from_file

MANUAL = Path(__file__).parents[2] / "book/manual/methods.md"


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """The manual's own example, as the file that it tells the reader to make."""
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(
        re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.S)[0]
    )
    return fflib.recipe("mine.py:recipe")


def stack():
    first, second = (nn.Sequential(nn.Linear(n, 30), nn.ReLU()) for n in (794, 30))
    return fflib.Stack(first, second, objective=fflib.SymBa())


def test_the_manuals_method_learns_features_with_no_labels(mine, mnist):
    from sklearn.linear_model import RidgeClassifier

    def probe_error(model):
        (x, y), (held, truth) = ([a[:3000] for a in split] for split in mnist.held_out.values())
        return 1 - RidgeClassifier().fit(model.embed(x), y).score(model.embed(held), truth)

    run = fflib.Run(mine, mnist.train.images[:20_000], widths=[100, 100], epochs=2, device="cpu")
    untrained = probe_error(run.model)
    *_, last = run
    assert probe_error(run.model) < 0.8 * untrained and last["validation_error"] is None
    assert np.greater(last["costs"]["positive"], last["costs"]["negative"]).all()
    with pytest.raises(fflib.InputError, match="learned with no labels"):
        run.model.predict(mnist.test.images[:1])


@pytest.mark.parametrize("name", ["thesis", "mlp", "sprint", "conv", "recurrent"])
def test_a_recipe_that_needs_labels_says_so(name, tiny, digits):
    with pytest.raises(fflib.InputError, match="needs labels"):
        tiny(name, digits.train.images)


def test_with_no_labels_the_layers_learn_just_what_they_do_with_them(tiny, digits, tmp_path):
    fflib.save(tiny("masks", digits.train.images.numpy()).model, tmp_path / "model")
    bare, probed, images = fflib.load(tmp_path / "model"), tiny("masks").model, digits.test.images
    assert bare.classes == () and torch.equal(bare.embed(images), probed.embed(images))


@pytest.mark.parametrize("which", ["method", "stack"])
def test_it_resumes_saves_and_loads(which, mine, digits, same_weights, tmp_path):
    recipe, own = fflib.Recipe(fflib.Stacked(stack)), {"stack": stack}
    if which == "method":
        recipe, own = (
            mine.but(widths=[20, 20]),
            {"kind": from_file("mine.py:SelfContrastiveNetwork")},
        )
    options = {"epochs": 2, "device": "cpu"}
    next(iter(fflib.Run(recipe, digits, out=tmp_path, **options)))
    resumed = fflib.train(recipe, digits, out=tmp_path, resume=True, **options).model
    loaded = fflib.load(tmp_path / "model.safetensors", **own)
    assert same_weights(loaded, fflib.train(recipe, digits, **options).model)
    assert np.array_equal(*(each.predict_proba(digits.test.images) for each in (loaded, resumed)))
    with pytest.raises(fflib.InputError, match=rf"fflib\.load\(path, {next(iter(own))}="):
        fflib.load(tmp_path / "model.safetensors")


def test_it_sweeps_beside_the_books_recipes(mine, digits):
    size = {"widths": [40, 40], "epochs": 3, "batch_size": 20, "seeds": 3, "data": digits}
    rows = fflib.sweep([mine, "thesis", "mlp"], {}, jobs=2, **size)
    assert [row["recipe"] for row in rows[::3]] == ["scff", "thesis", "mlp"]
    [ax] = rows.plot_curves().axes
    curves = [[each["validation_error"] for each in row["history"]] for row in rows[6:]]
    assert ax.lines[2].get_ydata() == pytest.approx(np.mean(curves, axis=0))
    found = rows.compare("mlp", {"recipe": "thesis"})
    means = [
        np.exp(np.log([row["test_error"] for row in arm]).mean()) for arm in (rows[6:], rows[3:6])
    ]
    assert found.ratio == pytest.approx(means[0] / means[1]) and found.verdict == "reproduced"
    assert rows.compare("thesis", "mlp").verdict == "not reproduced"


def test_a_stack_learns_and_each_seed_draws_its_weights(digits):
    recipe = fflib.Recipe(fflib.Stacked(stack), epochs=8, batch_size=20, shuffle=True)
    one, other = (fflib.Run(recipe, digits, seed=seed, device="cpu") for seed in (0, 1))
    assert not torch.equal(*(next(run.model.parameters()) for run in (one, other)))
    list(one)
    assert one.model.error(digits.test, "layer-1") < 35 and other.model.error(digits.test) > 70


@pytest.mark.parametrize(
    "name", ["thesis", "sprint", "recurrent", "masks", "conv-pairs", "analog-distilled", "sleep"]
)
def test_each_layer_classifies_alone(name, tiny, digits):
    model, images = tiny(name, first_read=1, epochs=1).model, digits.test.images[:20]
    alone = [model.scores(images, f"layer-{n}") for n in (1, 2, 3)]
    if name != "analog-distilled":  # A chip's noise differs from pass to pass.
        whole = model.scores(images, "slow" if "slow" in model.methods else None)
        torch.testing.assert_close(sum(alone), whole, rtol=1e-4, atol=1e-4)
    assert not torch.equal(alone[0], alone[1])
    with pytest.raises(fflib.InputError, match="unknown method 'layer-4'"):
        model.error(digits.test, "layer-4")


@pytest.mark.parametrize("engine", ["fast-float32", "plain"])
def test_the_history_has_each_layers_mean_goodness(engine, tiny, digits):
    wrong = {"negatives": lambda logits, labels, _: (labels + 1) % 10}
    run, (images, labels) = tiny(rate=0, epochs=1, engine=engine, **wrong), digits.train
    for name, shown in {"positive": labels, "negative": (labels + 1) % 10}.items():
        expected = run.model.goodness(images, shown).mean(dim=1).tolist()
        assert run.history[0]["costs"][name] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("name", ["thesis", "symba", "sprint", "mlp-smoothing"])
def test_probabilities_can_be_taken_at_face_value(name, mnist):
    data = fflib.dataset([x[:5000] for x in mnist.train], validation=mnist.validation)
    model = fflib.train(name, data, widths=[60, 60], epochs=2, batch_size=50, device="cpu").model
    confidence, guess = torch.from_numpy(model.predict_proba(mnist.test.images)).max(dim=1)
    right = (guess == mnist.test.labels).double()
    for part in confidence.argsort().chunk(5):  # In each fifth, it is right as often as it says.
        assert abs(confidence[part].mean() - right[part].mean()) < 0.05


def test_a_shipped_model_is_calibrated_and_an_old_file_can_be(digits):
    assert fflib.pretrained("handwriting").predict_proba(digits.test.images[0])[0, 7] > 0.9
    old = fflib.load(Path(__file__).parents[1] / "data/model-1.safetensors")
    with pytest.raises(fflib.InputError, match="calibrate"):
        old.predict_proba(digits.test.images)
    old.calibrate(digits.validation)
    assert old.predict_proba(digits.test.images).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("thesis", {"augment": lambda x, _: x[:, 2:, 2:]}, "augment must keep the batch's shape"),
        ("masks", {"corrupt": lambda x, _: x[:, :14]}, "corrupt must keep the batch's shape"),
        ("sleep", {"corrupt": lambda x, _: None}, "corrupt must keep .* not a NoneType"),
        ("thesis", {"objective": lambda up, down: down - up}, "objective must be a function of 3"),
        ("thesis", {"method": fflib.Stacked}, "must be an instance"),
    ],
)
def test_a_slip_gets_one_line_that_names_the_setting(name, changes, cause, tiny):
    with pytest.raises(fflib.InputError, match=cause):
        tiny(name, widths=[200, 200], **changes)


@pytest.mark.filterwarnings("ignore::fflib.HealthWarning")  # The control hardly learns.
def test_peer_normalisation_follows_the_objective_unless_it_was_chosen(tiny, digits):
    def peer(recipe="thesis", **changes):
        return fflib.recipe(recipe, objective=fflib.SymBa(), **changes).method.peer

    assert (peer(), peer(peer=0.03), peer(fflib.recipe("thesis", peer=0.03))) == (0, 0.03, 0.03)
    options = {"objective": fflib.SymBa(), "optimiser": fflib.Adam(0.003), "classify": "slow"}
    options |= {"batch_size": 20, "epochs": 4, "widths": [60, 60]}
    followed, kept = (tiny(**options, **more).model for more in ({}, {"peer": 0.03}))
    assert followed.error(digits.test) < kept.error(digits.test) - 10


@pytest.mark.filterwarnings("ignore::fflib.HealthWarning")  # Eight units learn little.
@pytest.mark.parametrize("changes", [{}, {"epochs": 2}, {"epochs": 5}, {"turn": 1}], ids=str)
def test_every_layer_of_a_greedy_network_learns(changes, digits):
    data = [x[:100] for x in digits.train]
    run = fflib.Run("greedy", data, widths=[8] * 4, batch_size=50, device="cpu", **changes)
    before = [layer.weight.clone() for layer in run.model.layers]
    list(run)
    assert not any(map(torch.equal, before, (layer.weight for layer in run.model.layers)))


def test_a_plain_tensor_of_a_convolutional_layer_is_saved(tiny, digits, tmp_path):
    class Masked(fflib.ConvLayer):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.mask = torch.rand(self.width) < 0.5

        def activation(self, z):
            return self.mask * z.relu()

    model, images = tiny("conv", widths=[4], layer=Masked, epochs=1).model, digits.test.images
    fflib.save(model, tmp_path / "model")
    assert torch.equal(
        fflib.load(tmp_path / "model", layer=Masked).scores(images), model.scores(images)
    )


def test_an_optimiser_that_counts_in_integers_resumes(tiny, same_weights, tmp_path):
    class Fading(torch.optim.Optimizer):
        def __init__(self, parameters):
            super().__init__(parameters, {"lr": 0.01})

        @torch.no_grad()
        def step(self):
            for weight in self.param_groups[0]["params"]:
                count = self.state[weight]["count"] = self.state[weight].get("count", 0) + 1
                weight -= 0.01 / count * weight.grad

    next(iter(tiny(start=fflib.Run, optimiser=Fading, out=tmp_path)))
    resumed = tiny(optimiser=Fading, out=tmp_path, resume=True)
    assert same_weights(resumed.model, tiny(optimiser=Fading).model)
