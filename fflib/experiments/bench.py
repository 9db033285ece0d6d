"""Time the thesis recipe on each engine, against plain autograd and against backpropagation."""

import copy
import time
from statistics import mean
from typing import Any

import torch
from tqdm import tqdm

from fflib.core.examples import Dataset
from fflib.core.loop import Learner, random_stream
from fflib.data.sources import dataset
from fflib.engine import choose_device, choose_engine
from fflib.engine.closed import ClosedForm
from fflib.engine.cpu import SparseForm, load_kernels
from fflib.engine.fast import FastLearner
from fflib.engine.processor import best_precision
from fflib.experiments.baseline import PlainAutograd
from fflib.experiments.records import VERSION
from fflib.runs.catalogue import recipe
from fflib.runs.provenance import provenance
from fflib.runs.run import train

TURNS, STEPS_IN_A_TURN = 10, 100
SHARES = {"hinton-jitter": 1.0, "masks": 0.5, "recurrent": 0.1}  # of an epoch, to time


def milliseconds_per_step(learner: Learner, images: torch.Tensor, labels: torch.Tensor) -> float:
    if isinstance(learner, FastLearner):
        learner.find_shortcut(images, labels)  # Its one comparison with autograd is off the clock.
    start = time.perf_counter()
    costs = learner.run_epoch(images, labels)
    costs.popitem()[1].cpu()  # A GPU has finished only when it can hand over a result.
    return 1000 * (time.perf_counter() - start) * learner.recipe.batch_size / len(labels)


@torch.no_grad()
def product_milliseconds(learner: Any, images: torch.Tensor, labels: torch.Tensor) -> float:
    """The products of a step's three passes as the engine makes them, and nothing else."""
    model, classes = learner.model, len(learner.model.classes)
    neutral, both = model.respond(images, None), model.respond(images, labels, labels.roll(1))
    forward = getattr(learner, "form", ClosedForm()).forward(model.layers, classes)
    first, *later = forward.weights
    pairs = [(neutral[0].inputs[:, classes:], first[classes:])]  # The passes share this one.
    pairs += [(r.inputs, w) for each in (neutral, both) for r, w in zip(each[1:], later)]
    pairs = [(x.contiguous(), weight) for x, weight in pairs]
    start = time.perf_counter()
    for _ in range(STEPS_IN_A_TURN):
        results = [forward.product(*pair) for pair in pairs]
    results[-1].cpu()
    return 1000 * (time.perf_counter() - start) / STEPS_IN_A_TURN


def other_recipes(data: Dataset, where: torch.device, engine: str) -> dict[str, dict[str, float]]:
    """Milliseconds a step in the first epoch of some larger recipes, on each engine in turns."""
    images, labels = (x.to(where) for x in data.train)
    times: dict[str, dict[str, float]] = {}
    for name, share in SHARES.items():
        plan = recipe(name)
        model = plan.method.build(data, random_stream(0, 0)).to(where)
        fast = choose_engine(engine, where)(plan, model)
        plain = Learner(plan, copy.deepcopy(model))
        single = choose_engine("fast-float32", where)(plan, copy.deepcopy(model))
        samples, few = [], 5 * plan.batch_size
        for x, y in zip(*(each[: int(share * len(each))].chunk(5) for each in (images, labels))):
            fast.epoch = plain.epoch = single.epoch = 0
            for follower in (plain, single):
                follower.model.load_state_dict(model.state_dict())
            slow = milliseconds_per_step(plain, x[:few], y[:few])
            exact = milliseconds_per_step(single, x[: 4 * few], y[: 4 * few])
            samples.append((milliseconds_per_step(fast, x, y), exact, slow))
        engines = "fast", "fast-float32", "plain"
        times[name] = {k: round(mean(each), 1) for k, each in zip(engines, zip(*samples))}
    return times


def bench(device: str = "auto", engine: str = "fast", **changes: Any) -> dict[str, Any]:
    """Train a whole run on the fast engine, pausing at even intervals for the others' turns.

    A step gets cheaper as a network learns, and a machine's speed drifts. So in each turn the
    other Forward-Forward contenders start from the fast engine's present weights. Their totals
    are scaled up from their turns. The caller flushes denormals, which the baseline needs.
    """
    thesis, where = recipe("thesis", **changes), choose_device(device)
    baseline, fast = recipe("thesis-backprop", **changes), choose_engine(engine, where)
    data = dataset(thesis.data)
    images, labels = (x.to(where) for x in data.train)
    model, baseline_model = (
        r.method.build(data, random_stream(0, 0)).to(where) for r in (thesis, baseline)
    )
    leader = fast(thesis, model)
    followers: dict[str, Learner] = {
        "autograd": Learner(thesis.but(method=PlainAutograd()), copy.deepcopy(model)),
        "plain": Learner(thesis, copy.deepcopy(model)),
    }
    if where.type == "cpu" or engine == "graph":  # On a GPU, `fast` is in float32 already.
        followers["fast-float32"] = choose_engine("fast-float32", where)(
            thesis, copy.deepcopy(model)
        )
    if where.type == "cpu":
        torch_alone = SparseForm(best_precision(), compiled=False)
        followers["fast-no-numba"] = FastLearner(thesis, copy.deepcopy(model), form=torch_alone)
    others = followers | {
        "backprop-float32": Learner(baseline, copy.deepcopy(baseline_model)),
        "backprop": fast(baseline, baseline_model),
    }

    times: dict[str, list[float]] = {name: [] for name in [*others, "fast"]}
    turns = {int((turn + 0.5) * thesis.epochs / TURNS) for turn in range(TURNS)}
    products, size = [], thesis.batch_size
    turn_size = STEPS_IN_A_TURN * size
    for learner in [leader, *followers.values()]:  # Compile and warm up, off the clock.
        spare = copy.deepcopy(learner)
        for examples in (3 * size, 2):  # Many rows and few take different kernels.
            spare.epoch = 0
            milliseconds_per_step(spare, images[:examples], labels[:examples])
    for epoch in tqdm(range(thesis.epochs), unit="epoch", disable=None):
        if epoch in turns:
            for learner in followers.values():
                learner.model.load_state_dict(model.state_dict())
            for name, learner in others.items():
                learner.epoch = epoch
                turn = images[:turn_size], labels[:turn_size]
                times[name].append(milliseconds_per_step(learner, *turn))
            products.append(product_milliseconds(leader, images[:size], labels[:size]))
        times["fast"].append(milliseconds_per_step(leader, images, labels))

    steps = thesis.epochs * len(labels) / thesis.batch_size
    contenders: dict[str, dict[str, Any]] = {
        name: {
            "seconds": round(mean(samples) * steps / 1000, 1),
            "speedup": round(mean(times["autograd"]) / mean(samples), 2),
            "milliseconds_per_step": [round(sample, 2) for sample in samples],
        }
        for name, samples in times.items()
    }
    extras: dict[str, Any] = {"products_seconds": round(mean(products) * steps / 1000, 1)}
    if "widths" not in changes:  # Only the thesis' own epoch is a measure for other recipes.
        seconds = train("sprint", data, device=device, engine=engine).train_seconds
        in_epochs = seconds * thesis.epochs / contenders["autograd"]["seconds"]
        extras["sprint"] = {"seconds": round(seconds, 1), "autograd_epochs": round(in_epochs, 2)}
        extras["recipes"] = other_recipes(data, where, engine)
        for each in extras["recipes"].values():  # All have the thesis' number of steps in an epoch.
            each["autograd_epochs"] = round(each["fast"] / mean(times["autograd"]), 2)
    return {
        "format": VERSION,
        "epochs": thesis.epochs,
        "widths": thesis.settings["method"]["widths"],
        "turns": sorted(turns),
        "numba": where.type == "cpu" and bool(load_kernels()[0]),
        "contenders": contenders,
        **extras,
        **provenance(where, engine),
    }
