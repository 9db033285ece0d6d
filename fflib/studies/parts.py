"""What a study is made of: named recipes, and claims that their records put to the test."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fflib.core.recipe import Recipe
from fflib.experiments.records import RECORDS
from fflib.experiments.verdicts import (
    Finding,
    against_claim,
    comparison,
    recorded_errors,
)
from fflib.runs.catalogue import RECIPES


def add(name: str, description: str, base: Recipe, **changes: Any) -> Recipe:
    RECIPES[name] = base.but(**{"name": name, "description": description, "seeds": 3} | changes)
    return RECIPES[name]


@dataclass(frozen=True)
class Claim:
    """`claimed` is an error rate in percent, another number, or None for a bare comparison."""

    id: str
    section: str
    claim: str
    claimed: float | None
    records: tuple[str, ...]
    judge: Callable[[], Finding]

    def row(self) -> dict[str, Any]:
        recorded = all((RECORDS / f"{name}.json").exists() for name in self.records)
        finding = self.judge() if recorded else Finding("not recorded", "no full-size run yet")
        facts = {name: value for name, value in vars(self).items() if name != "judge"}
        return facts | finding._asdict()


def error_rate(id: str, section: str, what: str, claimed: float, recipe: str) -> Claim:
    def judge() -> Finding:
        return against_claim(recorded_errors(recipe), claimed)

    return Claim(id, section, f"{what}: {claimed}% test error", claimed, (recipe,), judge)


def errs_less(id: str, section: str, claim: str, lower: str, higher: str) -> Claim:
    def judge() -> Finding:
        return comparison(recorded_errors(lower), recorded_errors(higher))

    return Claim(id, section, claim, None, (lower, higher), judge)
