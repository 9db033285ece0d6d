"""95% intervals for a mean over seeds, and for the gap between two such means."""

from collections.abc import Sequence
from statistics import fmean, variance

Interval = tuple[float, float]


def around(centre: float, squared_errors: Sequence[float], seeds: Sequence[int]) -> Interval:
    """Student's interval, with Welch and Satterthwaite's degrees of freedom."""
    from scipy.stats import t  # Only this needs SciPy, which is slow to import.

    if not (total := sum(squared_errors)):
        return centre, centre
    freedom = total**2 / sum(each**2 / (n - 1) for each, n in zip(squared_errors, seeds))
    half = float(t.ppf(0.975, freedom)) * total**0.5
    return centre - half, centre + half


def interval(values: Sequence[float]) -> Interval | None:
    """Student's interval for the mean. One seed has none."""
    if len(values) < 2:
        return None
    return around(fmean(values), [variance(values) / len(values)], [len(values)])


def gap_interval(lower: Sequence[float], higher: Sequence[float]) -> Interval | None:
    """Welch's interval for the second mean minus the first."""
    seeds = len(lower), len(higher)
    if min(seeds) < 2:
        return None
    squared_errors = [variance(arm) / len(arm) for arm in (lower, higher)]
    return around(fmean(higher) - fmean(lower), squared_errors, seeds)
