"""Resuming never returns the model of an experiment whose function held another value."""

import json
import shutil
from functools import partial
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from torch.nn.functional import softplus

import fflib
from fflib.runs import files

DATA = Path(__file__).parent.parent / "data"


def gap(up, down, width, alpha):
    return softplus(alpha * (down - up) / width)


def in_a_closure(alpha):
    return {"objective": lambda *tables: gap(*tables, alpha)}


def in_a_default(alpha):
    return {"objective": lambda up, down, width, alpha=alpha: gap(up, down, width, alpha)}


def in_a_global(alpha):
    return {"objective": eval("lambda *tables: gap(*tables, alpha)", {"gap": gap, "alpha": alpha})}


def in_the_text(alpha):
    return {"objective": eval(f"lambda *tables: gap(*tables, {alpha})", {"gap": gap})}


def in_a_tensor(alpha):
    return in_a_closure(torch.tensor([alpha]))


def in_a_configuration(alpha):
    options = SimpleNamespace(loss={"alpha": alpha})
    return {"objective": lambda *tables: gap(*tables, options.loss["alpha"])}


def inside_a_partial(alpha):
    return {"objective": partial(lambda f, *x: f(*x), in_a_closure(alpha)["objective"])}


def in_an_object(alpha):
    class Loss:
        def __call__(self, *tables):
            return gap(*tables, self.alpha)

    loss = Loss()
    loss.alpha = alpha
    return {"objective": loss}


def in_a_layer(alpha):
    class Leaky(fflib.Layer):
        slope = alpha / 100

        def activation(self, z):
            return torch.nn.functional.leaky_relu(z, self.slope)

    return {"layer": Leaky}


def in_an_optimiser(alpha):
    return {"optimiser": lambda parameters: torch.optim.SGD(parameters, alpha / 1000)}


def in_a_schedule(alpha):
    return {"schedule": lambda elapsed, epochs: 1 / (1 + alpha * elapsed)}


HOLDERS = [in_a_closure, in_a_default, in_a_global, in_the_text, in_a_tensor, in_a_configuration]
HOLDERS += [inside_a_partial, in_an_object, in_a_layer, in_an_optimiser, in_a_schedule]


@pytest.mark.parametrize("held", HOLDERS)
def test_only_the_same_value_resumes(held, tiny, tmp_path):
    next(iter(tiny(start=fflib.Run, out=tmp_path, **held(4))))
    with pytest.raises(fflib.InputError, match="other code or values"):
        tiny(start=fflib.Run, out=tmp_path, resume=True, **held(5))
    assert len(tiny(start=fflib.Run, out=tmp_path, resume=True, **held(4)).history) == 1


def test_a_value_that_a_module_holds_is_seen(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(json, "alpha", 4, raising=False)  # as `cfg.alpha` would be
    options = {"start": fflib.Run, "out": tmp_path, "objective": lambda *x: gap(*x, json.alpha)}
    next(iter(tiny(optimiser=fflib.Adam(0.003), **options)))
    monkeypatch.setattr(json, "alpha", 5)
    with pytest.raises(fflib.InputError, match="other code or values"):
        tiny(optimiser=fflib.Adam(0.003), resume=True, **options)


def test_a_function_that_no_seed_repeats_goes_by_its_name(tiny, tmp_path):
    options = {"start": fflib.Run, "out": tmp_path, "augment": lambda x, _: x ** (9 * next(powers))}
    powers = count(1)
    next(iter(tiny(rate=0, **options)))
    assert len(tiny(rate=0, resume=True, **options).history) == 1


def test_so_does_a_checkpoint_from_before_fingerprints(tiny, tmp_path):
    next(iter(tiny(start=fflib.Run, out=tmp_path, peer=0.03, **in_a_closure(4))))
    header, tensors = files.read_tensors(path := tmp_path / "checkpoint.safetensors")
    del header["fingerprints"], header["numbers"], header["run"]["starting model"]
    files.write_tensors(path, header, tensors)
    run = tiny(start=fflib.Run, out=tmp_path, resume=True, **in_a_closure(4))
    assert len(run.history) == 1 and run.recipe.method.peer == 0.03  # as that release had it


def test_a_sweeps_file_with_a_key_missing_is_named(digits, tmp_path):
    shutil.copytree(DATA / "sweep-1", tmp_path / "old")
    [stored] = tmp_path.glob("old/runs/*/seed-0.json")
    stored.write_text(json.dumps({"format": 1}))
    size = {"widths": [20, 20], "epochs": 2, "seeds": 1, "data": digits}
    with pytest.raises(fflib.InputError, match=r"seed-0\.json has no validation_error"):
        fflib.sweep("thesis", {"rate": [0.02]}, out=tmp_path / "old", **size)
