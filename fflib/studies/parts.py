"""What a study is made of: named recipes, and claims that their records put to the test."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fflib.core.recipe import Recipe
from fflib.experiments import records, searches
from fflib.experiments.verdicts import Finding, against_claim, error_ratio, recorded_errors, summary
from fflib.runs.catalogue import RECIPES
from fflib.runs.fingerprint import differences

SOURCES = ("thesis", "Hinton", "other papers", "baselines")
# For each recipe, the searches that must vouch for it, unless a source states its settings.
TUNED_BY: dict[str, tuple[str, ...]] = {}


def add(
    name: str,
    description: str,
    base: Recipe,
    stated: bool = False,
    tuned_by: tuple[str, ...] = (),
    **changes: Any,
) -> Recipe:
    """Name a recipe. Its settings are `stated` by a source, or come from its own search.

    Recipes that must share their settings are `tuned_by` the same searches, row by row.
    """
    RECIPES[name] = base.but(**{"name": name, "description": description, "seeds": 3} | changes)
    TUNED_BY[name] = () if stated else tuned_by or (name,)
    return RECIPES[name]


def recorded_seeds(name: str) -> list[dict[str, Any]]:
    """Those that were trained with the recipe's present settings."""
    if not (records.RECORDS / f"{name}.json").exists():
        return []
    content = records.record(name)
    return [] if differences(content["settings"], RECIPES[name].settings) else content["seeds"]


def untuned(name: str) -> str:
    """What the tuning of a recipe lacks, or ""."""
    return searches.shortfall(RECIPES[name], *TUNED_BY[name]) if TUNED_BY[name] else ""


@dataclass(frozen=True)
class Claim:
    """One statement of a source, and its trial.

    Attributes:
        claimed: An error rate in percent, another number, or None for a bare comparison.
        records: The recipes that the judge reads, or "timings".
        source: One of `SOURCES`. The thesis passes on the claims of the other three.
        kind: An "experiment", "arithmetic", or a "suggestion" that something may be so.
        control: A recipe that could show the result to be empty. It is reported beside it.
    """

    id: str
    section: str
    claim: str
    claimed: float | None
    records: tuple[str, ...]
    judge: Callable[[], Finding]
    source: str = "Hinton"
    kind: str = "experiment"
    control: str = ""

    @property
    def arms(self) -> list[str]:
        return [name for name in (*self.records, self.control) if name in RECIPES]

    def lacks(self) -> list[str]:
        """What stands between the records and a fair trial. The results play no part in it."""
        found = [untuned(name) for name in self.arms]
        for name in self.arms:
            if (short := RECIPES[name].seeds - len(recorded_seeds(name))) > 0:
                more = " more" * (short < RECIPES[name].seeds)
                found.append(f"{short}{more} seed{'s' * (short > 1)} of `{name}`")
        return [each for each in dict.fromkeys(found) if each]

    def row(self) -> dict[str, Any]:
        facts = {name: value for name, value in vars(self).items() if name != "judge"}
        found = Finding("no verdict", "Not yet run")
        if all(recorded_seeds(name) for name in self.records if name in RECIPES):
            found = self.judge()
        if found.seeds and self.control and recorded_seeds(self.control):
            frozen = summary(recorded_errors(self.control))
            found = found._replace(finding=f"{found.finding}; frozen layers give {frozen}")
        if lacks := self.lacks():
            found = found._replace(verdict="no verdict")
        return facts | {"lacks": "; ".join(lacks), "scale": self.scale()} | found._asdict()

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
        elif len(set(widths)) > 1:
            layers = "Layers of " + ", ".join(map(str, widths))
        return f"{below}{layers}, {recipe.epochs} epochs"


def error_rate(id: str, section: str, what: str, claimed: float, recipe: str, **more: Any) -> Claim:
    def judge() -> Finding:
        return against_claim(recorded_errors(recipe), claimed)

    return Claim(id, section, f"{what} {claimed}% test error", claimed, (recipe,), judge, **more)


def errs_less(id: str, section: str, claim: str, lower: str, higher: str, **more: Any) -> Claim:
    return Claim(
        id, section, claim, None, (lower, higher), lambda: error_ratio(lower, higher), **more
    )
