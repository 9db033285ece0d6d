"""Project 2. For a fixed number of weights, does Forward-Forward gain from more layers?"""

from study import BASELINE_RATES, RATES, READOUT_RATES, Arm, Size, main, sized

import fflib

DEPTHS = [1, 4]  # Add your own.
COMPARISONS = [
    ("FF, depth 4", "FF, depth 1"),
    ("backprop, depth 4", "backprop, depth 1"),
    ("frozen, depth 4", "frozen, depth 1"),
]


def widths(depth: int, size: Size) -> list[int]:
    """Equal layers with about as many weights as two layers of `size.width`."""
    budget = 784 * size.width + size.width**2
    width = min(range(1, budget), key=lambda n: abs(784 * n + (depth - 1) * n**2 - budget))
    return [width] * depth


def arms(data: fflib.Dataset, size: Size) -> dict[str, Arm]:
    found = {}
    for depth in DEPTHS:
        layers = widths(depth, size)
        # The read-out reads every layer, so that the rule is the same at every depth.
        forward = sized("thesis", size).but(widths=layers, first_read=1)
        baseline = sized("thesis-backprop", size).but(widths=layers)
        found[f"FF, depth {depth}"] = Arm(forward, data, RATES)
        found[f"backprop, depth {depth}"] = Arm(baseline, data, BASELINE_RATES)
        found[f"frozen, depth {depth}"] = Arm(forward.but(rate=0), data, READOUT_RATES)
    return found


if __name__ == "__main__":
    main("depth", arms, COMPARISONS)
