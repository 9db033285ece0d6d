"""The numba kernels, which are optional. Each does in one loop what takes torch several.

More than half of a layer's inputs are zero, and four fifths of a digit's pixels. A product that
skips them is a weighted sum of some rows of a matrix, which `add_rows` makes for one tile of
columns at a time. The forward product and the gradient are both built from it.
"""

from typing import Any

import numba
import numpy as np
import torch
from numba import njit, prange
from torch import Tensor

from fflib.core.optimisers import LEAST_MOMENTUM
from fflib.engine.forward import FastForward, ForwardCache
from fflib.engine.simd import (
    CACHE,
    OPTIONS,
    SPARSE,
    TILE,
    WIDE,
    add_rows,
    narrow,
    parallel,
    prefetch,
    rounded_for,
    serial,
    widen,
)

BAND = 16  # So many rows of the weights are updated together.
CROWDED = 0.6 if WIDE else 0.7  # With fewer zeros among the inputs, torch's product is faster.
# With up to so many terms in each weight's gradient, the kernel beats torch even on dense inputs.
FEW_TERMS = {torch.float32: 45 if WIDE else 90, torch.bfloat16: 20}

Array = np.ndarray
NO_COPY, NO_LABEL = np.empty((0, 0), np.uint16), np.empty((0, 0), np.float32)
index: Any = np.uint64  # numba must check a signed index for wrapping, and so cannot vectorise it.


def share_threads() -> bool:
    """Start numba's threads. They suit us only if they are torch's too: two pools would fight."""
    config: Any = numba.config
    threads, preferred = torch.get_num_threads(), config.THREADING_LAYER_PRIORITY
    config.THREADING_LAYER_PRIORITY = ["omp", "tbb", "workqueue"]  # It would take TBB, if present.
    numba.get_num_threads()
    config.THREADING_LAYER_PRIORITY = preferred
    torch.set_num_threads(threads)  # Starting them changed it.
    return numba.threading_layer() == "omp"


def launch(kernel: Any, *arguments: Any) -> Any:
    """Run a parallel kernel on as many threads as torch has."""
    before, limit = numba.get_num_threads(), numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    if before == (threads := min(torch.get_num_threads(), limit)):
        return kernel(*arguments)
    numba.set_num_threads(threads)
    try:
        return kernel(*arguments)
    finally:
        numba.set_num_threads(before)


def array(x: Tensor) -> Array:
    """The same memory, as NumPy sees it."""
    x = x.detach() if x.requires_grad else x
    return (x.view(torch.uint16) if x.dtype == torch.bfloat16 else x).numpy()


@serial
def scratch(size: int, dtype: Any) -> Array:
    """Zeros that start at a line of the cache."""
    spare = np.zeros(size + 32, dtype)
    return spare[np.intp(-spare.ctypes.data % 64) // spare.itemsize :][:size]


@serial
def list_nonzero(x: Array, places: Array, values: Array, starts: Array) -> None:
    """List each row's entries that are not zero, in the form that `add_rows` takes."""
    n = index(0)
    for r in range(len(x)):
        starts[r] = n
        for i in range(x.shape[1]):
            value = x[index(r), index(i)]
            places[n], values[n] = i * TILE, rounded_for(values, value)
            n += index(value != 0)  # With no branch, which would be guessed wrong half the time.
        if values.itemsize == 2:  # An odd row gets a zero, to fill its last pair.
            places[n], values[n] = 0, 0
            n += n & index(1)
    starts[len(x)] = n


@serial
def density(x: Array) -> float:
    """About what share of the entries is not zero, from a few rows."""
    sample, count = x[:: max(1, len(x) // 6)], 0
    for r in range(len(sample)):
        for i in range(x.shape[1]):
            count += sample[r, i] != 0
    return count / max(1, sample.size)


@parallel
def sparse_product(x: Array, weight: Array, out: Array) -> None:
    """`out = x W`, with x rounded to the precision of W."""
    (inputs, width), block = weight.shape, CACHE // (TILE * weight.itemsize)
    rows, blocks = len(x), -(-inputs // block)
    places = np.empty((blocks, rows * block + 1), np.int32)
    values = np.empty((blocks, rows * block + 1), weight.dtype)
    starts = np.empty((blocks, rows + 1), np.intp)
    for b in prange(blocks):
        list_nonzero(x[:, b * block : (b + 1) * block], places[b], values[b], starts[b])
    for t in prange(-(-width // TILE)):
        multiply_tile(places, values, starts, weight, out, t * TILE)


@serial
def multiply_tile(
    places: Array, values: Array, starts: Array, weight: Array, out: Array, left: int
) -> None:
    (inputs, width), flat = weight.shape, weight.reshape(-1)
    block, columns = CACHE // (TILE * weight.itemsize), index(min(TILE, width - left))
    table, total = scratch(block * TILE, weight.dtype), scratch(len(out) * TILE, np.float32)
    for b in range(len(starts)):
        for i in range(min(block, inputs - b * block)):
            source, target = index((b * block + i) * width + left), index(i * TILE)
            for j in range(columns):
                table[target + j] = flat[source + j]
        where, what = places[b], values[b]
        for r in range(len(out)):
            for i in range(r, block, len(out)):  # Memory delivers the next block meanwhile.
                prefetch(flat, ((b + 1) * block + i) * width + left)
            add_rows(total, r * TILE, table, where, what, (starts[b, r], starts[b, r + 1]))
    for r in range(len(out)):
        for j in range(columns):
            out[index(r), index(left) + j] = total[index(r * TILE) + j]


@parallel
def rectify(
    x: Array, squares: Array, product: Array, label_weights: Array, bias: Array
) -> tuple[Array, Array, Array]:
    """The scales, activities and goodness of rows x, given their product without the label."""
    a = np.empty((len(x), len(bias)), np.float32)
    scale, goodness = np.empty((len(x), 1), np.float32), np.empty(len(x), np.float32)
    for r in prange(len(x)):
        factor = np.float32(1) / np.sqrt(
            max(squares[r] / np.float32(x.shape[1]), np.float32(1e-24))
        )
        row = product[np.intp(r) % len(product)]
        scale[r, 0], goodness[r] = factor, rectify_row(x[r], factor, row, label_weights, bias, a[r])
    return scale, a, goodness


@serial
def rectify_row(
    x: Array, factor: Any, product: Array, label_weights: Array, bias: Array, a: Array
) -> Any:
    for j in range(len(a)):
        a[j] = widen(product[j])
    for k in range(len(label_weights)):
        code = x[k]
        if code != 0:
            for j in range(len(a)):
                a[j] += code * label_weights[k, j]
    total = np.float32(0)
    for j in range(len(a)):
        z = a[j] * factor + bias[j]
        a[j] = z = np.float32(0) if z < 0 else z
        total += z * z
    return total


class CompiledForward(FastForward):
    def product(self, x: Tensor, weight: Tensor) -> Tensor:
        if weight.dtype not in SPARSE or density(rows := array(x.contiguous())) > CROWDED:
            return super().product(x, weight)
        out = np.empty((len(rows), weight.shape[1]), np.float32)
        launch(sparse_product, rows, array(weight), out)
        return torch.from_numpy(out)

    def respond(self, i: int, x: Tensor, squares: Tensor, examples: int) -> ForwardCache:
        k = 0 if i else self.label_columns
        if k and self.image_product is None:
            self.image_product = self.product(x[:examples, k:], self.weights[0][k:])
        product: Any = self.image_product if k else self.product(x, self.weights[i])
        label_weights = array(self.layers[0].weight)[:k] if k else NO_LABEL
        rows = array(x.contiguous()), array(squares), array(product)
        results = launch(rectify, *rows, label_weights, array(self.biases[i]))
        return ForwardCache(x, *map(torch.from_numpy, results))


@serial
def weighted_rows(x: Array, factors: Array, kept: Array, shares: Array) -> Array:
    """The kept rows times their factors, and then one more: the first rows' weighted mean."""
    out = np.empty((len(kept) + 1, x.shape[1]), np.float32)
    for i, r in enumerate(kept):
        source, target, factor = x[r], out[i], factors[r]
        for j in range(len(source)):
            target[j] = factor * source[j]
    mean_row(x[: len(shares)], shares, out[-1])
    return out


@serial
def gather(
    x: Array, scale: Array, a: Array, c: Array, kept: Array, examples: int, m: Array, peer: float
) -> tuple[Array, Array]:
    inputs = weighted_rows(x, scale, kept, scale[:examples])
    deltas = weighted_rows(a, c, kept, np.ones(examples, np.float32))
    for j in range(len(m)):
        m[j] += np.float32(0.1) * (deltas[-1, j] - m[j])
    mean = m.mean()
    for j in range(len(m)):
        deltas[-1, j] = peer * (m[j] - mean)
    return inputs, deltas


def readout_backward(readout: Tensor, features: Tensor, labels: Tensor) -> tuple[Tensor, ...]:
    """The read-out's logits, cost and gradient."""
    given = array(readout), array(features.contiguous()), array(labels.contiguous())
    if not 0 <= given[2].min() <= given[2].max() < readout.shape[0]:  # A kernel would not notice.
        raise IndexError("a label is out of range")
    logits, cost, gradient = launch(read_out, *given)
    return tuple(map(torch.from_numpy, (logits, np.array(cost, np.float32), gradient)))


def gradient_factors(
    cache: ForwardCache, c: Tensor, kept: Array, examples: int, mean_activity: Tensor, peer: float
) -> tuple[Tensor, Tensor]:
    """`ClosedForm.gradient_factors`, for the rows that are kept."""
    x, scale, a = (
        array(cache.raw.contiguous()),
        array(cache.scale)[:, 0],
        array(cache.activities),
    )
    inputs, deltas = gather(
        x, scale.copy(), a, array(c), kept, examples, array(mean_activity), float(peer)
    )
    return torch.from_numpy(inputs), torch.from_numpy(deltas)


@parallel
def read_out(readout: Array, features: Array, labels: Array) -> tuple[Array, float, Array]:
    """Eq. 3.5: the logits, the cost and the gradient. torch is slow on so thin a matrix."""
    logits = np.empty((len(features), len(readout)), np.float32)
    errors, costs = np.empty_like(logits), np.empty(len(features))
    for r in prange(len(features)):
        costs[r] = softmax_error(readout, features[r], labels[r], logits[r], errors[r])
    gradient = np.empty_like(readout)
    for c in prange(len(readout)):
        mean_row(features, errors[:, c], gradient[c])
    return logits, mean_of(costs), gradient


@serial
def softmax_error(readout: Array, x: Array, label: int, logits: Array, error: Array) -> float:
    for c in range(len(readout)):
        total = np.float32(0)
        for j in range(len(x)):
            total += readout[c, j] * x[j]
        logits[c] = total
    shifted = logits - logits.max()
    log_q = shifted - np.log(np.exp(shifted).sum())
    error[:] = np.exp(np.maximum(log_q, np.float32(-46)))  # The floor keeps out denormal numbers.
    error[label] -= 1
    return -log_q[label]


@serial
def mean_row(x: Array, factors: Array, out: Array) -> None:
    out[:] = 0
    for r in range(len(x)):
        source, share = x[r], factors[r] / np.float32(len(x))
        for j in range(len(source)):
            out[j] += share * source[j]


@serial
def mean_of(x: Array) -> float:
    return x.mean()


@njit(inline="always", **OPTIONS)
def move(matrices: Any, at: Any, gradient: Array, start: Any, count: Any, settings: Any) -> None:
    """Hinton's step on a stretch of weights, which leaves their bfloat16 copy if there is one."""
    (weight, velocity, rounded), (momentum, rate, decay) = matrices, settings
    share, keep = np.float32(1) - momentum, np.float32(1) - rate * decay
    for j in range(count):
        v = momentum * velocity[at + j] + share * widen(gradient[start + j])
        velocity[at + j] = v = np.float32(0) if abs(v) <= np.float32(LEAST_MOMENTUM) else v
        weight[at + j] = keep * weight[at + j] - rate * v
    if len(rounded):
        for j in range(count):
            rounded[at + j] = narrow(weight[at + j])


@parallel
def move_by_gradient(
    weight: Array, velocity: Array, rounded: Array, gradient: Array, settings: Any
) -> None:
    width = weight.shape[1]
    flat = weight.reshape(-1), velocity.reshape(-1), rounded.reshape(-1), gradient.reshape(-1)
    w, v, r, g = flat
    for i in prange(len(weight)):
        move_row(w, v, r, g, i * width, width, settings)


@serial
def move_row(w: Array, v: Array, r: Array, g: Array, at: int, width: int, settings: Any) -> None:
    move((w, v, r), index(at), g, index(at), index(width), settings)


@parallel
def move_by_rows(
    weight: Array, velocity: Array, rounded: Array, inputs: Array, table: Array, settings: Any
) -> None:
    """The gradient is never written out: each tile of it is used as soon as it is summed."""
    for band in prange(-(-len(weight) // BAND)):
        move_band(weight, velocity, rounded, inputs, table, band * BAND, settings)


@serial
def by_tile(deltas: Array, like: Array) -> Array:
    """The same numbers as tile × row × column, in another array's precision. Zeros fill it up."""
    (rows, width), tiles = deltas.shape, -(-deltas.shape[1] // TILE)
    table = scratch(tiles * rows * TILE, like.dtype)
    for r in range(rows):
        for t in range(tiles):
            for j in range(index(min(TILE, width - t * TILE))):
                table[index((t * rows + r) * TILE) + j] = rounded_for(
                    table, deltas[index(r), index(t * TILE) + j]
                )
    return table.reshape(tiles, rows * TILE)


@serial
def move_band(
    weight: Array,
    velocity: Array,
    rounded: Array,
    inputs: Array,
    table: Array,
    top: int,
    settings: Any,
) -> None:
    band, width = inputs[:, top : top + BAND].T, weight.shape[1]
    places, values = np.empty(band.size + BAND, np.int32), np.empty(band.size + BAND, table.dtype)
    starts, total = np.empty(BAND + 1, np.intp), scratch(TILE, np.float32)
    list_nonzero(band, places, values, starts)
    matrices = weight.reshape(-1), velocity.reshape(-1), rounded.reshape(-1)
    ahead = (top + BAND) * width
    for t in range(len(table)):
        tile, columns = table[t], index(min(TILE, width - t * TILE))
        for i in range(len(band)):
            # Memory delivers the next band while this one's gradient is being summed.
            prefetch(matrices[0], ahead)
            prefetch(matrices[1], ahead)
            prefetch(matrices[2], ahead)
            ahead += TILE
            for j in range(TILE):
                total[j] = 0
            add_rows(total, 0, tile, places, values, (starts[i], starts[i + 1]))
            move(matrices, index((top + i) * width + t * TILE), total, index(0), columns, settings)


def by_rows_pays(inputs: Tensor, precision: torch.dtype) -> bool:
    """Whether `step_by_rows` is quicker than a gradient that torch writes out."""
    share = density(array(inputs))
    return (precision in SPARSE and share <= CROWDED) or share * len(inputs) <= FEW_TERMS[precision]


def step_by_rows(
    weight: Tensor,
    velocity: Tensor,
    rounded: Tensor | None,
    inputs: Tensor,
    deltas: Tensor,
    *settings: float,
) -> None:
    """Step a matrix whose gradient is `inputsᵀ deltas`, by a momentum, a rate and a decay."""
    copy = NO_COPY if rounded is None else array(rounded)
    like = copy if rounded is not None and rounded.dtype in SPARSE else array(weight)
    rows = array(inputs.contiguous()), by_tile(array(deltas.contiguous()), like)
    launch(
        move_by_rows, array(weight), array(velocity), copy, *rows, tuple(map(np.float32, settings))
    )


def step_by_gradient(
    weight: Tensor, velocity: Tensor, rounded: Tensor, gradient: Tensor, *settings: float
) -> None:
    """The same, for a gradient that has been written out."""
    matrices = map(array, (weight, velocity, rounded, gradient.contiguous()))
    launch(move_by_gradient, *matrices, tuple(map(np.float32, settings)))
