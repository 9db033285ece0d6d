"""What a sweep returns: tidy rows, and their summary as a table, a file or a comparison."""

import csv
import io
import math
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from statistics import fmean
from typing import Any

from fflib.disk import write_atomically
from fflib.errors import InputError, as_path, require_choice
from fflib.runs import plots
from fflib.runs.intervals import interval
from fflib.runs.pairing import Comparison, compare, mistakes_table

Row = dict[str, Any]
MEASURES = ("validation_error", "test_error", "train_seconds")


def as_text(cell: Any) -> Any:
    """A spreadsheet would take some text for a formula, unless it starts with an apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


class Sweep(list[Row]):
    """A list with a row for each run, which `pandas.DataFrame` takes as it is.

    A row has the `recipe` and the settings that were varied, then `seed`, `validation_error`,
    `test_error` and `train_seconds`. A run that diverged has None for those three. Then come its
    `history`, and which of the `test_examples` it `misclassified`.
    Choose by validation error alone.
    """

    @property
    def varied(self) -> list[str]:
        names = takewhile(lambda name: name != "seed", self[0])
        several = len({row.get("recipe") for row in self}) > 1
        return [name for name in names if name != "recipe" or several]

    def arms(self) -> dict[str, list[Row]]:
        """The rows of each combination, under its label."""
        arms: dict[str, list[Row]] = {}
        varied = self.varied
        for row in self:
            parts = [f"{row[k]}" if k == "recipe" else f"{k}={row[k]}" for k in varied]
            arms.setdefault(", ".join(parts) or "the recipe", []).append(row)
        return arms

    def summary(self, measure: str = "validation_error") -> list[Row]:
        """For each combination: its `seeds`, how many `diverged`, the `mean` and its `interval`.

        That is Student's 95% interval, cut to what is possible. If any seed diverged, there is
        neither, since a mean of the others would flatter it.
        """
        require_choice("measure", measure, MEASURES)
        groups, varied = [], self.varied
        for rows in self.arms().values():
            values = [row[measure] for row in rows]
            diverged, whole = sum(row["train_seconds"] is None for row in rows), None not in values
            ends = interval(values) if whole else None
            most = math.inf if measure == "train_seconds" else 100.0
            ends = ends and (max(ends[0], 0.0), min(ends[1], most))
            found = {"mean": fmean(values), "interval": ends} if whole else {}
            counts = {"seeds": len(rows), "diverged": diverged, "mean": None, "interval": None}
            groups.append({name: rows[0][name] for name in varied} | counts | found)
        return groups

    def compare(self, one: str | Mapping[str, Any], other: str | Mapping[str, Any]) -> Comparison:
        """Judge the claim that one arm has a lower test error than another, by the book's rule.

        Name an arm by its label, as `print` shows it, or by settings: `{"rate": 0.01}`. The result
        has the `ratio` of their errors, its 95% `interval` over the seeds and the test examples,
        and the `verdict`.
        """
        arms, tables = self.arms(), []
        for arm in (one, other):
            if not isinstance(arm, str):
                fitting = [k for k, rows in arms.items() if arm.items() <= rows[0].items()]
                arm = fitting[0] if len(fitting) == 1 else str(arm)
            require_choice("arm", arm, list(arms))
            if any(row["misclassified"] is None for row in arms[arm]):
                raise InputError(
                    f"{arm} has a run that diverged, or whose test mistakes are unknown"
                )
            wrong = [row["misclassified"] for row in arms[arm]]
            tables.append(mistakes_table(wrong, arms[arm][0]["test_examples"]))
        return compare(tables[0], tables[1])

    def __str__(self) -> str:
        groups = dict(zip(self.arms(), self.summary()))
        seeds, width = self.summary()[0]["seeds"], max(map(len, groups))
        lines = [f"Mean validation error over {seeds} seed(s), and its 95% interval"]
        for label, group in groups.items():
            result = f"{group['diverged']} diverged"
            if group["mean"] is not None:
                ends = (
                    "  ({:.2f} to {:.2f})".format(*group["interval"]) if group["interval"] else ""
                )
                result = f"{group['mean']:5.2f}%{ends}"
            lines.append(f"  {label:{width}}  {result}")
        return "\n".join(lines)

    def to_csv(self, path: str | Path) -> None:
        """Write the settings, the seeds and the three measures, with an empty cell for None."""
        text, columns = io.StringIO(), [*self.varied, "seed", *MEASURES]
        writer = csv.writer(text)
        writer.writerows([columns, *([as_text(row[name]) for name in columns] for row in self)])
        write_atomically(as_path("path", path), text.getvalue().encode())

    def plot(self, ax: Any = None) -> Any:
        """Draw each seed's validation error, each mean and its interval. Return the figure."""
        return plots.final_errors(self.arms(), self.summary(), ax)

    def plot_curves(self, ax: Any = None) -> Any:
        """Draw each combination's validation error by epoch. Return the figure.

        A line is the mean over the seeds, and its band runs from the best of them to the worst.
        The history follows each model's cheapest method, which for `thesis` is the fast one.
        """
        return plots.learning_curves(self.arms(), ax)
