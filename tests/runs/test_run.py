"""Training on, testing on the right data, and the slips that people make with a run."""

import copy
import json

import numpy as np
import pytest
import torch

import fflib
from fflib.data import sources


@pytest.mark.parametrize("recipe", ["thesis", "masks", "sprint", "mlp", "greedy", "analog"])
def test_a_loaded_model_trains_on_from_where_it_was(recipe, tiny, digits, same_weights, tmp_path):
    fflib.save(tiny(recipe, epochs=1).model, tmp_path / "model")
    loaded = fflib.load(tmp_path / "model")
    before = copy.deepcopy(loaded)
    run = fflib.Run(recipe, digits, model=loaded, epochs=1, device="cpu")
    assert same_weights(run.model, before)
    list(run)
    assert same_weights(loaded, before) and not same_weights(run.model, before)


def test_more_epochs_are_refused_with_a_way_that_works(tiny, digits, tmp_path):
    first = tiny(out=tmp_path / "a", encoding=fflib.beside).model
    with pytest.raises(fflib.InputError, match=r"epochs 2, not 8.*model=fflib.load.*--model"):
        tiny(out=tmp_path / "a", encoding=fflib.beside, epochs=8, resume=True)
    loaded = fflib.load(tmp_path / "a/checkpoint.safetensors")
    second = tiny(model=loaded, epochs=6, out=tmp_path / "b").model
    assert second.error(digits.test) < first.error(digits.test) - 5
    with pytest.raises(fflib.InputError, match="starting model"):
        tiny(model=second, epochs=6, out=tmp_path / "b", resume=True)


def test_what_does_not_go_with_the_model_is_named(tiny, digits):
    model, (images, labels) = tiny(epochs=1).model, digits.train
    for changes, cause in [
        ({"recipe": "sprint"}, "name the recipe that made it"),
        ({"widths": [9]}, "brings its own widths"),
        ({"data": (images, labels + 1)}, "label 10 was not among"),
        ({"data": (images[:, :27], labels)}, r"shape \(28, 28\), not \(27, 28\)"),
    ]:
        with pytest.raises(fflib.InputError, match=cause):
            tiny(model=model, **changes)
    with pytest.warns(fflib.HealthWarning, match="run from 0 to 16"):
        tiny(model=model, data=(16 * images, labels), start=fflib.Run)


def test_a_run_or_a_name_in_place_of_a_model(tiny, tmp_path):
    run = tiny(start=fflib.Run)
    for call, cause in [
        (lambda: fflib.save(run, tmp_path / "model"), r"a Run; .* pass its \.model"),
        (lambda: fflib.save(run.model, None), "path must be a path"),
        (lambda: fflib.evaluate(run), r"a Run; .* pass its \.model"),
        (lambda: fflib.evaluate("thesis"), r"fflib\.pretrained\(name\)"),
        (lambda: tiny(model="model.safetensors"), r"fflib\.load\(path\)"),
        (lambda: fflib.train(run.model), "model=model"),
    ]:
        with pytest.raises(fflib.InputError, match=cause):
            call()


@pytest.mark.parametrize("widths", [np.array([9, 8]), torch.tensor([9, 8]), range(9, 7, -1)])
def test_widths_as_an_array(widths, tiny):
    model = tiny(start=fflib.Run, widths=widths).model
    assert [layer.width for layer in model.layers] == [9, 8]
    assert fflib.recipe("cnn", channels=widths).method.channels == (9, 8)


@pytest.mark.parametrize("engine", ["fast", "plain"])
@pytest.mark.parametrize("classes", [2, 4, 10])  # With 4, there are as many negatives as layers.
def test_an_objective_for_one_negative_serves_gates(engine, classes, tiny, digits):
    def pairwise(positive, negative, width):
        return torch.nn.functional.softplus(4 * (negative - positive) / width)

    data = digits.train.images, digits.train.labels % classes
    ours, symba = (
        tiny("sprint", data, objective=each, engine=engine, epochs=1, widths=[8] * 3).history[0]
        for each in (pairwise, fflib.SymBa(4))
    )
    assert ours["costs"]["layers"] == pytest.approx(symba["costs"]["layers"], rel=1e-3)


@pytest.fixture
def other_fashion(idx_folder, monkeypatch):
    """A few digits stand in for Fashion-MNIST, so that the error tells which data was used."""
    monkeypatch.setattr(sources, "fetch", lambda name: idx_folder)
    monkeypatch.setattr(sources, "on_disk", lambda name: idx_folder)


@pytest.mark.parametrize("given", [str, fflib.dataset], ids=["by name", "loaded beforehand"])
def test_a_model_is_tested_on_the_data_that_it_learned_from(given, other_fashion, tiny, tmp_path):
    run = tiny(data=given("fashion-mnist"))
    fflib.save(run.model, tmp_path / "model")
    loaded = fflib.load(tmp_path / "model")
    assert fflib.evaluate(loaded) == fflib.evaluate(run.model, run.data)
    assert len(fflib.Run("thesis", model=loaded).data.train.labels) == 500


def test_if_that_has_gone_or_is_unknown_it_says_so(idx_folder, tiny, digits, monkeypatch):
    monkeypatch.setattr(sources, "on_disk", lambda name: None)
    model, (images, labels) = tiny(data=idx_folder).model, digits.train
    idx_folder.rename(idx_folder.with_name("moved"))
    with pytest.raises(fflib.InputError, match="données, which has moved"):
        fflib.evaluate(model)
    with pytest.raises(fflib.InputError, match="name the data with data="):
        fflib.evaluate(tiny("mlp", (images, labels)).model)


@pytest.mark.parametrize("hoard", [torch.empty, np.empty, bytearray])
def test_running_out_of_memory(hoard, tiny):
    with pytest.raises(fflib.InputError, match=r"^out of memory; use narrower"):
        tiny(augment=lambda *_: hoard(2**58))


def test_a_record_with_any_key_missing_is_refused_by_name(tmp_path):
    for key in ["recipe", "settings", "fingerprint", "data", "seeds", "test_error", "seed"]:
        content = fflib.record("small")
        del (content if key in content else content["seeds"][-1])[key]
        (tmp_path / "small.json").write_text(json.dumps(content))
        with pytest.raises(fflib.InputError, match=rf"small\.json is damaged.*'{key}'"):
            fflib.record("small", tmp_path)
