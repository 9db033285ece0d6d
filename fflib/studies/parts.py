"""What a study is made of: named recipes, and claims that their records put to the test."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fflib.core.recipe import Recipe
from fflib.experiments.records import RECORDS
from fflib.experiments.verdicts import (
    Finding,
    against_claim,
    error_gap,
    recorded_errors,
)
from fflib.runs.catalogue import RECIPES


def add(name: str, description: str, base: Recipe, **changes: Any) -> Recipe:
    RECIPES[name] = base.but(**{"name": name, "description": description, "seeds": 3} | changes)
    return RECIPES[name]


@dataclass(frozen=True)
class Claim:
    """One statement of a source, and its trial.

    Attributes:
        claimed: An error rate in percent, another number, or None for a bare comparison.
        kind: Only an "experiment" counts in a tally, and not "arithmetic" or a "suggestion".
        lacks: What the records lack of a fair trial. While they lack anything, no verdict is drawn.
        least_seeds: Five, or three if a run takes over ten minutes on two cores.
    """

    id: str
    section: str
    claim: str
    claimed: float | None
    records: tuple[str, ...]
    judge: Callable[[], Finding]
    kind: str = "experiment"
    lacks: str = ""
    least_seeds: int = 5

    def row(self) -> dict[str, Any]:
        facts = {k: v for k, v in vars(self).items() if k not in ("judge", "least_seeds")}
        if not all((RECORDS / f"{name}.json").exists() for name in self.records):
            return facts | {"scale": ""} | Finding("not recorded", "no full-size run yet")._asdict()
        found = self.judge()
        too_few = self.records and found.seeds < self.least_seeds
        if lacks := self.lacks or (f"{self.least_seeds} seeds" if too_few else ""):
            found = found._replace(verdict="scaled down")
        return facts | {"lacks": lacks, "scale": self.scale()} | found._asdict()

    def scale(self) -> str:
        """The hidden layers and the epochs of its first record."""
        if not self.records:
            return ""
        recipe = RECIPES.get(self.records[0], RECIPES["thesis"])  # The benchmark times `thesis`.
        widths, maps = (recipe.settings["method"].get(name) for name in ("widths", "channels"))
        below = f"{len(maps)} convolutions and " if maps else ""
        layers = f"{len(widths)} × {widths[0]}"
        if "fields" in recipe.settings["method"]:
            layers = f"{len(widths)} local layers"
        return f"{below}{layers}, {recipe.epochs} epochs"


def error_rate(id: str, section: str, what: str, claimed: float, recipe: str, **more: Any) -> Claim:
    def judge() -> Finding:
        return against_claim(recorded_errors(recipe), claimed)

    return Claim(id, section, f"{what} {claimed}% test error", claimed, (recipe,), judge, **more)


def errs_less(id: str, section: str, claim: str, lower: str, higher: str, **more: Any) -> Claim:
    def judge() -> Finding:
        return error_gap(recorded_errors(lower), recorded_errors(higher))

    return Claim(id, section, claim, None, (lower, higher), judge, **more)
