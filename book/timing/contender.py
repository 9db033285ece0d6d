"""One process of one contender in section 6.1's race. It prints what it measured, as JSON."""

import atexit
import json
import os
import sys
import time
from itertools import pairwise

import psutil
import torch
from torch import distributed, nn
from torch.distributed.pipelining import PipelineStage, Schedule1F1B, ScheduleGPipe
from torch.nn.functional import cross_entropy

import fflib

RANK, STAGES = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
WARM_UP, LAP, LAPS = 6, 12, 3  # in steps
STEPS, BATCH = WARM_UP + LAP * LAPS + 1, 100
readings: list[tuple[float, float, int, int]] = []


def read_clocks(*_: object) -> float:
    """It is called once in each step, and so can stand in for a constant schedule."""
    sent = sum(each.bytes_sent for each in psutil.net_io_counters(pernic=True).values())
    readings.append(
        (time.perf_counter(), time.thread_time(), sent, psutil.Process().memory_info().rss)
    )
    return 1.0


def report(memory_before: int) -> None:
    laps = readings[-STEPS:][WARM_UP::LAP]
    wall, busy, sent, _ = (end - start for start, end in zip(laps[0], laps[-1]))
    found = {
        "milliseconds": [round(1000 * (b[0] - a[0]) / LAP, 1) for a, b in pairwise(laps)],
        "idle": round(1 - busy / wall, 3),
        "megabytes_sent": round(sent / LAP / LAPS / 1e6, 2),
        "megabytes_held": round((max(each[3] for each in laps) - memory_before) / 1e6),
    }
    print(json.dumps(found))


def forward_forward(data: fflib.Dataset, engine: str) -> None:
    options = {"epochs": 1, "schedule": read_clocks, "engine": engine, "stages": STAGES}
    fflib.train("hinton", data, device="cpu", progress=False, **options)


def backpropagation(data: fflib.Dataset, schedule: str, micro_batches: int) -> None:
    """The same four layers, cut in the same place, in stock torch."""
    sizes = list(pairwise([784, *fflib.recipe("hinton").method.widths]))
    mine = sizes if STAGES == 1 else sizes[2 * RANK :][:2]
    top = [nn.Linear(sizes[-1][1], 10)] * (RANK == STAGES - 1)
    net = nn.Sequential(*(part for size in mine for part in (nn.Linear(*size), nn.ReLU())), *top)
    optimiser = torch.optim.SGD(net.parameters(), 0.01, 0.9, weight_decay=0.002, fused=True)
    if STAGES > 1:
        distributed.init_process_group("gloo")
        kind = {"gpipe": ScheduleGPipe, "1f1b": Schedule1F1B}[schedule]
        stage = PipelineStage(net, RANK, STAGES, torch.device("cpu"))
        pipeline = kind(stage, micro_batches, cross_entropy)
    for x, y in zip(data.train.images.flatten(1).split(BATCH), data.train.labels.split(BATCH)):
        read_clocks()
        if STAGES == 1:
            for part, labels in zip(x.chunk(micro_batches), y.chunk(micro_batches)):
                (cross_entropy(net(part), labels) / micro_batches).backward()
        elif RANK == 0:
            pipeline.step(x)
        else:
            pipeline.step(target=y)
        optimiser.step()
        optimiser.zero_grad()
    if STAGES > 1:
        distributed.destroy_process_group()


if __name__ == "__main__":
    torch.set_flush_denormal(True)
    method, *options = sys.argv[1:]
    digits = fflib.dataset([x[: STEPS * BATCH].clone() for x in fflib.dataset("mnist").train])
    atexit.register(report, psutil.Process().memory_info().rss)  # A later stage never returns.
    if method == "forward-forward":
        forward_forward(digits, *options)
    else:
        backpropagation(digits, method, int(options[0]))
