"""The book's experiments, a module for each: its recipes, and the claims that they test.

A setting that no source states was chosen on the validation set, unless its page says otherwise.
"""

from typing import Any

from fflib.studies import (
    algorithm,
    analog,
    baselines,
    beyond,
    collaboration,
    convolutions,
    handwriting,
    normalisation,
    recurrent,
    sleep,
    supervised,
    symba,
    unsupervised,
)

STUDIES = [
    algorithm,
    baselines,
    unsupervised,
    supervised,
    normalisation,
    recurrent,
    symba,
    collaboration,
    sleep,
    analog,
    beyond,
    handwriting,
    convolutions,
]


def claims() -> list[dict[str, Any]]:
    """Each claim beside what was measured, and the verdict.

    An entry has the claim's `id`, `section`, `source`, wording (`claim`) and figure (`claimed`);
    the `records` that test it, their `scale`, and what the trial still `lacks`; its `kind`; and
    the `quantity` that was `measured`, its `spread` and 95% `interval`, `seeds`, `finding` and
    `verdict`.
    """
    return [claim.row() for study in STUDIES for claim in study.CLAIMS]
