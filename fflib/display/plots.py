"""One style for every figure in the book."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from IPython.display import Image, display
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = {
    "blue": "#0072B2",  # positive data, and Forward-Forward
    "orange": "#D55E00",  # negative data, and whatever is compared
    "green": "#009E73",
    "purple": "#CC79A7",
    "yellow": "#E69F00",
    "sky": "#56B4E9",
    "grey": "#666666",
}
STYLE: Any = {
    "axes.prop_cycle": cycler(color=list(COLOURS.values())),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 11,
    "font.size": 11,
    "legend.frameon": False,
    "legend.fontsize": 10,
}


def figure(
    rows: int = 1, columns: int = 1, height: float = 3.0, width: float = 7.5, **options: Any
) -> tuple[Figure, Any]:
    """Like `pyplot.subplots`, with sizes in inches. It sets matplotlib to the book's style."""
    mpl.rcParams.update(STYLE)
    fig = Figure(figsize=(width, height), layout="constrained")
    return fig, fig.subplots(rows, columns, **options)


def image_grid(images: Any, titles: Sequence[str] = (), columns: int = 10, **style: Any) -> Figure:
    """Small pictures in rows, dark on light. `style` goes to `imshow`."""
    rows = -(-len(images) // columns)
    height = rows * (7.5 / columns + (0.25 if len(titles) else 0))
    fig, axes = figure(rows, columns, height, squeeze=False)
    for i, ax in enumerate(axes.flat):
        ax.set(xticks=[], yticks=[], visible=i < len(images))
        ax.spines[:].set(visible=True, color="#cccccc")
        if i < len(images):
            ax.imshow(np.asarray(images[i]), **{"cmap": "gray_r"} | style)
        if i < len(titles):
            ax.set_title(titles[i], fontsize=10, pad=3)
    return fig


def show(fig: Figure, alt: str) -> None:
    """Display a figure with its alt text, on white so that it stays legible on a dark page."""
    png = io.BytesIO()
    fig.savefig(png, format="png", dpi=130, facecolor="white", metadata={"Software": None})
    display(Image(png.getvalue(), metadata={"alt": alt}))  # Colab's IPython has no `alt=`.
