"""The notebooks, the README and the manual, held against the product."""

import re
import runpy
from pathlib import Path

import nbformat
import pytest

import fflib
from fflib.experiments.verdicts import recorded_errors, summary

ROOT = Path(__file__).parent.parent.parent


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


# The labs' pages are blank, and their outputs are stored with their solutions.
RUN = [path for path in sorted(ROOT.glob("notebooks/*.ipynb")) if not path.match("lab_*")]
RUN += sorted(ROOT.glob("book/instructor/labs/*.ipynb"))


@pytest.mark.parametrize("path", RUN, ids=lambda path: path.stem)
def test_stored_outputs_come_from_one_clean_run(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for cell in cells:
        assert "injected-parameters" not in cell.metadata.get("tags", [])
        assert not any(o.output_type == "error" or o.get("name") == "stderr" for o in cell.outputs)


@pytest.mark.parametrize("name", ["README.md", "book/index.md"])
def test_the_headline_figures_are_the_recorded_ones(name):
    claim = next(row for row in fflib.claims() if row["id"] == "thesis-error")
    speedup = fflib.record("timings")["contenders"]["fast"]["speedup"]
    text = " ".join(read(name).split())
    assert claim["finding"] in text
    for recipe in ("masks", "masks-local", "hinton", "hinton-jitter", "recurrent"):
        assert summary(recorded_errors(recipe)) in text
    assert f"{speedup:.1f} times as fast" in text
    seconds = {name: x["seconds"] for name, x in fflib.record("timings")["contenders"].items()}
    assert f"{seconds['backprop-float32'] / seconds['fast']:.1f} times as fast as" in text


def test_the_figures_of_chapters_4_and_5_are_the_recorded_ones():
    dense = ["pairs", "sprint", "best", "best-augmented", "best-fashion"]
    for name in [*dense, "conv-pairs", "conv", "conv-fashion"]:
        error = re.escape(summary(recorded_errors(name)))
        rival = "" if "pairs" in name else summary(recorded_errors(f"{name}-backprop"))
        assert re.search(rf"\| `{name}` \|[^|]+\| {error} \| {rival} ?\|", read("README.md"))
    for name, baseline, mark in [
        ("conv-readouts-digits", "conv-backprop-long", " †"),  # Its layers differ.
        ("conv-readouts", "conv-readouts-backprop", ""),
        ("cifar-pairs", "cifar-backprop", ""),
        ("cifar-readouts", "cifar-backprop", ""),
    ]:
        ours, rival = (summary(recorded_errors(each)) for each in (name, baseline))
        assert re.search(rf"\| `{name}` \|[^|]+\| {ours} \| {rival}{mark} \|", read("README.md"))
        assert ours in read("book/index.md")
    assert summary(recorded_errors("thesis-backprop")) in read("README.md")
    for name in ("best-augmented", "conv", "cifar-pairs", "cifar-backprop"):
        assert summary(recorded_errors(name)) in read("book/index.md")


def test_the_manuals_timings_are_the_recorded_ones():
    manual = read("book/manual/engine.md")
    intel, amd = fflib.record("timings"), fflib.record("timings-bfloat16")
    for name in intel["contenders"]:
        both = (
            "{seconds:.0f} | {speedup:.2f}".format(**x["contenders"][name]) for x in (intel, amd)
        )
        assert re.search(rf"\| `{name}` \|[^|]+\| {re.escape(' | '.join(both))} \|", manual)
    rows = "Intel | {plain} | {fast} | |", "AMD | {plain} | {fast-float32} | {fast} |"
    for row, timings in zip(rows, (intel, amd)):
        for name, times in timings["recipes"].items():
            assert f"| `{name}` | {row.format(**times)} {times['autograd_epochs']} |" in manual
    assert f"first figure is {amd['contenders']['fast']['speedup']:.1f}." in read("README.md")


def test_so_are_its_timings_on_a_gpu():
    manual, times = read("book/manual/engine.md"), fflib.record("timings-cuda")["contenders"]
    assert len(times) == 6
    for each in times.values():
        assert "| {seconds:.0f} | {speedup:.2f} |".format(**each) in manual.split("## GPUs")[1]
    seconds = (times[name]["seconds"] for name in ("autograd", "fast-float32", "fast"))
    words = "{:.0f} seconds in plain autograd, {:.0f} on the default engine, and {:.0f} on"
    assert words.format(*seconds) in " ".join(read("README.md").split())


def test_the_manuals_python_runs(digits, monkeypatch, tmp_path, capsys):
    load = fflib.dataset
    monkeypatch.setattr(
        fflib, "dataset", lambda x, **options: digits if x == "mnist" else load(x, **options)
    )
    monkeypatch.chdir(tmp_path)
    manual = [f"book/manual/{name}.md" for name in ("python", "methods", "pipeline")]
    for name in ("README.md", *manual):
        exec("\n".join(re.findall(r"```python\n(.*?)```", read(name), re.DOTALL)), {})
    printed = capsys.readouterr().out
    assert re.search("'(even|odd)'", printed)
    assert float(re.search("accuracy (.+)", printed)[1]) > 0.25  # The Stack, after six steps.


def test_the_reference_has_every_public_name_and_setting():
    reference = read("book/manual/api.md")
    assert set(re.findall(r":: fflib\.(\w+)[(\n]", reference)) == set(fflib.__all__)
    for recipe in fflib.recipes():
        for name in {*recipe.settings, *recipe.settings["method"]} - {"method", "kind"}:
            assert f"| `{name}` |" in reference


def test_make_run_checks_its_parameters():
    parameters = runpy.run_path(ROOT / "book/tasks.py")["chapter_parameters"]
    assert parameters(["EPOCHS=100", "WIDTHS=500"]) == {"epochs": 100, "widths": [500]}
    for typed in ("EPOCH=3", "EPOCHS=0", "EPOCHS=ten", "WIDTHS=a", "DEVICE=tpu", "SEED=-1"):
        with pytest.raises(fflib.InputError, match=typed[:4].lower() + "|EPOCH'"):
            parameters([typed])


def test_the_prose_was_written_for_these_verdicts():
    """If one changes, rewrite the paragraph under it, the README, the landing page and slides."""
    explained = {
        "reproduced": """thesis-error time-ratio noise-negatives predictive-coding
            sleep label-coverage symba black-box distillation hinton hinton-40 hinton-jitter
            masks masks-local recurrent sleep-negatives cnn mlp mlp-dropout mlp-smoothing""",
        "inconclusive": "inference hard-negatives normalisation adam-helps",
        "better": "thesis-table-ff thesis-table-bp",
        "not reproduced": "ff-beats-bp flops class-patterns collaboration first-layer-hurts",
    }
    expected = {claim: verdict for verdict, ids in explained.items() for claim in ids.split()}
    assert {row["id"]: row["verdict"] for row in fflib.claims()} == expected
