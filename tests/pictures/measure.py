"""How often each kind of picture is read right.

Run it to measure: `python tests/pictures/measure.py [COUNT [SPLIT]]`.
"""

import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from forms import FORMS
from papers import PAPERS, paper, plain, touching

import fflib


def alone(form):
    """A form of one digit, as a function of a list of them."""
    return lambda digits, rng: form(digits[0], rng)


def tally(render, split, count, model, length=1, first=0):
    """Count the outcomes for pictures of `length` digits, evenly spaced through a split."""
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "picture"
        for index in first + np.linspace(0, len(split.labels), count, endpoint=False, dtype=int):
            digits, labels = (each[index : index + length].numpy() for each in split)
            path.write_bytes(render(digits, np.random.default_rng(index)))
            try:
                with warnings.catch_warnings(record=True, action="always") as doubts:
                    label = fflib.predict(path, model).label
            except fflib.InputError as error:
                counts["blank" if "it is blank" in str(error) else "refused"] += 1
                continue
            right = str(label) == "".join(map(str, labels))
            counts.update(
                right=int(right), warned=int(bool(doubts)), silent=int(not (right or doubts))
            )
    return counts


# Each kind has its renderer, its count of digits, and the first of them. The papers start at
# different digits, and so from different seeds.
KINDS = {
    **{name: (alone(form), 1, 0) for name, form in FORMS.items()},
    **{name: (render, 1, first) for first, (name, render) in enumerate(PAPERS.items(), start=1)},
    "Four digits on plain paper": (plain, 4, 10),
    "Four digits on ruled paper": (paper(), 4, 14),
    "Two digits that touch": (touching, 2, 18),
    "A blank ruled page": (paper(), 0, 20),
}

if __name__ == "__main__":
    count, split = [*sys.argv[1:], *["100", "test"][len(sys.argv) - 1 :]]
    digits, model = fflib.dataset("mnist").held_out[split], fflib.pretrained("handwriting")
    for name, (render, length, first) in KINDS.items():
        counts = tally(render, digits, int(count), model, length, first)
        print(name, {key: f"{n / int(count):.1%}" for key, n in counts.items()}, flush=True)
