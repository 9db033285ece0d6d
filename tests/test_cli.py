import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from PIL import Image

import fflib
from fflib.cli import main
from fflib.experiments.records import RECORDS


@pytest.fixture
def fflib_command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fflib", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture
def as_json(fflib_command):
    def run(*arguments):
        status, out, err = fflib_command(*arguments, "--json")
        assert (status, err) == (0, "")
        return json.loads(out)

    return run


def test_train_then_evaluate(as_json, idx_folder, tmp_path):
    size = ["--epochs", 8, "--widths", "40,40", "--data", idx_folder, "--device", "cpu"]
    trained = as_json("train", "thesis", *size, "--seed", 2, "--out", tmp_path / "run")
    assert (trained["recipe"], trained["seed"], trained["epochs"]) == ("thesis", 2, 8)
    assert trained["train_seconds"] > 0
    assert 1 < trained["test_error"] == trained["errors"]["fast"]["test"] < 50
    assert {method: list(errors) for method, errors in trained["errors"].items()} == {
        method: ["validation", "test"] for method in ("fast", "slow", "hybrid")
    }
    evaluated = as_json("evaluate", trained["model"], "--data", idx_folder)
    assert evaluated.items() < trained.items() and len(evaluated["class_errors"]) == 10
    assert as_json("train", "thesis", *size)["model"] is None


def test_evaluate_finds_the_shipped_model(fflib_command, idx_folder):
    status, out, _ = fflib_command("evaluate", "thesis", "--data", idx_folder)
    assert status == 0
    assert float(out.splitlines()[0].split()[-1].rstrip("%")) < 3


def test_recipes_claims_and_reproduce(as_json, fflib_command, tmp_path):
    assert fflib_command("--version") == (0, f"fflib {fflib.__version__}\n", "")
    assert list(as_json("recipes")[0]) == ["name", "description"]
    claim = {row["id"]: row for row in as_json("claims")}["thesis-error"]
    assert (claim["source"], claim["claimed"], claim["seeds"]) == ("thesis", 1.67, 5)
    assert claim["measured"] <= 1.93
    shutil.copy(RECORDS / "thesis.json", tmp_path)
    [record] = as_json("reproduce", "thesis", "--out", tmp_path)  # Nothing is left to train.
    errors = [seed["test_error"] for seed in record["seeds"]]
    assert sum(errors) / 5 == pytest.approx(claim["measured"])


def test_bench_times_every_contender(as_json, monkeypatch):
    monkeypatch.setattr(torch, "set_flush_denormal", lambda _: None)  # Spare the other tests.
    result = as_json("bench", "--epochs", 1, "--widths", "10,10", "--device", "cpu")
    times = result["contenders"]
    assert list(times) == [
        "autograd",
        "plain",
        "fast-float32",
        "fast-no-numba",
        "backprop-float32",
        "backprop",
        "fast",
    ]
    step = {name: each["milliseconds_per_step"][0] for name, each in times.items()}
    assert times["fast"]["speedup"] == pytest.approx(step["autograd"] / step["fast"], rel=0.05)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train tesis", "unknown recipe 'tesis'"),
        ("train thesis --epoch 3", "No such option"),
        ("train thesis --epochs 0", "epochs must be"),
        ("train thesis --epochs many", "--epochs"),
        ("train thesis --widths 500x500", "widths must be"),
        ("train thesis --device tpu", "no device 'tpu'"),
        ("train thesis --data nowhere", "'nowhere' is neither"),
        ("train thesis --resume", "name the run's folder"),
        ("train thesis --out damaged", "damaged is a file"),
        ("train", "Missing argument"),
        ("train thesis --label digit", "needs --data"),
        ("train thesis --set seed=1", "unknown setting"),
        ("evaluate damaged", "damaged is damaged"),
        ("evaluate absent", "absent is not a file"),
        ("reproduce", "name the recipes"),
        ("reproduce thesis --missing", "no recipe"),
        ("reproduce thesis --engine quick", "unknown engine"),
        ("reproduce thesis --seeds 0", "seeds must be"),
        ("reproduce thesis --jobs 0", "jobs must be"),
        ("bench --epochs 0", "epochs must be"),
        ("fly", "No such command"),
    ],
)
def test_a_mistake_gets_one_line(command, cause, fflib_command, tmp_path, monkeypatch):
    monkeypatch.setattr(torch, "set_flush_denormal", lambda _: None)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "damaged").write_text("precious")
    status, out, err = fflib_command(*command.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert (tmp_path / "damaged").read_text() == "precious"


def test_it_needs_neither_jupyter_nor_a_utf8_locale(tmp_path):
    script = (
        "import sys; sys.modules.update(IPython=None, nbformat=None, matplotlib=None);"
        "from fflib.cli import main; main()"
    )
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-c", script, "claims"]
    result = subprocess.run(command, env=ascii_only, cwd=tmp_path, capture_output=True, check=True)
    assert b"thesis-error" in result.stdout


def test_predict_reads_pictures_in_order_and_names_the_one_it_cannot(
    fflib_command, as_json, tmp_path, mnist
):
    files = [tmp_path / name for name in ("seven.png", "two.png", "blank.png")]
    for file, ink in zip(files, [*mnist.test.images[:2], torch.zeros(28, 28)]):
        Image.fromarray((255 * (1 - ink)).byte().numpy()).save(file)
    rows = as_json("predict", *files[:2])
    assert [(row["file"], row["label"]) for row in rows] == [(str(files[0]), 7), (str(files[1]), 2)]

    status, out, err = fflib_command("predict", files[2], files[0], "--show")
    assert status == 2 and "blank.png shows no digit" in err
    assert out.startswith(f"{files[0]}: 7") and len(out.splitlines()) == 1 + 28


def test_a_sweep_and_a_run_with_the_same_settings_agree(as_json, idx_folder, tmp_path):
    size = ["--epochs", 2, "--data", idx_folder, "--set", "objective=SymBa(8)"]
    grid = ["--set", "rate=0.01,0.1", "--set", "widths=[20,20]", "--seeds", 1]
    rows = as_json("sweep", "thesis", *size, *grid, "--out", tmp_path / "sweep")
    run = as_json("train", "thesis", *size, "--set", "rate=0.1", "--set", "widths=20,20")
    assert [row["rate"] for row in rows] == [0.01, 0.1]
    assert rows[0]["test_error"] != rows[1]["test_error"] == run["test_error"]
    assert {"sweep.csv", "sweep.png"} < {path.name for path in (tmp_path / "sweep").iterdir()}


def test_a_recipe_from_ones_own_file(as_json, fflib_command, idx_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual = (Path(__file__).parents[1] / "book/manual/methods.md").read_text("utf-8")
    Path("mine.py").write_text(manual.split("```python")[1].split("```")[0])
    size = ["--epochs", 1, "--widths", 9, "--data", idx_folder]
    run = as_json("train", "mine.py:recipe", *size, "--out", "run")
    again = as_json("evaluate", run["model"], "--own", "kind=mine.py:SelfContrastiveNetwork")
    rows = as_json("sweep", "mine.py:recipe", "mlp", *size, "--seeds", 1)
    assert [row["recipe"] for row in rows] == ["scff", "mlp"]
    assert run["test_error"] == again["test_error"] == rows[0]["test_error"]
    assert "must be a fflib.Recipe" in fflib_command("train", "mine.py:torch")[2]


def test_variants_of_a_recipe_are_recorded_apart_from_it(
    as_json, fflib_command, idx_folder, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(f"""
import fflib, torch
small = fflib.recipe("thesis", widths=[9, 9], epochs=1, seeds=1, data={str(idx_folder)!r})
stacked = small.but(method=fflib.Stacked(lambda: fflib.Stack(torch.nn.Linear(794, 9))))
""")
    assert "pass --out" in fflib_command("reproduce", "mine.py:small", "--seeds", 0)[2]
    records = as_json("reproduce", "mine.py:small", "mine.py:stacked", "--out", "records")
    assert {each["recipe"]: len(each["seeds"]) for each in records} == {"small": 1, "stacked": 1}


def test_a_full_disk_leaves_a_sweeps_plot_whole(fflib_command, idx_folder, tmp_path, monkeypatch):
    command = ["sweep", "mlp", "--epochs", 1, "--widths", 9, "--seeds", 1, "--data", idx_folder]
    fflib_command(*command, "--out", tmp_path)
    before, sync = (tmp_path / "sweep.png").read_bytes(), os.fsync

    def full(file):
        if os.fstat(file).st_size > 5000:
            raise OSError(errno.ENOSPC, "No space left")
        sync(file)

    monkeypatch.setattr(os, "fsync", full)
    status, _, err = fflib_command(*command, "--out", tmp_path)
    assert status == 2 and "sweep.png: No space left" in err
    assert (tmp_path / "sweep.png").read_bytes() == before


def test_a_model_trains_on_and_is_tested_on_its_own_data(fflib_command, as_json, idx_folder):
    size = ["--epochs", 3, "--widths", "40,40", "--data", idx_folder]
    first = as_json("train", "thesis", *size, "--out", idx_folder.with_name("run"))
    status, out, _ = fflib_command("evaluate", first["model"])
    assert status == 0 and f"on {idx_folder}: {first['test_error']:.2f}%" in out
    second = as_json("train", "thesis", "--epochs", 5, "--model", first["model"])
    assert second["test_error"] < first["test_error"]


def test_label_names_a_tables_column_for_every_command(as_json, tmp_path):
    rows = [f"{i % 3},{i % 2},{i % 2 + i % 5 / 9}" for i in range(140)]
    (table := tmp_path / "table.csv").write_text("\n".join(["site,sick,dose", *rows]))
    data = ["--data", table, "--label", "sick"]
    size = ["--epochs", 10, "--widths", "20", "--set", "batch_size=10"]
    run = as_json("train", "sprint", *data, *size, "--out", tmp_path / "run")
    [row] = as_json("sweep", "sprint", *data, *size, "--seeds", 1)
    named, remembered = (as_json("evaluate", run["model"], *each) for each in (data, []))
    assert fflib.load(run["model"]).classes == (0, 1)
    assert [each["test_error"] for each in (run, row, named, remembered)] == [0] * 4


def test_train_says_what_it_read_and_what_it_changed(fflib_command):
    table = ["--data", Path(__file__).parent / "data/tables/words-and-gaps.csv", "--label", "yield"]
    status, out, _ = fflib_command("train", "thesis", *table, "--epochs", 2, "--widths", 9)
    assert status == 0
    for words in ("'yield'", "'high', 'low'", "'soil'", "Left out: 'remarks'", "encoding=beside"):
        assert words in out


def test_predict_gives_scores_for_each_digit_of_a_number(as_json, tmp_path, mnist):
    ink = torch.cat(list(mnist.test.images[:2]), dim=1)
    Image.fromarray((255 * (1 - ink)).byte().numpy()).resize((224, 112)).save(tmp_path / "72.png")
    [row] = as_json("predict", tmp_path / "72.png")
    assert row["label"] == "72" and torch.tensor(row["scores"]).argmax(dim=1).tolist() == [7, 2]


def test_running_out_of_memory_gets_one_line(fflib_command, monkeypatch):
    monkeypatch.setattr("fflib.claims", lambda: torch.empty(2**58))
    status, _, err = fflib_command("claims")
    assert (status, err.count("\n")) == (2, 1) and err.startswith("fflib: out of memory")


@pytest.mark.parametrize(
    ("program", "status"), [("-m fflib", 130), ("bin/fflib", 130), ("bin/mine.py", 7)]
)
def test_ctrl_c_while_torch_is_imported_is_quiet_only_in_the_command(program, status, tmp_path):
    (tmp_path / "torch.py").write_text("import signal; signal.raise_signal(signal.SIGINT)")
    (tmp_path / "bin").mkdir()
    for name in ("fflib", "mine.py"):
        script = "try: import fflib.cli\nexcept KeyboardInterrupt: raise SystemExit(7)"
        (tmp_path / "bin" / name).write_text(script)
    result = subprocess.run(
        [sys.executable, *program.split(), "claims"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A job may ignore it.
    )
    assert (result.returncode, result.stderr) == (status, b"")
