"""Measure how time and memory grow with the data: `python tests/data/scaling.py`, on Linux.

With the argument `table`, the data is a CSV file and not a folder of IDX files.
"""

import gzip
import resource
import struct
import sys
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import fflib

MNIST = Path(fflib.__file__).parent / "data/mnist"


def repeat_mnist(folder, times):
    for source in MNIST.glob("*.gz"):
        content = gzip.decompress(source.read_bytes())
        copies, start = times if source.name.startswith("train") else 1, 4 + 4 * content[3]
        [count] = struct.unpack(">I", content[4:8])
        with Path(folder, source.stem).open("wb") as file:
            file.write(content[:4] + struct.pack(">I", count * copies) + content[8:start])
            file.writelines([content[start:]] * copies)


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def measure(folder, times):
    before, start = peak_megabytes(), time.perf_counter()
    data = fflib.dataset(folder)
    loading = time.perf_counter() - start
    training = fflib.train("thesis", data, widths=[100, 100], epochs=1, device="cpu").train_seconds
    added = peak_megabytes() - before
    print(f"| {60_000 * times:,} | {loading:.1f} | {training:.1f} | {added:.0f} |", flush=True)


def write_table(folder, times):
    """Ten classes and 50 measurements, of which hardly any two are written alike."""
    random = np.random.default_rng(0)
    labels = random.integers(10, size=6000)
    rows = 100 * (random.normal(size=(10, 50))[labels] + random.normal(size=(6000, 50)))
    lines = [f"{k}," + ",".join(f"{x:.3f}" for x in row) + "\n" for k, row in zip(labels, rows)]
    with Path(folder, "table.csv").open("w") as file:
        file.write("label," + ",".join(f"x{i}" for i in range(50)) + "\n")
        file.writelines(lines * 10 * times)


def user_seconds():
    return resource.getrusage(resource.RUSAGE_SELF).ru_utime


def measure_table(folder, times):
    warm_up = fflib.dataset((np.eye(50), np.arange(50) % 10))
    fflib.train("thesis", warm_up, widths=[100, 100], epochs=1, encoding=fflib.beside, device="cpu")
    before, start = peak_megabytes(), user_seconds()
    data = fflib.dataset(Path(folder, "table.csv"))
    loaded = user_seconds()
    fflib.train("thesis", data, widths=[100, 100], epochs=1, device="cpu")
    seconds = f"{loaded - start:.1f} | {user_seconds() - loaded:.1f}"
    print(f"| {60_000 * times:,} | {seconds} | {peak_megabytes() - before:.0f} |", flush=True)


if __name__ == "__main__":
    table = sys.argv[1:] == ["table"]
    write, target = (write_table, measure_table) if table else (repeat_mnist, measure)
    for times in (1, 10) if table else (1, 3, 10):
        with tempfile.TemporaryDirectory() as folder:
            write(folder, times)
            # A new process each time, since a peak never comes down.
            process = get_context("spawn").Process(target=target, args=(folder, times))
            process.start()
            process.join()
