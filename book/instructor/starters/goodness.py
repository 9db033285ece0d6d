"""Project 3. Is the sum of squares the best measure of goodness?"""

from study import READOUT_RATES, Arm, Size, main, sized
from torch import Tensor

import fflib

COMPARISONS = [("sum", "squares"), ("squares", "frozen"), ("sum", "frozen")]


class Sum(fflib.Layer):
    def goodness(self, a: Tensor) -> Tensor:
        """One number for each example. Autograd finds the learning rule that goes with it."""
        return a.sum(dim=1)


def arms(data: fflib.Dataset, size: Size) -> dict[str, Arm]:
    forward = sized("thesis", size)
    grid = {"rate": [0.003, 0.01, 0.03], "threshold": [0.5, 1.0, 2.0]}
    return {
        "squares": Arm(forward, data, grid),
        "sum": Arm(forward.but(layer=Sum), data, grid),
        # Add your own.
        "frozen": Arm(forward.but(rate=0), data, READOUT_RATES),
    }


if __name__ == "__main__":
    main("goodness", arms, COMPARISONS)
