"""The labs: their checks, their blank pages, and the pack as nbgrader's own commands use it."""

import csv
import re
import runpy
import shutil
import warnings
import zipfile
from copy import deepcopy
from textwrap import indent
from types import FunctionType

import nbformat
import pytest
import torch
from nbgrader.api import Gradebook
from nbgrader.utils import is_grade
from tools import ROOT, lab, pack

import fflib

ANSWERS = runpy.run_path(ROOT / "tests/book/lab_answers.py")
SOLVED = {name: lab.solved(ROOT, name) for name in lab.NAMES}
BLANK = {name: lab.blank(ROOT, name) for name in lab.NAMES}
each_lab = pytest.mark.parametrize("name", lab.NAMES)


def sources(notebook):
    return {cell.id: cell.source for cell in notebook.cells}


# Each step's lab, and the id of its cell, by the name of its function.
STEPS = {
    found[1]: (name, id)
    for name in lab.NAMES
    for id, source in sources(BLANK[name]).items()
    if (found := re.match(r"def (\w+)\(.*\n    # YOUR CODE", source))
}
each_step = pytest.mark.parametrize("step", STEPS)


def solution(step):
    name, id = STEPS[step]
    return sources(SOLVED[name])[id]


@pytest.fixture(scope="module")
def check(mnist):
    """Check one answer in a lab that is otherwise blank, and keeps its variables throughout."""
    variables = {name: {} for name in lab.NAMES}
    with pytest.MonkeyPatch.context() as patch:
        load = fflib.dataset
        patch.setattr(
            fflib, "dataset", lambda x, **more: mnist if x == "mnist" else load(x, **more)
        )
        for name in lab.NAMES:
            for id in ("setup", "machinery"):
                exec(sources(BLANK[name])[id], variables[name])

    def run(step, answer):
        name, id = STEPS[step]
        cells = sources(BLANK[name])
        blanks = [cells[other] for lab_name, other in STEPS.values() if lab_name == name]
        exec("\n".join([*blanks, answer]), variables[name])
        before, chance = dict(variables[name]), torch.get_rng_state()
        exec(sources(SOLVED[name])[f"check-{id}"], variables[name])  # as it is when it is marked
        changed = {k for k, v in variables[name].items() if before.get(k) is not v}
        assert changed <= {"__warningregistry__"} and torch.equal(chance, torch.get_rng_state())

    return run


def test_lab_1_has_its_seven_steps_in_order():
    steps = "overlay wrong_labels normalise forward belief gradients classify"
    assert [step for step, (name, _) in STEPS.items() if name == "lab_1"] == steps.split()


@each_step
def test_a_check_needs_no_other_step_and_leaves_no_trace(check, step, capsys):
    check(step, solution(step))
    assert re.search("is right|are right|agrees", capsys.readouterr().out)


@each_step
def test_a_blank_and_a_missing_return_get_kind_words(check, step):
    with pytest.raises(AssertionError, match="Replace `raise"):
        check(step, "")
    with pytest.raises(AssertionError, match="end with a `return`"):
        check(step, solution(step).replace("return ", ""))


@pytest.mark.parametrize(("step", "right", "slip", "advice"), ANSWERS["SLIPS"])
def test_a_check_names_a_slip(check, step, right, slip, advice):
    assert right in solution(step)
    with pytest.raises(AssertionError, match=advice):
        check(step, solution(step).replace(right, slip))


@pytest.mark.parametrize(("step", "body"), ANSWERS["RIGHT"])
def test_a_check_passes_a_right_answer_written_differently(check, step, body):
    heading = solution(step).splitlines()[0]
    with warnings.catch_warnings(record=True, action="always") as warned:
        check(step, f"{heading}\n{indent(body, '    ')}")
    assert warned == []


@each_lab
def test_a_students_file_computes_no_answer(name):
    """Whatever a blank lab defines, nothing that it holds may pass a step's check."""
    variables, cells = {}, sources(BLANK[name])
    assert "HIDDEN" not in "".join(cells.values()) and "rms_norm" not in "".join(cells.values())
    exec(cells["setup"] + "\n" + cells["machinery"], variables)
    held = [x for each in variables.values() if isinstance(each, dict) for x in each.values()]
    own = [each for each in [*variables.values(), *held] if isinstance(each, FunctionType)]
    found = {each.__name__ for each in own if each.__globals__ is variables}
    assert found <= {"check", "call", "compare", "as_pair", "toy_experiment"}
    checks = "\n".join(source for id, source in cells.items() if id.startswith("check-"))
    assert set(re.findall(r"def (\w+)", checks)) <= {"_", "is_error_on"}


@each_lab
def test_the_text_states_the_marks_that_nbgrader_gives(name):
    cells = BLANK[name].cells
    text = " ".join(cell.source for cell in cells if cell.cell_type == "markdown")
    graded = [x for cell in cells if (x := cell.metadata.get("nbgrader", {})).get("points")]
    assert [x["points"] for x in graded] == list(map(int, re.findall(r"\((\d+) marks?\)", text)))
    checks, by_hand = (sum(x["points"] for x in graded if x["task"] == s) for s in (0, 1))
    assert (
        f"{checks + by_hand} marks. The checks give {checks}, and a marker gives {by_hand}" in text
    )
    guide = re.findall(r"\| (\d+) \|$", sources(SOLVED[name])["marking"], re.MULTILINE)
    assert sum(map(int, guide)) == by_hand


@each_lab
def test_the_page_is_made_from_the_solved_lab(name):
    stored = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4)
    assert stored == lab.page(ROOT, name), f"run make notebooks ONLY={name}"


def test_a_page_that_holds_answers_is_not_overwritten(tmp_path):
    shutil.copytree(ROOT / lab.FOLDER, tmp_path / lab.FOLDER)
    shutil.copy(ROOT / "_config.yml", tmp_path)
    (page := tmp_path / "notebooks/lab_1.ipynb").parent.mkdir()
    lab.write_page(tmp_path, "lab_1")
    page.write_text(mine := page.read_text("utf-8").replace("YOUR CODE", "My code", 1), "utf-8")
    with pytest.raises(fflib.InputError, match="holds someone's answers"):
        lab.write_page(tmp_path, "lab_1")
    assert page.read_text("utf-8") == mine


def test_no_answer_is_in_the_site(built):
    secrets = [
        "BEGIN SOLUTION",
        "Marking guide.",
        "(belief(a) - t)",  # a solution's code
        "Classifying never uses the threshold",  # a written answer
        "The cheapest way to satisfy the positive pass",  # an answer to "Go further"
        "Among twenty useless changes",
    ]
    everything = " ".join(cell.source for each in SOLVED.values() for cell in each.cells)
    assert all(secret in everything for secret in secrets)
    for file in filter(lambda path: path.is_file(), built.rglob("*")):
        content = file.read_bytes()
        assert [secret for secret in secrets if secret.encode() in content] == [], file


@each_lab
def test_the_page_offers_the_blank_lab(browser, built, name):
    with browser.new_page() as page:
        page.goto((built / f"notebooks/{name}.html").as_uri())
        with page.expect_download() as download:
            page.get_by_text("download this lab").click()
        assert download.value.suggested_filename == f"{name}.ipynb"
        assert nbformat.read(download.value.path(), 4) == BLANK[name]
    assert nbformat.read(built / "_static/lab_1.ipynb", 4) == BLANK["lab_1"]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """The pack, as a lecturer has it after unpacking the zip somewhere else."""
    archive = pack.write(ROOT, tmp_path_factory.mktemp("build") / "instructor")
    with zipfile.ZipFile(archive) as packed:
        packed.extractall(home := tmp_path_factory.mktemp("my course"))
    return home / "instructor"


@each_lab
def test_the_pack_releases_the_lab_that_the_book_offers(course, name):
    assert nbformat.read(course / f"release/{name}/{name}.ipynb", 4).cells == BLANK[name].cells
    assert sources(nbformat.read(course / f"markers/{name}.ipynb", 4)) == sources(SOLVED[name])


def test_the_pack_has_every_folder_that_its_readme_lists(course):
    listed = re.findall(r"^\| `(\w+)` \|", (course / "README.md").read_text("utf-8"), re.MULTILINE)
    assert len(listed) == 5 and all(any((course / folder).iterdir()) for folder in listed)


def test_a_pack_that_holds_submissions_is_not_rebuilt(tmp_path):
    (tmp_path / "submitted").mkdir()
    with pytest.raises(fflib.InputError, match="holds students' work"):
        pack.write(ROOT, tmp_path)
    assert (tmp_path / "submitted").exists()


def filled_in(name, answers):
    """The book's own download, with these cells rewritten."""
    notebook = deepcopy(BLANK[name])
    for cell in notebook.cells:
        cell.source = answers.get(cell.id, cell.source)
    return notebook


def test_validate_fails_every_marked_cell_of_a_blank_lab(tmp_path):
    lab.write_downloads(ROOT, tmp_path)
    report = pack.nbgrader(tmp_path, "validate", *(f"{name}.ipynb" for name in lab.NAMES))
    marked = [sum(map(is_grade, each.cells)) for each in BLANK.values()]
    assert list(map(int, re.findall(r"VALIDATION FAILED ON (\d+) CELL", report))) == marked
    assert "Success" not in report and "Not yet. Replace" in report


def half_done(name):
    """Later steps without the earlier ones, and a wrong answer whose check has been emptied."""
    right, (wrong, old, new) = {
        "lab_1": (["forward", "gradients", "classify"], ("belief", ".square()", "")),
        "lab_2": (["choose", "verdict"], ("interval", "0.975", "0.95")),
    }[name]
    answers = {step: solution(step) for step in right}
    answers |= {wrong: solution(wrong).replace(old, new), f"check-{wrong}": ""}
    notebook = filled_in(name, answers)
    # One check has been deleted, another pasted, and a third has lost its metadata.
    lost, pasted, bare = (f"check-{step}" for step in [*right, wrong][:3])
    cells = {cell.id: cell for cell in notebook.cells}
    cells[bare].metadata = {}
    notebook.cells = [cell for id, cell in cells.items() if id != lost] + [copy_of(cells[pasted])]
    return notebook


def copy_of(cell, **changes):
    """As JupyterLab makes it: with the same metadata, under a new id."""
    return nbformat.from_dict(deepcopy(cell) | {"id": f"{cell.id}-copy"} | changes)


def untidy(name, answers):
    """Every answer's cell has been duplicated."""
    notebook = filled_in(name, answers)
    to_fill = {id for id, source in sources(SOLVED[name]).items() if "BEGIN SOLUTION" in source}
    pairs = [[copy_of(x, source=""), x] if x.id in to_fill else [x] for x in notebook.cells]
    notebook.cells = [cell for pair in pairs for cell in pair]
    return notebook


def solutions(name):
    cells = sources(SOLVED[name]).items()
    return {id: source for id, source in cells if "BEGIN SOLUTION" in source}


def hand_in(course, student, name, notebook):
    (folder := course / "submitted" / student / name).mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, folder / f"{name}.ipynb")


@pytest.fixture(scope="module")
def marked(course):
    for name in lab.NAMES:
        complete = untidy(name, solutions(name))
        complete.cells += [cell for cell in SOLVED[name].cells if "teacher" in lab.tags(cell)]
        hand_in(course, "half", name, half_done(name))
        hand_in(course, "complete", name, complete)
    hand_in(course, "another-file", "lab_1", nbformat.v4.new_notebook())
    with pytest.raises(SystemExit, match="'lab_1' for student 'another-file'"):
        pack.nbgrader(course, "autograde", "lab_*")
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}", "forward-forward") as gradebook:
        yield gradebook


@pytest.mark.parametrize(
    ("name", "student", "marks", "left_to_mark"),
    [
        ("lab_1", "half", 2 + 4 + 3, 7),
        ("lab_1", "complete", 18, 7),
        ("lab_2", "half", 3 + 2, 11),
        ("lab_2", "complete", 14, 11),
    ],
)
def test_autograde_gives_the_marks_that_are_deserved(marked, name, student, marks, left_to_mark):
    work = marked.find_submission_notebook(name, name, student)
    assert (work.score, work.max_score) == (marks, 25)
    assert sum(each.max_score for each in work.grades if each.needs_manual_grade) == left_to_mark


@each_lab
def test_every_cell_of_the_markers_copy_runs(course, marked, name):
    cells = nbformat.read(course / f"autograded/complete/{name}/{name}.ipynb", 4).cells
    ran = {cell.id: cell.outputs for cell in cells if cell.get("execution_count")}
    assert set(ran) >= {cell.id for cell in SOLVED[name].cells if cell.cell_type == "code"}
    outputs = [output for each in ran.values() for output in each]
    assert [x for x in outputs if x.output_type == "error" or x.get("name") == "stderr"] == []
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2


def test_repeating_the_commands_gives_current_marks(course, marked):
    def exported():
        pack.nbgrader(course, "generate_feedback", "lab_2", "--student", "half")
        pack.nbgrader(course, "export")
        rows = csv.DictReader((course / "grades.csv").read_text("utf-8").splitlines())
        [score] = [
            x["score"] for x in rows if (x["assignment"], x["student_id"]) == ("lab_2", "half")
        ]
        assert f"Score: {score} / 25" in (course / "feedback/half/lab_2/lab_2.html").read_text(
            "utf-8"
        )
        return float(score)

    assert exported() == 3 + 2
    marked.find_grade("question", "lab_2", "lab_2", "half").manual_score = 6
    marked.db.commit()
    hand_in(course, "half", "lab_2", filled_in("lab_2", {"verdict": solution("verdict")}))
    pack.nbgrader(course, "autograde", "lab_2", "--student", "half")
    assert exported() == 2 + 6


def test_validate_passes_an_untidy_lab_and_fails_a_plot_that_stops(tmp_path):
    broken = solutions("lab_1") | {"plots": "errors.plot()"}
    for file, answers in {"right.ipynb": solutions("lab_1"), "broken.ipynb": broken}.items():
        nbformat.write(untidy("lab_1", answers), tmp_path / file)
    right, stopped = pack.nbgrader(tmp_path, "validate", "right.ipynb", "broken.ipynb").split(
        "\n", 1
    )
    assert "Success" in right and "FAILED ON 1 CELL" in stopped and "AttributeError" in stopped
