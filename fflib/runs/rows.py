"""What a sweep returns: tidy rows, and their summary as a table, a file or a plot."""

import csv
import io
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any

from fflib.disk import write_atomically
from fflib.errors import as_path, require_choice
from fflib.runs.intervals import interval

Row = dict[str, Any]
MEASURES = ("validation_error", "test_error", "train_seconds")


class Sweep(list[Row]):
    """A list with a row for each run, which `pandas.DataFrame` takes as it is.

    A row has the settings that were varied, then `seed`, `validation_error`, `test_error` and
    `train_seconds`. A run that diverged has None for those three. Choose by validation error alone.
    """

    @property
    def varied(self) -> list[str]:
        return [name for name in self[0] if name not in ("seed", *MEASURES)]

    def summary(self, measure: str = "validation_error") -> list[Row]:
        """For each combination: its `seeds`, how many `diverged`, the `mean` and its `interval`.

        That is Student's 95% interval. If any seed diverged, there is neither, since a mean of the
        others would flatter it.
        """
        require_choice("measure", measure, MEASURES)
        groups = []
        for settings, runs in groupby(self, lambda row: {k: row[k] for k in self.varied}):
            rows = list(runs)
            values = [row[measure] for row in rows]
            diverged, whole = sum(row["train_seconds"] is None for row in rows), None not in values
            found = {"mean": fmean(values), "interval": interval(values)} if whole else {}
            counts = {"seeds": len(rows), "diverged": diverged, "mean": None, "interval": None}
            groups.append(settings | counts | found)
        return groups

    def label(self, row: Row) -> str:
        return ", ".join(f"{name}={row[name]}" for name in self.varied) or "the recipe"

    def __str__(self) -> str:
        groups = self.summary()
        width = max(len(self.label(group)) for group in groups)
        lines = [f"Mean validation error over {groups[0]['seeds']} seed(s), and its 95% interval"]
        for group in groups:
            result = f"{group['diverged']} diverged"
            if group["mean"] is not None:
                ends = (
                    "  ({:.2f} to {:.2f})".format(*group["interval"]) if group["interval"] else ""
                )
                result = f"{group['mean']:5.2f}%{ends}"
            lines.append(f"  {self.label(group):{width}}  {result}")
        return "\n".join(lines)

    def to_csv(self, path: str | Path) -> None:
        """Write the rows, with an empty cell for None."""
        text = io.StringIO()
        writer = csv.DictWriter(text, list(self[0]))
        writer.writeheader()
        writer.writerows(self)
        write_atomically(as_path("path", path), text.getvalue().encode())

    def plot(self, ax: Any = None) -> Any:
        """Draw each seed's validation error, each mean and its interval. Return the figure."""
        from matplotlib.figure import Figure  # It is slow to import.

        groups = self.summary()
        ax = ax or Figure((7.5, 1.3 + 0.4 * len(groups)), layout="constrained").subplots()
        for y, group in enumerate(groups):
            rows = [row for row in self if self.label(row) == self.label(group)]
            errors = [row["validation_error"] for row in rows if row["train_seconds"] is not None]
            ax.plot(errors, [y - 0.2] * len(errors), ".", color="#777777", label="a seed")
            if group["diverged"]:
                place = ax.get_yaxis_transform()
                ax.text(0.01, y, f"{group['diverged']} diverged", transform=place, va="center")
                continue
            half = group["interval"] and group["interval"][1] - group["mean"]
            style = {"fmt": "o", "capsize": 3, "color": "#0072b2", "label": "mean, 95% interval"}
            ax.errorbar(group["mean"], y, xerr=half, **style)
        ax.set_yticks(range(len(groups)), list(map(self.label, groups)), parse_math=False)
        ax.set(xlabel="validation error (%)", ylim=(len(groups) - 0.5, -0.6))
        legend = dict(zip(*reversed(ax.get_legend_handles_labels())))
        ax.legend(legend.values(), legend, loc="lower right", bbox_to_anchor=(1, 1), ncols=2)
        return ax.figure
