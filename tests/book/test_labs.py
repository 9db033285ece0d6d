"""The labs. nbval runs the solved ones with the other notebooks."""

import nbformat
import pytest
from tools import ROOT, lab


def code(notebook):
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]


SOLVED, BLANK = code(nbformat.read(ROOT / lab.SOLVED, 4)), code(lab.blank(ROOT))
TASKS = [i for i, source in enumerate(SOLVED) if "BEGIN SOLUTION" in source]


@pytest.fixture
def run_lab(monkeypatch, mnist):
    """Run the lab up to one task's check, with this answer to that task."""
    monkeypatch.setattr("fflib.dataset", lambda name: mnist)
    return lambda i, answer: exec("\n".join([*SOLVED[:i], answer, SOLVED[i + 1]]), {})


@pytest.mark.parametrize("task", TASKS)
def test_each_check_of_the_lab_passes_its_solution_and_fails_its_blank(run_lab, task):
    run_lab(task, SOLVED[task])
    assert "return" not in BLANK[task]
    with pytest.raises(NotImplementedError):
        run_lab(task, BLANK[task])


@pytest.mark.parametrize(
    ("right", "slip", "advice"),
    [
        ("torch.randint(1, 10", "torch.randint(0, 10", "true label"),
        (".mean(dim=1, keepdim=True)", ".sum(dim=1, keepdim=True)", "not their sum"),
        (".mean(dim=1, keepdim=True)", ".mean(dim=1)", "keepdim"),
        ("torch.relu(h @", "torch.relu(x @", "normalised input"),
        ("- a.shape[1]", "- a.shape[0]", "counts the units"),
        ("target - belief(a)", "belief(a) - target", "sign is reversed"),
        ("delta / len(h)", "delta", "Take their mean"),
        ("totals[:, label] +=", "totals[:, label] =", "every layer"),
    ],
)
def test_the_lab_names_a_students_slip(run_lab, right, slip, advice):
    [task] = [i for i in TASKS if right in SOLVED[i]]
    with pytest.raises(AssertionError, match=advice):
        run_lab(task, SOLVED[task].replace(right, slip))
