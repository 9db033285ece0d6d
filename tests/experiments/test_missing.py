"""`fflib reproduce --missing`, as on a bare host: in a checkout that is not installed."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import fflib
from fflib.experiments import searches
from fflib.studies.missing import planned_rows

PACKAGE = Path(fflib.__file__).parent
# A book of one claim. Its package has no metadata, and the optional packages are hidden.
PROGRAM = """
import importlib.metadata, sys
sys.modules.update(dict.fromkeys(["IPython", "pandas", "distributed", "numba"]))
installed = importlib.metadata.distribution
importlib.metadata.distribution = lambda name: installed(name.replace("forward-forward", "absent"))
from fflib import cli, studies
from fflib.studies import parts
thesis = parts.RECIPES["thesis"]
if __name__ == "__main__":
    parts.RECIPES.clear()
    parts.add("mine", "", thesis, widths=[20, 20], epochs=2, seeds=2, data=sys.argv.pop())
    studies.STUDIES[:] = [studies.baselines]
    studies.baselines.CLAIMS = [parts.error_rate("mine", "3", "It reaches", 50, "mine")]
    cli.main()
"""


def test_it_finishes_the_search_and_then_the_seeds_that_waited_for_it(idx_folder, tmp_path):
    copy = shutil.copytree(
        PACKAGE, tmp_path / "fflib", ignore=shutil.ignore_patterns("*.csv", ".runs")
    )
    (tmp_path / "program.py").write_text(PROGRAM)
    search = copy / "searches" / "mine.csv"
    search.write_text("rate,seed,validation_error,train_seconds\n1e-6,0,90,1\n0.01,,,\n1e30,,,\n")

    def run(*options):
        command = [sys.executable, "program.py", "reproduce", "--missing", "--json", *options]
        done = subprocess.run([*command, idx_folder], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return {row["run"]: row["waits_for"] for row in json.loads(done.stdout)}

    assert run("--dry-run") == {
        "mine with rate=0.01": "",
        "mine with rate=1e+30": "",
        "mine seed 1": "the rest of the search for `mine`",
    }
    assert run("--engine", "plain") == {}
    first, second = fflib.record("mine", copy / "records")["seeds"]
    assert (first["engine"], first["versions"]["fflib"]) == ("plain", fflib.__version__)
    assert first["misclassified"] != second["misclassified"]
    *_, learned, diverged = search.read_text().splitlines()
    assert learned.startswith(f"0.01,0,{first['errors']['fast']['validation']},")
    assert diverged == "1e+30,0,,"


def test_a_run_fills_its_own_row_when_the_search_has_grown_meanwhile(tmp_path, monkeypatch):
    monkeypatch.setattr(searches, "SEARCHES", tmp_path)
    search, header = tmp_path / "small.csv", "rate,seed,validation_error,train_seconds\n"
    search.write_text(f"{header}0.2,,,\n0.4,,,\n")
    (_, keep), _ = planned_rows("small", fflib.record("small"), "plain")
    search.write_text(f"{header}0.1,,,\n0.2,,,\n0.4,,,\n")
    keep({"classify": "fast", "errors": {"fast": {"validation": 3.0}}, "train_seconds": 1.0})
    assert search.read_text() == f"{header}0.1,,,\n0.2,0,3.0,1.0\n0.4,,,\n"
