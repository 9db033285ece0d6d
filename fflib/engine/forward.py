"""The thesis' layers, run with no graph, and with each image multiplied only once."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fflib.core.layers import Layer
from fflib.engine.processor import dense_product
from fflib.errors import InputError


class ForwardCache(NamedTuple):
    """A `Response` in which the normalised inputs are not written out, since few are wanted."""

    raw: Tensor  # the inputs as they came
    scale: Tensor  # for each row, the factor that normalises it
    activities: Tensor
    goodness: Tensor

    @property
    def inputs(self) -> Tensor:
        return self.raw * self.scale


def sums_of_squares(x: Tensor) -> Tensor:
    return torch.linalg.vector_norm(x, dim=-1).square_()  # The squares are never written out.


def normaliser(squares: Tensor, length: int) -> Tensor:
    """For rows whose squares have these sums, the factors that normalise them."""
    return (squares[..., None] / length).clamp_min_(1e-24).rsqrt_()


class FastForward:
    """`forward_pass` for one batch of images under any number of labels.

    Only the products are in `precision`. A row is scaled after its product, and not before.
    """

    def __init__(
        self,
        layers: Sequence[Layer],
        label_columns: int,
        precision: torch.dtype,
        rounded: Callable[[Tensor], Tensor],
    ) -> None:
        self.layers, self.biases = layers, [layer.bias.detach() for layer in layers]
        self.weights = [rounded(each.weight) for each in layers]
        self.label_columns, self.precision = label_columns, precision
        self.image_product: Tensor | None = None

    def product(self, x: Tensor, weight: Tensor) -> Tensor:
        return dense_product(x.to(self.precision).contiguous(), weight)

    def first_product(self, x: Tensor, examples: int) -> Tensor:
        """`x W`. The image's part of it is the same under every label, so it is computed once."""
        weight, k = self.weights[0], self.label_columns
        if self.image_product is None:
            self.image_product = self.product(x[:examples, k:], weight[k:])
        label_product = x[:, :k].to(self.precision) @ weight[:k]
        label_product.view(-1, *self.image_product.shape).add_(self.image_product)
        return label_product

    def respond(self, i: int, x: Tensor, squares: Tensor, examples: int) -> ForwardCache:
        """Layer i's answer to rows whose squares have these sums."""
        weight, shared = self.weights[i], self.label_columns and i == 0
        product = self.first_product(x, examples) if shared else self.product(x, weight)
        scale = normaliser(squares, x.shape[1])
        activities = torch.addcmul(self.biases[i], product, scale).relu_()
        return ForwardCache(x, scale, activities, sums_of_squares(activities))

    def __call__(self, x: Tensor, examples: int = 0, squares: Any = None) -> list[ForwardCache]:
        """The pass of some rows. With label columns, they are stacked batches of `examples`.

        If the rows are a layer's activities, the sums of their `squares` are its goodness.
        """
        if x.shape[1] != len(self.weights[0]):  # A kernel would not notice.
            raise InputError(
                f"the first layer reads {len(self.weights[0])} inputs, not {x.shape[1]}"
            )
        x, caches = x.detach(), []
        squares = sums_of_squares(x) if squares is None else squares
        for i in range(len(self.weights)):
            caches.append(self.respond(i, x, squares, examples))
            _, _, x, squares = caches[-1]
        return caches


def local_pass(layers: Sequence[Layer], x: Tensor) -> list[ForwardCache]:
    """The same for layers whose `sums` are no single product, such as local fields."""
    caches, squares = [], sums_of_squares(x)
    for layer in layers:
        scale = normaliser(squares, x.shape[1])
        a = layer.sums(x * scale).relu_()
        caches.append(ForwardCache(x, scale, a, sums_of_squares(a)))
        _, _, x, squares = caches[-1]
    return caches
