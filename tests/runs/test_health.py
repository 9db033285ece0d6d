"""A run that goes wrong says why. Any warning that a test does not expect is an error."""

import pytest
import torch

import fflib
from fflib.runs import health


def says(cause):
    return pytest.warns(fflib.HealthWarning, match=cause)


def test_a_dead_layer_is_named_and_the_advice_cures_it(tiny, digits, tmp_path):
    size = {"widths": [60, 60], "batch_size": 20, "epochs": 4}
    with says(r"layer 1 is dead.*too high, so try rate=0\.003"):
        dead = tiny(optimiser=fflib.Adam(0.03), out=tmp_path, **size).model
    assert (dead.respond(*digits.train)[0].activities.amax(dim=0) == 0).float().mean() >= 0.95
    assert (tmp_path / "model.safetensors").exists()
    cured = tiny(optimiser=fflib.Adam(0.003), **size).model
    assert cured.error(digits.test) < 60 < dead.error(digits.test)


@pytest.mark.parametrize("recipe", ["thesis", "masks", "sprint", "recurrent"])
def test_so_is_a_higher_one(recipe, tiny):
    run = tiny(recipe, start=fflib.Run, epochs=1)
    run.model.layers[1].bias.data -= 1000
    with says("layer 2 is dead: 20 of its 20 units"):
        list(run)


@pytest.mark.parametrize("recipe", ["thesis", "symba", "mlp"])
def test_a_run_that_ends_near_chance_says_so(recipe, tiny, digits):
    images, labels = digits.train
    mixed_up = fflib.dataset((images, labels.roll(1)), validation=digits.validation)
    with says(r"validation error of \d+% is near or above chance.*30 steps.*labels do not match"):
        tiny(recipe, mixed_up, epochs=1, batch_size=20, rate=0.001)


def test_chance_is_the_commonest_class_even_with_nothing_held_out(tiny):
    noise = torch.rand(600, 20, generator=torch.Generator().manual_seed(0))
    with says("training error of 10% is near or above chance, which is 10%"):
        tiny("mlp", (noise[:250], torch.arange(250) % 10 == 0), epochs=1, batch_size=5, rate=0.01)


@pytest.mark.parametrize(
    "changes", [{"rate": 0, "batch_size": 10}, {"rate": 1e-9}], ids=["frozen", "a few steps"]
)
def test_a_control_or_a_trial_of_the_code_is_left_in_peace(changes, tiny, digits):
    assert tiny("sprint", **changes).model.error(digits.validation) > 80


def test_a_sweep_may_try_bad_rates_but_should_find_a_good_one(digits):
    size = {"data": digits, "widths": [20], "epochs": 1, "batch_size": 20, "seeds": 1}
    good, bad = fflib.sweep("sprint", {"rate": [0.02, 1e-9]}, **size)
    assert good["validation_error"] < 50 < bad["validation_error"]
    with says("every run of this sweep ended near chance"):
        fflib.sweep("sprint", {"rate": [1e-9]}, **size)


def test_a_threshold_that_the_goodness_cannot_reach(tiny, digits):
    class Quiet(fflib.Layer):
        def goodness(self, a):
            return -a.square().sum(dim=1)

    with pytest.raises(fflib.InputError, match=r"Quiet can never cross.*try threshold=-1$"):
        tiny(start=fflib.Run, layer=Quiet)
    with pytest.raises(fflib.InputError, match=r"try threshold=1$"):
        tiny(start=fflib.Run, threshold=-1)
    bounded = type("Bounded", (fflib.Layer,), {"activation": lambda self, z: z.sigmoid()})
    with pytest.raises(fflib.InputError, match=r"try threshold=0\.5$"):
        tiny(start=fflib.Run, layer=bounded)
    tiny(start=fflib.Run, layer=Quiet, objective=fflib.SymBa())  # That has no threshold.
    cured = tiny(layer=Quiet, threshold=-1, widths=[60, 60], batch_size=20, epochs=4)
    assert cured.model.error(digits.test) < 60


def test_the_overlay_may_clip_a_shape_but_not_cover_much(tiny, digits):
    images, labels = digits.train
    touching = images.roll(-5, dims=1).roll(-8, dims=2)
    touching[:, :2, :9] = 0
    touching[:, 0, 9] = touching[:, 1, 9]  # The tip of a stroke that goes on below.
    assert touching[:, 0, :10].any(dim=1).float().mean() > 0.2
    assert not tiny(data=(touching, labels), start=fflib.Run).adapted
    many = images[:, 5:, 5:], torch.arange(600) % 100
    with says("erases ink in .* --set encoding=beside") as caught:
        fflib.Run("thesis", many, widths=[9], encoding=fflib.overlay)
    assert [each.filename for each in caught] == [__file__]


def test_judging_changes_no_weight_and_no_random_state(tiny, same_weights, monkeypatch):
    class Noisy(fflib.Layer):
        def activation(self, z):
            return z.relu() + 0.01 * torch.rand_like(z)

    def next_label(logits, labels, generator):
        return (labels + torch.randint_like(labels, 1, 10)) % 10

    state = torch.get_rng_state()
    judged = tiny(layer=Noisy, negatives=next_label, batch_size=20)
    assert torch.equal(torch.get_rng_state(), state)
    for name in ("before_training", "after_training"):
        monkeypatch.setattr(health, name, lambda *_: [])
    assert same_weights(judged.model, tiny(layer=Noisy, negatives=next_label, batch_size=20).model)


@pytest.mark.parametrize("recipe", ["thesis", "recurrent"])
@pytest.mark.parametrize(
    ("negatives", "cause"),
    [
        (lambda logits, labels, _: labels, "returns the true labels"),
        (lambda logits, labels, _: logits.argmax(dim=1), "returns the true labels"),
        (lambda logits, labels, _: labels.where(labels > 2, 9), "true labels 70% of the time"),
        (lambda logits, labels, _: None, "a label for each of the 100 examples, not NoneType"),
        (lambda logits, labels, _: labels[:0], r"not \(0,\)"),
        (lambda logits, labels, _: logits, r"not \(100, 10\)"),
        (lambda logits, labels, _: labels + 1, "returned 10, which is no label"),
        (lambda logits, labels, _: labels - 1, "returned -1, which is no label"),
        (lambda logits, labels, _: labels + 0.5, "returned 0.5, which is no label"),
    ],
)
def test_negatives_that_are_not_wrong_labels_are_refused(recipe, negatives, cause, tiny):
    with pytest.raises(fflib.InputError, match=cause):
        tiny(recipe, start=fflib.Run, negatives=negatives)


def test_negatives_that_are_sometimes_true_get_a_warning_except_in_a_dream(tiny):
    def any_label(logits, labels, generator):
        return torch.randint(10, labels.shape, generator=generator)

    with says(r"about \d+% of the labels from negatives are true"):
        tiny(start=fflib.Run, negatives=any_label)
    tiny("sleep", start=fflib.Run, negatives=any_label)


def test_a_torch_scheduler_is_refused_with_the_way_to_do_it(tiny):
    made, schedulers = [], torch.optim.lr_scheduler

    def plain(parameters):
        made.append(torch.optim.SGD(parameters, 0.01))
        return made[-1]

    def stepped(parameters):
        return schedulers.StepLR(plain(parameters), 1).optimizer

    with pytest.raises(fflib.InputError, match=r"scheduler.*schedule=lambda"):
        tiny(start=fflib.Run, optimiser=stepped)
    run = tiny(start=fflib.Run, optimiser=plain, epochs=4)
    plateau = schedulers.ReduceLROnPlateau(made[-1], patience=0)
    with pytest.raises(fflib.InputError, match=r"scheduler.*schedule=lambda"):
        for _ in run:
            plateau.step(1.0)
    assert len(run.history) == 2  # That is when it first lowered the rate.
