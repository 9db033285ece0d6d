"""A sweep's two figures. Each takes the rows of every arm, under its label."""

from itertools import cycle
from typing import Any

import numpy as np

Arms = dict[str, list[dict[str, Any]]]
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]


def new_axes(height: float) -> Any:
    from matplotlib.figure import Figure  # It is slow to import.

    return Figure((7.5, height), layout="constrained").subplots()


def final_errors(arms: Arms, summary: list[dict[str, Any]], ax: Any) -> Any:
    ax = ax or new_axes(1.3 + 0.4 * len(arms))
    for y, (rows, group) in enumerate(zip(arms.values(), summary)):
        errors = [row["validation_error"] for row in rows if row["train_seconds"] is not None]
        ax.plot(errors, [y - 0.2] * len(errors), ".", color="#777777", label="a seed")
        if group["diverged"]:
            place = ax.get_yaxis_transform()
            ax.text(0.01, y, f"{group['diverged']} diverged", transform=place, va="center")
            continue
        reach = group["interval"] and [[abs(end - group["mean"])] for end in group["interval"]]
        style = {"fmt": "o", "capsize": 3, "color": COLOURS[0], "label": "mean, 95% interval"}
        ax.errorbar(group["mean"], y, xerr=reach, **style)
    ax.set_yticks(range(len(arms)), list(arms), parse_math=False)
    ax.set(xlabel="validation error (%)", ylim=(len(arms) - 0.5, -0.6))
    legend = dict(zip(*reversed(ax.get_legend_handles_labels())))
    ax.legend(legend.values(), legend, loc="lower right", bbox_to_anchor=(1, 1), ncols=2)
    return ax.figure


def learning_curves(arms: Arms, ax: Any) -> Any:
    ax, lines = ax or new_axes(4), {}
    for (label, rows), colour, dash in zip(arms.items(), cycle(COLOURS), cycle(["-", "--", "-."])):
        curves = [[each["validation_error"] for each in row["history"]] for row in rows]
        if not all(curves):  # The other seeds alone would flatter it.
            curves, label = [[]], f"{label} (a run diverged, or kept no history)"
        epochs, errors = range(1, len(curves[0]) + 1), np.array(curves)
        [lines[label]] = ax.plot(epochs, errors.mean(axis=0), dash, color=colour, marker=".")
        ax.fill_between(
            epochs, errors.min(axis=0), errors.max(axis=0), color=colour, alpha=0.2, lw=0
        )
    ax.set(xlabel="epoch", ylabel="validation error (%)", ylim=0)
    ax.locator_params("x", integer=True)
    for text in ax.legend(lines.values(), lines).get_texts():
        text.set_parse_math(False)
    return ax.figure
