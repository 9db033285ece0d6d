"""The experiments that live on one page, and their records."""

import json
import math

import nbformat
import pytest
from tools import ROOT, recording

from fflib.experiments.records import page_record

PAGES = [x for x in sorted(ROOT.glob("notebooks/*.ipynb")) if recording.statements(x, "experiment")]
EXPERIMENT = """
ARMS = {"only": {"rate": 0.001}}

def trial(arm, seed, rate):
    return {"validation": abs(math.log(rate / 0.03)) + seed}
"""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_record_is_of_the_code_on_its_page(page):
    content = json.loads((recording.FOLDER / f"{page.stem}.json").read_bytes())
    assert content["code"] == recording.checksum(page), "run `make record`"
    assert content["chosen"].keys() == {each["arm"] for each in content["trials"]}
    for seeds in page_record(page.stem).values():
        assert [each["seed"] for each in seeds] == [0, 1, 2]


def test_it_searches_then_resumes_and_starts_afresh_after_an_edit(tmp_path, capsys):
    def record(code):
        cells = [nbformat.v4.new_code_cell(each) for each in ("import math", code)]
        cells[1].metadata.tags = ["experiment"]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "page.ipynb")
        recording.record(tmp_path / "page.ipynb", tmp_path)
        chosen = json.loads((tmp_path / "page.json").read_bytes())["chosen"]["only"]["rate"]
        return chosen, len(capsys.readouterr().out.splitlines())

    assert record(EXPERIMENT) == (0.03, 6 + 2)  # From 0.0003 to 0.1, and two more seeds.
    assert record(EXPERIMENT + "# A comment is no edit.") == (0.03, 0)
    assert record(EXPERIMENT.replace("0.03", "0.001")) == (0.001, 3 + 2)


def test_a_search_with_no_end_stops():
    assert recording.search({"rate": 1}, lambda x: math.log(x["rate"])) == {"rate": 0.01}
