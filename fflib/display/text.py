"""Sentences, tables and listings that read the same in JupyterLab and in the book."""

import inspect
import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from IPython.display import Markdown, display

from fflib.errors import require_choice
from fflib.experiments import searches
from fflib.runs.catalogue import RECIPES
from fflib.studies import STUDIES, claims

IN_WORDS = {
    "readout_optimiser.rate": "read-out's rate",
    "readout_optimiser.decay": "read-out's decay",
    "later_optimiser.rate": "later layers' rate",
    "objective.alpha": "α",
}


def say(markdown: str) -> None:
    """Display Markdown. This is how a measured number gets into a sentence."""
    display(Markdown(markdown))


def as_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def line(cells: Sequence[Any]) -> str:
        safe = (re.sub(r"([|<])", r"\\\1", " ".join(str(cell).split())) for cell in cells)
        return f"| {' | '.join(safe)} |"

    return "\n".join(map(line, [header, [":--"] * len(header), *rows]))


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Display a table. Its cells are Markdown, in which `|` and `<` stay text."""
    say(as_table(header, rows))


def listing(*definitions: Any) -> None:
    """Display the real source of some functions or classes."""
    parts, last_file = [], None
    for each in definitions:
        file = f"# {each.__module__.replace('.', '/')}.py\n"
        parts.append((file if file != last_file else "") + textwrap.dedent(inspect.getsource(each)))
        last_file = file
    say("```python\n" + "\n\n".join(parts) + "```")


def search_table(recipe: str) -> str:
    """A search's validation errors, under the commands that repeat it."""
    rows = searches.search(recipe)
    *down, across = rows.varied
    columns = searches.values(rows, across)
    best = [min(stage, key=searches.error_of) for stage in searches.grouped(rows, searches.SIZE)]

    def cell(row: dict[str, Any]) -> str:
        if row["validation_error"] is None:
            return "to run" if row["seed"] is None else "diverged"
        return ("**{:.2f}%**" if row in best else "{:.2f}%").format(row["validation_error"])

    lines = []
    for line in searches.grouped(rows, down):
        cells = {row[across]: cell(row) for row in line}
        lines.append([*(line[0][name] for name in down), *(cells.get(x, "–") for x in columns)])
    *sides, top = (IN_WORDS.get(name, name) for name in rows.varied)
    commands = " and ".join(f"`{command}`" for command in searches.commands(recipe))
    errors = as_table([*sides, *(f"{top} {value}" for value in columns)], lines)
    return f"**{RECIPES[recipe].description}.** To repeat it, run {commands}.\n\n{errors}"


def searched(*recipes: str) -> None:
    """Display, in one fold, the sweeps that chose these recipes' settings."""
    tables = "\n\n".join(map(search_table, recipes))
    say(
        "<details><summary>How the settings were tuned</summary>\n\n"
        "These are validation errors. The lowest of each search is in bold, and a recipe may keep "
        f"any setting that is within one standard error of it.\n\n{tables}\n\n</details>"
    )


def evidence(row: dict[str, Any]) -> str:
    """A claim's finding in words, with its interval and its scale."""
    parts = [row["finding"]]
    if row["interval"]:
        ends = "{:.2f} to {:.2f}".format(*row["interval"]).replace("-", "−")
        parts.append(f"The 95% interval for {row['quantity']} is {ends}")
    if row["scale"]:
        seeds = f", {row['seeds']} seed" + "s" * (row["seeds"] > 1)
        parts.append(row["scale"] + seeds * (row["seeds"] > 0))
    return ". ".join(parts) + "."


def ruling(row: dict[str, Any]) -> str:
    return f"**{row['verdict']}**" + (f". A verdict needs {row['lacks']}." if row["lacks"] else "")


def verdicts(*ids: str) -> None:
    """Display these claims beside their recorded results."""
    known = {claim.id: claim for study in STUDIES for claim in study.CLAIMS}
    for each in ids:
        require_choice("claim", each, list(known))
    rows = [known[each].row() for each in ids]
    table(["Claimed", "Recorded", "Verdict"], ([r["claim"], evidence(r), ruling(r)] for r in rows))


def closing_table() -> None:
    """Display the thesis' own comparison with backpropagation, beside the recorded one."""
    found = {row["id"]: row for row in claims()}
    rows = {
        "Forward-Forward's test error": (
            "thesis-table-ff",
            f"% ({found['thesis-error']['claimed']}% in its text)",
        ),
        "Backpropagation's test error": ("thesis-table-bp", "%"),
        "Forward-Forward's time, over backpropagation's, by autograd": (
            "time-ratio",
            " times as long",
        ),
    }
    table(
        ["The thesis' closing table", "The thesis", "Recorded here"],
        (
            [x, f"{found[id]['claimed']}{unit}", found[id]["finding"]]
            for x, (id, unit) in rows.items()
        ),
    )
