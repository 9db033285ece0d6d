import csv
import json
import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest
import torch
from distributed import LocalCluster
from scipy import stats

import fflib
from fflib.assignments import as_changes, as_grid
from fflib.runs import jobs

SIZE = {"widths": [20, 20], "epochs": 2, "device": "cpu"}


@pytest.fixture
def sweep(digits):
    return lambda grid, **more: fflib.sweep("thesis", grid, **{"data": digits} | SIZE | more)


@pytest.fixture
def started(monkeypatch):
    """The epoch from which each run sets out."""
    epochs, train = [], jobs.train

    def spy(job, **options):
        epochs.append(job.epochs_done)
        return train(job, **options)

    monkeypatch.setattr(jobs, "train", spy)
    return epochs


def errors(rows):
    return [row["validation_error"] for row in rows]


def test_each_row_is_the_run_that_train_makes(sweep, digits, tmp_path):
    rows = sweep({"rate": [0.01, 0.1], "classify": ["fast", "slow"]}, seeds=2, out=tmp_path)
    assert [(row["rate"], row["classify"], row["seed"]) for row in rows[:3]] == [
        (0.01, "fast", 0),
        (0.01, "fast", 1),
        (0.01, "slow", 0),
    ]
    model = fflib.train("thesis", digits, seed=1, optimiser=fflib.Momentum(0.1), **SIZE).model
    expected = [model.error(split, "slow") for split in (digits.validation, digits.test)]
    assert [rows[-1]["validation_error"], rows[-1]["test_error"]] == expected
    with (tmp_path / "sweep.csv").open(newline="") as file:
        columns = ["rate", "classify", "seed", "validation_error", "test_error", "train_seconds"]
        assert list(csv.DictReader(file)) == [{k: str(row[k]) for k in columns} for row in rows]


def test_the_summary_has_students_interval_and_hides_no_divergence(sweep):
    rows = sweep({"rate": [0.01, 1e30]})
    good, bad = rows.summary()
    assert good["interval"] == pytest.approx(
        tuple(stats.ttest_1samp(errors(rows[:3]), 0).confidence_interval())
    )
    assert (bad["seeds"], bad["diverged"], bad["mean"]) == (3, 3, None)
    assert "3 diverged" in str(rows)
    [ax] = rows.plot().axes
    assert [each.get_text() for each in ax.get_yticklabels()] == ["rate=0.01", "rate=1e+30"]
    assert list(ax.lines[0].get_xdata()) == errors(rows[:3])


def test_it_resumes_inside_a_run_and_grows(sweep, started, tmp_path, monkeypatch):
    calls = iter(range(100))

    def interrupt(bar, *steps):
        if not steps and next(calls) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(jobs.tqdm, "update", interrupt)
    with pytest.raises(KeyboardInterrupt):
        sweep({"peer": [0.03]}, seeds=2, out=tmp_path)
    rows = sweep({"peer": [0, 0.03]}, seeds=2, out=tmp_path)
    assert started == [0, 0, 0, 0, 1]
    assert errors(rows) == errors(sweep({"peer": [0, 0.03]}, seeds=2))


def test_an_edited_function_or_other_data_is_not_taken_for_the_old(
    sweep, started, tmp_path, digits
):
    def scaled(alpha):
        return lambda up, down, width: torch.nn.functional.softplus(alpha * (down - up) / width)

    rows = sweep({"objective": [scaled(1), scaled(30)]}, seeds=1, out=tmp_path)
    assert [row["objective"] for row in rows] == ["<lambda>", "<lambda> #2"]
    again = sweep({"objective": [scaled(30), scaled(5)]}, seeds=1, out=tmp_path)
    assert len(started) == 3 and again[0]["history"] == rows[1]["history"] != rows[0]["history"]
    other = fflib.dataset(digits.train, validation=digits.test)
    sweep({"objective": [scaled(30)]}, seeds=1, out=tmp_path, data=other)
    assert len(started) == 4


def test_processes_and_a_cluster_take_a_readers_layer_and_give_the_same_rows(sweep, tmp_path):
    class Smooth(fflib.Layer):
        def activation(self, z):
            return z * z.sigmoid()

    grid = {"layer": [fflib.Layer, Smooth]}
    expected = pytest.approx(errors(sweep(grid, seeds=1)), abs=0.51)  # One digit, for rounding.
    assert errors(sweep(grid, seeds=1, jobs=2)) == expected
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as workers:
        assert errors(sweep(grid, seeds=1, scheduler=workers.scheduler_address)) == expected


def test_it_runs_side_by_side_inside_a_forkserver_worker(idx_folder):
    size = {"widths": [9], "epochs": 1, "seeds": 2, "jobs": 2, "data": str(idx_folder)}
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        assert len(pool.submit(fflib.sweep, "thesis", {}, **size).result()) == 2


def test_the_rows_say_what_ran_and_text_stays_text(sweep, tmp_path):
    methods = [fflib.recipe(name).method for name in ("thesis", "mlp")]
    rows = sweep({"method": methods, "description": ["=1+1"]}, seeds=1, out=tmp_path)
    assert all("widths=[20, 20]" in row["method"] for row in rows)
    with (tmp_path / "sweep.csv").open(newline="") as file:
        assert [row["description"] for row in csv.DictReader(file)] == ["'=1+1"] * 2


def test_a_folder_of_format_2_is_read_with_its_history(sweep, started, tmp_path):
    shutil.copytree(Path(__file__).parent.parent / "data" / "sweep-2", tmp_path / "old")
    [row] = sweep({"rate": [0.02]}, seeds=1, out=tmp_path / "old")
    assert not started and len(row["history"]) == 2
    assert 100 * len(row["misclassified"]) / row["test_examples"] == row["test_error"]


def test_a_released_folder_is_still_read(sweep, started, tmp_path):
    shutil.copytree(Path(__file__).parent.parent / "data" / "sweep-1", tmp_path / "old")
    [stored] = (tmp_path / "old").glob("runs/*/seed-0.json")
    [row] = sweep({"rate": [0.02]}, seeds=1, out=tmp_path / "old")
    assert not started and row["test_error"] == json.loads(stored.read_bytes())["test_error"]


@pytest.mark.parametrize(
    ("grid", "more", "message"),
    [
        ({"rate": 0.1}, {}, "one or more values for rate"),
        ({"classify": "slow"}, {}, "one or more values for classify"),
        ({"rate": [0.1, -1]}, {}, "rate must be"),
        ({"rat": [0.1]}, {}, "unknown setting 'rat'"),
        ({"objective.alpha": [1]}, {}, "threshold_loss, has no setting alpha"),
        ({"momentum": [0.5]}, {"optimiser": fflib.Adam(0.1)}, "choose from rate, decay"),
        ({"epochs": [1]}, {}, "both varied and fixed"),
        ({}, {"seeds": [1, 1]}, "different seeds"),
        ({}, {"seeds": 10**12}, "at most"),
        ({"rate": range(200), "peer": range(200)}, {}, "at most"),
        ({}, {"data": (torch.eye(20), range(20))}, "validation split"),
    ],
)
def test_a_mistake_is_named_before_any_run(grid, more, message, sweep, started):
    with pytest.raises(fflib.InputError, match=message):
        sweep(grid, **more)
    assert not started


def test_assignments_are_read_as_values():
    typed = [
        "widths=[5,5],[9]",
        "objective=SymBa(8),threshold_loss",
        "shuffle=true",
        "classify=slow",
    ]
    assert as_grid(typed) == {
        "widths": [[5, 5], [9]],
        "objective": [fflib.SymBa(8), fflib.threshold_loss],
        "shuffle": [True],
        "classify": ["slow"],
    }
    assert as_changes(["widths=5,5", "threshold=-1"]) == {"widths": [5, 5], "threshold": -1}


@pytest.mark.parametrize("text", ["rate", "rate=", "rate=1+1", "augment=print(1)", "x=save(1,2)"])
def test_and_never_run(text):
    with pytest.raises(fflib.InputError, match="cannot read"):
        as_grid([text])
