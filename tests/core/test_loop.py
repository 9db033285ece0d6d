import random
from dataclasses import fields

import numpy as np
import pytest
import torch
from support import KINDS

import fflib
from fflib.data.augment import jitter


class Smooth(fflib.Layer):
    def activation(self, z):
        return torch.nn.functional.softplus(z)


OTHER_SETTINGS = [
    ("epochs", 3),
    ("batch_size", 50),
    ("schedule", lambda elapsed, epochs: 1.0),
    ("shuffle", True),
    ("augment", jitter),
    ("widths", [30, 20, 21]),
    ("objective", lambda positive, negative, width: (negative - positive + 1).relu()),
    ("layer", Smooth),
    ("threshold", 0.5),
    ("peer", 0.0),
    ("first_read", 1),
    ("optimiser", fflib.Momentum(0.02)),
    ("optimiser", fflib.Momentum(0.01, momentum=0.5)),
    ("optimiser", fflib.Momentum(0.01, decay=0.1)),
    ("optimiser", fflib.Adam(0.001)),
    ("optimiser", lambda parameters: torch.optim.RMSprop(parameters)),
    ("readout_optimiser", fflib.Momentum(0.05, decay=0.003)),
    ("encoding", fflib.beside),
    ("negatives", fflib.uniform_negatives),
    ("classify", "slow"),
]


@pytest.mark.parametrize(("name", "value"), [*OTHER_SETTINGS, ("seed", 1)])
def test_each_setting_changes_the_result(tiny, digits, name, value):
    before, after = (
        run.model.scores(digits.test.images) for run in (tiny(), tiny(**{name: value}))
    )
    assert not torch.equal(before, after)


def test_that_list_has_every_setting():
    names = {field.name for field in fields(fflib.Recipe) + fields(fflib.recipe("thesis").method)}
    assert (
        names - {"method", "name", "description", "data", "seeds", "chosen"}
        == dict(OTHER_SETTINGS).keys()
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"epoch": 3}, "unknown setting 'epoch'; choose from .*epochs"),
        ({"recipe": "tesis"}, r"unknown recipe 'tesis'; choose from thesis, .* \d+ others$"),
        ({"epochs": 0}, "epochs must be"),
        ({"epochs": 1.5}, "epochs must be"),
        ({"batch_size": -1}, "batch_size must be"),
        ({"widths": []}, "widths must"),
        ({"widths": [10, 0]}, "each width"),
        ({"widths": [10**9]}, "past the limit"),
        ({"seed": -1}, "seed must be"),
        ({"shuffle": "false"}, "True or False"),
        ({"peer": "high"}, "peer must be"),
        ({"objective": "symba"}, "must be a function"),
        ({"method": "slow"}, "classify='slow'"),
        ({"schedule": lambda elapsed, epochs: 1 - elapsed}, "gain must be"),
        ({"engine": "turbo"}, "fast, fast-float32, plain"),
        ({"engine": "graph"}, "needs the device cuda"),
        ({"device": "tpu"}, "no device 'tpu' here; choose from .*cpu"),
    ],
)
def test_a_bad_setting_is_refused_by_name(tiny, changes, cause):
    with pytest.raises(fflib.InputError, match=cause):
        tiny(**changes)


@pytest.mark.parametrize("recipe", KINDS, ids=lambda recipe: recipe.name)
def test_a_seed_decides_everything_and_touches_nothing(tiny, same_weights, recipe):
    def process_state():
        generators = torch.get_rng_state().tolist(), str(np.random.get_state()), random.getstate()
        return generators, torch.get_num_threads(), (torch.tensor(1e-40) * 2).item()

    before = process_state()
    first = tiny(recipe, epochs=1).model
    assert process_state() == before
    torch.rand(1)
    assert same_weights(first, tiny(recipe, epochs=1).model)


@pytest.mark.parametrize("engine", ["fast", "plain"])
@pytest.mark.parametrize(
    ("examples", "widths"),
    [(600, [50]), (301, [50, 50]), (60, [50, 50])],
    ids=["one layer", "last batch of one", "less than a batch"],
)
def test_awkward_sizes_learn(tiny, digits, examples, widths, engine):
    data = fflib.dataset([part[:examples] for part in digits.train])
    model = tiny(data=data, widths=widths, epochs=12_000 // examples, engine=engine).model
    assert model.error(data.train) < 30


@pytest.mark.parametrize("engine", ["fast", "plain"])
def test_divergence_names_the_epoch_and_keeps_the_last_checkpoint(
    tiny, same_weights, tmp_path, engine
):
    def explode_in_third(elapsed, epochs):
        return 1e20 if elapsed > 2 else 1.0

    with pytest.raises(fflib.Diverged, match="epoch 3"):
        tiny(epochs=5, schedule=explode_in_third, out=tmp_path, engine=engine)
    good = tiny(epochs=2, schedule=explode_in_third, engine=engine).model
    assert same_weights(fflib.load(tmp_path / "checkpoint.safetensors"), good)


@pytest.mark.filterwarnings("ignore::fflib.HealthWarning")  # Ten units, and batches of one.
def test_momentum_that_dies_away_never_turns_denormal(tiny, digits):
    # A corner pixel has ink in the first example only, so its momentum fades for 1,100 steps.
    images, labels = (torch.cat([part, part])[:1100] for part in digits.train)
    images[0, -1, -1] = 1
    smallest = []

    def watch(images, generator):
        state = run._learner.optimisers[0].state[run.model.layers[0].weight]
        if (momentum := state.get("velocity")) is not None:
            smallest.append(momentum[-1].abs().where(momentum[-1] != 0, 1).min())
        return images

    options = {"widths": [10], "batch_size": 1, "epochs": 1, "augment": watch}
    run = tiny(data=(images, labels), start=fflib.Run, **options)
    list(run)
    assert torch.finfo(torch.float32).tiny < min(smallest) < 1e-24
