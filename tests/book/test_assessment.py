"""What a lecturer hands out and marks with, and the projects' starter programs."""

import csv
import math
import re
import runpy
import sys

import pytest
import torch
from sklearn.metrics import roc_auc_score
from tools import ROOT, assessment

import fflib
from fflib.runs.intervals import gap_interval

SOURCES = ROOT / "book/instructor"
BRIEFS = re.split(r"\n## Project \d: ", (SOURCES / "projects.md").read_text("utf-8"))[1:]
STARTERS = {re.search(r"The starter,\*\* `(\w+)\.py`", brief)[1]: brief for brief in BRIEFS}


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a lecturer's pack")
    assessment.write(ROOT, folder)
    return folder


@pytest.fixture
def starter(pack, mnist, monkeypatch, tmp_path):
    """Run a program from the students' folder, and return its names."""
    load = fflib.dataset

    def loaded_once(source, **splits):
        return mnist if source == "mnist" else load(source, **splits)

    monkeypatch.setattr(fflib, "dataset", loaded_once)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(pack / "students")
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        file = str(pack / f"students/{name}.py")  # It becomes `__file__`, which must be a string.
        return runpy.run_path(file, None, "__main__" if arguments else name)

    yield run
    sys.modules.pop("study", None)


def passages(name, for_markers):
    """Runs of plain words from a source, which are the same in Markdown and in HTML."""
    parts = re.split(r"(?m)^:::.*\n", (SOURCES / f"{name}.md").read_text("utf-8"))
    ours, theirs = (" ".join(parts[start::2]) for start in (for_markers, not for_markers))
    return [
        words for words in re.findall(r"[A-Za-z][a-z ,]{45,}[a-z]", ours) if words not in theirs
    ]


@pytest.mark.parametrize("name", assessment.MARKERS_COPIES)
def test_students_get_every_question_and_no_answer(pack, name):
    questions, answers = passages(name, False), passages(name, True)
    assert len(questions) > 20 and len(answers) > 20
    for suffix in ("md", "html"):
        handed_out = (pack / f"students/{name}.{suffix}").read_text("utf-8")
        kept = (pack / f"markers/{assessment.MARKERS_COPIES[name]}.{suffix}").read_text("utf-8")
        assert all(words in handed_out and words in kept for words in questions)
        assert all(words not in handed_out and words in kept for words in answers)


@pytest.mark.parametrize(
    "source",
    [
        "Ask.\n::: markers\nTell.\n",
        "Ask.\n::: marker\nTell.\n:::\n",
        "Ask.\n::: markers\nTell.\nAsk again.\n::: markers\nTell again.\n:::\n",
    ],
)
def test_a_broken_fence_is_refused_before_it_leaks_an_answer_or_loses_a_question(source):
    with pytest.raises(fflib.InputError, match="must lie between"):
        assessment.for_students(source)


def test_nothing_for_the_instructor_is_in_the_site(built):
    private = [passages(name, who)[-1] for name in assessment.MARKERS_COPIES for who in (0, 1)]
    for file in built.rglob("*"):
        assert "instructor" not in file.relative_to(built).parts
        if file.suffix in (".html", ".js", ".md", ".ipynb", ".txt"):
            content = file.read_bytes()
            assert not any(words.encode() in content for words in private), file


def test_the_answers_show_their_mathematics_offline_and_fit_the_paper(pack, browser):
    page, fetched = browser.new_page(viewport={"width": 640, "height": 900}), []  # A4's 170 mm.
    page.on("request", lambda request: fetched.append(request.url))
    page.emulate_media(media="print")
    page.goto((pack / "markers/problems-with-answers.html").as_uri())
    page.evaluate("MathJax.startup.promise")
    source = (SOURCES / "problems.md").read_text("utf-8")
    assert page.locator("mjx-container").count() == len(re.findall(r"\$+[^$]+\$+", source))
    assert page.locator("[data-mjx-error], [data-mml-node=mtext][fill=red]").count() == 0
    assert not re.search(r"\$|\\|\*\*|:::", page.inner_text("body"))
    too_wide = "(all) => all.filter((x) => x.scrollWidth > x.clientWidth + 1).length"
    assert page.eval_on_selector_all("html, pre, table, .math.block", too_wide) == 0
    assert fetched == [page.url]


@pytest.mark.parametrize("name", STARTERS)
def test_a_starter_runs_and_prints_the_gaps_between_the_results_that_it_keeps(
    name, starter, tmp_path, capsys
):
    comparisons, results = starter(name, "tiny")["COMPARISONS"], {}
    with (tmp_path / "results" / name / "tiny/results.csv").open() as file:
        for row in csv.DictReader(file):
            results.setdefault(row["arm"], []).append(float(row["percent"]))
    assert all(len(seeds) == 2 and 0 < min(seeds) <= max(seeds) < 100 for seeds in results.values())
    printed = capsys.readouterr().out
    assert "On the validation set" in printed
    for one, other in comparisons:
        assert f"{one} | {other}: {(sum(results[one]) - sum(results[other])) / 2:.2f} (" in printed


@pytest.mark.parametrize("name", STARTERS)
def test_a_brief_counts_its_starters_runs_and_its_marks_add_up(name, starter, digits):
    full, brief = starter("study")["SIZES"]["full"], " ".join(STARTERS[name].split())
    arms = starter(name)["arms"](digits, full).values()
    runs = sum(math.prod(map(len, arm.grid.values())) + full.seeds for arm in arms)
    assert f"Its {runs} runs take" in brief
    marks = re.findall(r"\| (Code|Controls|Analysis) \|[^|]+\| (\d+) \|", brief)
    totals = {part: sum(int(n) for each, n in marks if each == part) for part, _ in marks}
    published = re.findall(r"\| (\d+) \|", (SOURCES / "projects.md").read_text("utf-8"))[:6]
    assert list(totals.values()) == list(map(int, published[1:4]))
    assert sum(map(int, published)) == 100


def test_tuning_goes_by_validation_error_and_frozen_layers_stay_frozen(starter, digits, tmp_path):
    study = starter("study")
    size = study["SIZES"]["tiny"]
    frozen = starter("goodness")["arms"](digits, size)["frozen"]
    # The test set has no true label, so by its error a network that learns would lose.
    test = digits.test.images, (digits.test.labels + 1) % 10
    data = fflib.dataset(digits.train, validation=digits.validation, test=test)
    grid = {"readout_optimiser.rate": [0.0, 1.0]}
    tuned = study["tune"]("frozen", frozen._replace(data=data, grid=grid), tmp_path).recipe
    assert tuned.method.readout_optimiser.rate == 1
    before, after = (make(tuned, data).model.layers for make in (fflib.Run, fflib.train))
    assert all(map(torch.equal, before.parameters(), after.parameters()))


def test_the_tuning_stage_stops_short_of_the_test_set(starter, tmp_path, capsys):
    starter("forgeries")
    sys.modules["study"].SIZES["full"] = sys.modules["study"].SIZES["tiny"]._replace(split="test")
    starter("novelty", "tune")
    printed = capsys.readouterr().out
    assert "rate=0.003" in printed and "test" not in printed
    assert not list(tmp_path.rglob("results.csv"))


def test_the_report_gives_welchs_interval_and_hides_no_diverged_seed(starter, capsys):
    results = {"a": [1, 2, 3], "b": [4, 6, 8, 10], "c": [1, math.nan, 2]}
    starter("study")["report"](results, [("b", "a"), ("c", "a")])
    low, high = gap_interval(results["a"], results["b"])
    printed = capsys.readouterr().out
    assert f"b | a: 5.00 ({low:.2f} to {high:.2f})" in printed
    assert "c: a seed diverged" in printed and "c | a: nan" in printed


def test_the_estimate_scales_one_epoch_up_to_every_run(starter, mnist, capsys):
    study = starter("study")
    full, recipe = study["SIZES"]["full"], fflib.recipe("mlp").but(widths=[4], epochs=3)
    arm = study["Arm"](recipe, study["first"](mnist, 5_000, 20), {"rate": [0.1, 0.2]})
    study["estimate"]({"only": arm}, full, iter([0, 10]).__next__)  # Ten seconds for half an epoch.
    assert "7 runs should take about 7 minutes" in capsys.readouterr().out


def test_the_starters_do_what_their_briefs_say(starter, digits):
    noisy = starter("noisy_labels")["mislabel"](digits, 0.4)
    assert (noisy.train.labels != digits.train.labels).sum() == 240
    assert torch.equal(noisy.validation.labels, digits.validation.labels)

    full = starter("study")["SIZES"]["full"]
    shallow, deep = (starter("depth")["widths"](depth, full) for depth in (1, 4))
    assert f"one layer of {shallow[0]} units with four layers of {deep[0]}" in STARTERS["depth"]
    models = (fflib.Run("thesis", digits, widths=each).model for each in (shallow, deep))
    one, other = (sum(layer.weight.numel() for layer in model.layers) for model in models)
    assert one == pytest.approx(other, rel=0.001)

    novelty = starter("novelty")
    for arm in novelty["arms"](digits, full).values():
        assert list(arm.data.classes) == list(range(8)) and arm.data.test is None
    scores, known = torch.tensor([3.0, 2, 2, 0, 2, 1, 0]), torch.arange(7) < 4
    expected = 100 * roc_auc_score(known, scores)
    assert novelty["auroc"](scores[known], scores[~known]) == pytest.approx(expected)
