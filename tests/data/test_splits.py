"""The container makes no difference, and no training example is tested. Some are properties."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import fflib

quickly = settings(max_examples=12, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32 - 1)


def table(seed, rows=90, width=4):
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % 3
    values = (random.normal(size=(rows, width)) + labels[:, None]) * 10.0 ** np.arange(width)
    return pd.DataFrame(values.round(4)).add_prefix("x").assign(label=labels)


def split_of_each_row(frame):
    rows = fflib.dataset(frame).rows
    return {frame.index[i]: name for name, places in rows.items() for i in places.tolist()}


@quickly
@given(seeds, st.integers(1, 5))
def test_every_container_gives_the_same_model(tiny, same_weights, tmp_path_factory, seed, width):
    frames, folder = [table(seed + i, 30, width) for i in range(3)], tmp_path_factory.mktemp("csv")
    for i, frame in enumerate(frames):
        frame.to_csv(folder / f"{i}.csv", index=False)
    forms = [lambda x: x, np.asarray, lambda x: torch.tensor(x.to_numpy(), dtype=torch.float32)]
    sources = [[(form(x.iloc[:, :-1]), x["label"]) for x in frames] for form in forms]
    first, *others = (
        tiny(data=fflib.dataset(a, validation=b, test=c), widths=[6], epochs=1).model
        for a, b, c in [frames, sorted(folder.iterdir()), *sources]
    )
    for model, (rows, _) in zip(others, [sources[0][2], *(each[2] for each in sources)]):
        assert same_weights(model, first)
        assert torch.equal(model.scores(rows), first.scores(frames[2]))


@quickly
@given(seeds, st.lists(st.integers(0, 89), max_size=40))
def test_editing_or_reordering_a_table_moves_no_row(seed, deleted):
    frame = table(seed).assign(soil=["clay", "loam", "sand"] * 30)
    frame.loc[::9, "x1"] = np.nan
    added = table(seed + 1, 9).assign(soil="chalk").set_axis(range(90, 99))
    edited = pd.concat([frame.drop(set(deleted)), added]).sample(frac=1, random_state=seed)
    before, after = split_of_each_row(frame), split_of_each_row(edited)
    assert all(before[row] == after[row] for row in before.keys() & after.keys())


def test_copies_stay_together_and_about_a_seventh_is_held_out():
    frame = table(0, 7000).round()
    where = split_of_each_row(pd.concat([frame, frame], ignore_index=True))
    assert all(where[row] == where[row + 7000] for row in range(7000))
    for name in ("validation", "test"):
        assert list(where.values()).count(name) / 2 == pytest.approx(1000, abs=100)


def test_every_class_is_trained_on():
    frame = table(0).assign(label=np.arange(90) // 2 % 44)
    assert len(fflib.dataset(frame).train.labels.unique()) == 44


def test_an_edited_file_is_tested_on_the_same_rows(tiny, tmp_path):
    (frame := table(0)).to_csv(path := tmp_path / "table.csv")
    run = tiny(data=path, out=tmp_path / "run")
    model, before = fflib.load(tmp_path / "run/model.safetensors"), fflib.evaluate(run.model)
    assert before["test_error"] == model.error(run.data.test)
    edited = frame.drop(run.data.rows["train"][0].item()).sort_values("x2").iloc[:, ::-1]
    edited.to_csv(path, sep=";", decimal=",")
    for source in (None, (edited[frame.columns[:-1]].to_numpy(), edited["label"])):
        after = fflib.evaluate(model, source)
        assert after["errors"] == before["errors"]
        assert after["examples"]["trained on"] == before["examples"]["trained on"] - 1
    with pytest.raises(fflib.InputError, match="trained on all of these"):
        fflib.evaluate(model, run.data.train)


def test_training_on_remembers_what_came_before(tiny):
    one, other = (fflib.dataset(table(seed)) for seed in (0, 1))
    model = tiny(data=other, model=tiny(data=one).model).model
    assert fflib.evaluate(model, one)["examples"]["trained on"] == len(one.train.labels)


def test_each_class_has_its_own_error_and_a_new_file_may_hold_just_one(tiny):
    model, fresh = tiny(data=table(0)).model, table(1)
    missed = 100 * (model.predict(fresh) != fresh["label"]).groupby(fresh["label"]).mean()
    assert fflib.evaluate(model, fresh)["class_errors"] == pytest.approx(missed.to_dict())
    alone = fflib.evaluate(model, fresh[fresh["label"] == 2])["class_errors"]
    assert alone == pytest.approx({2: missed[2]})


def test_only_tables_need_pandas(idx_folder):
    script = (
        "import sys; sys.modules.update(pandas=None, openpyxl=None, charset_normalizer=None);"
        "import fflib.cli; run = fflib.train('thesis', sys.argv[1], widths=[9], epochs=1);"
        "fflib.evaluate(run.model)"
    )
    subprocess.run([sys.executable, "-c", script, idx_folder], check=True)
