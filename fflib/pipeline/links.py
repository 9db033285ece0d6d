"""Messages between stages, over `torch.distributed`. They hold numbers, and never pickles."""

import json
import time
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

AHEAD = 8  # A stage may get so many steps ahead of the next, which evens out their pace.


class Broken(Exception):
    """The process at the other end has gone."""


class Links:
    """One process' end of them. It counts the `bytes` that it hands on, and its waits."""

    def __init__(self, group: Any) -> None:
        self.group, self.rank, self.stages = group, group.rank(), group.size()
        self.under_way: deque[Any] = deque()
        self.bytes, self.waited = 0, 0.0

    def post(self, operation: Any, tensor: Tensor, rank: int) -> Any:
        try:
            return operation([tensor], rank, 0)
        except RuntimeError as error:
            raise Broken from error

    def wait(self, work: Any) -> None:
        start = time.perf_counter()
        try:
            work.wait()
        except RuntimeError as error:
            raise Broken from error
        self.waited += time.perf_counter() - start

    def hand_on(self, parts: Iterable[Tensor]) -> None:
        """Send a step's tensors to the next stage, and do not wait for them to arrive."""
        message = torch.cat([part.detach().flatten().float() for part in parts])
        self.under_way.append(self.post(self.group.send, message, self.rank + 1))
        self.bytes += message.nbytes
        self.drain(AHEAD)

    def drain(self, leave: int = 0) -> None:
        while len(self.under_way) > leave:
            self.wait(self.under_way.popleft())

    def arrivals(self, steps: Iterable[list[torch.Size]]) -> Iterator[list[Tensor]]:
        """Each step's tensors from the stage before, given their shapes. It asks for them early."""

        def ask(shapes: list[torch.Size]) -> tuple[Any, list[Tensor]]:
            message = torch.empty(sum(sizes := [shape.numel() for shape in shapes]))
            parts = [x.view(shape) for x, shape in zip(message.split(sizes), shapes)]
            return self.post(self.group.recv, message, self.rank - 1), parts

        requests = map(ask, steps)
        asked = deque(islice(requests, AHEAD))
        while asked:
            work, parts = asked.popleft()
            self.wait(work)
            asked.extend(islice(requests, 1))
            yield parts

    def send(self, rank: int, values: dict[str, Any]) -> None:
        """Between epochs: tensors, and whatever JSON can hold."""
        tensors = {k: x.detach().contiguous() for k, x in values.items() if isinstance(x, Tensor)}
        rest = json.dumps({k: x for k, x in values.items() if k not in tensors}).encode()
        for content in (safetensors.torch.save(tensors), rest):
            body = torch.frombuffer(bytearray(content), dtype=torch.uint8)
            for message in (torch.tensor([len(body)]), body):
                self.wait(self.post(self.group.send, message, rank))

    def receive(self, rank: int) -> dict[str, Any]:
        def content() -> bytes:
            self.wait(self.post(self.group.recv, size := torch.tensor([0]), rank))
            self.wait(
                self.post(self.group.recv, body := torch.empty(int(size), dtype=torch.uint8), rank)
            )
            return body.numpy().tobytes()

        return safetensors.torch.load(content()) | json.loads(content())
