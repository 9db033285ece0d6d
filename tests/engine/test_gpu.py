"""The GPU path: placement on any machine, and numbers where there is a GPU."""

import sys

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import fflib
from fflib.core.loop import Learner
from fflib.engine import choose_device, choose_engine
from fflib.engine.cuda import GraphEngine, HalfEngine

GPUS = [
    pytest.param(name, marks=pytest.mark.skipif(not found, reason=f"no {name} device"))
    for name, found in {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available()}.items()
]
META = torch.device("meta")


class StayOnDevice(TorchDispatchMode):
    """Fail on any tensor that is made on the CPU or copied from it, or that MPS could not hold.

    Meta tensors have no values, so reading one back fails by itself.
    """

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        # torch has no meta version of the fused optimisers, which return nothing.
        result = None if "_fused_" in str(function) else function(*args, **kwargs or {})
        for tensor in filter(torch.is_tensor, tree_leaves([args, kwargs, result])):
            assert tensor.is_meta, f"{function} has a tensor on the CPU"
            assert tensor.dtype != torch.float64, f"{function} uses float64"
        return result


def epoch_without_values(recipe, digits, monkeypatch, engine=None):
    engine, streams = engine or choose_engine("fast", torch.device("cuda")), []
    # An engine probes the core on the CPU, once in a process and before its first step.
    spare = recipe.method.build(digits, torch.Generator())
    Learner(recipe, spare, engine).run_epoch(*(part[:4] for part in digits.train))
    monkeypatch.setattr(
        "fflib.core.loop.random_stream", lambda seed, epoch, device: streams.append(device)
    )
    monkeypatch.setattr(sys.modules["torch.optim.adam"], "_device_dtype_check_for_fused", id)
    model = recipe.method.build(digits, torch.Generator()).to(META)
    learner = Learner(recipe, model, engine)
    images, labels = (part[:250].to(META) for part in digits.train)
    with StayOnDevice():
        costs = learner.run_epoch(images, labels)
        scores = [model.score_batch(images, each, learner.engine) for each in model.methods]
    return streams, [*costs.values(), *scores]


@pytest.mark.parametrize("recipe", fflib.recipes(), ids=lambda recipe: recipe.name)
def test_an_epoch_stays_on_the_device_and_reads_nothing_back(recipe, digits, monkeypatch):
    streams, results = epoch_without_values(recipe.but(widths=[20, 20]), digits, monkeypatch)
    assert set(streams) == {META}
    assert all(result.is_meta for result in results)


@pytest.mark.parametrize("name", ["thesis", "sprint"])
def test_so_does_the_step_that_a_graph_records(name, digits, monkeypatch):
    recipe = fflib.recipe(name, widths=[20, 20])
    _, results = epoch_without_values(recipe, digits, monkeypatch, HalfEngine())
    assert all(result.is_meta for result in results)


@pytest.mark.parametrize(
    ("fault", "message"),
    [(lambda x, _: x * x.max().item(), "meta"), (lambda x, _: x * torch.rand(()), "on the CPU")],
    ids=["read-back", "random numbers on the CPU"],
)
def test_that_check_can_fail(fault, message, digits, monkeypatch):
    with pytest.raises((RuntimeError, AssertionError), match=message):
        epoch_without_values(fflib.recipe("thesis", widths=[9], augment=fault), digits, monkeypatch)


@pytest.mark.parametrize(
    ("cuda", "mps", "chosen"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_auto_prefers_a_gpu(monkeypatch, cuda, mps, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.mps, "is_available", lambda: mps)
    assert choose_device("auto") == torch.device(chosen)


@pytest.mark.parametrize("device", GPUS)
def test_a_gpu_agrees_with_the_cpu(device, tiny):
    options = {"negatives": lambda logits, labels, _: (labels + 1) % 10, "epochs": 1}
    on_gpu, on_cpu = tiny(device=device, **options), tiny(engine="plain", **options)
    expected = on_cpu.model.state_dict()
    torch.testing.assert_close(on_gpu.model.cpu().state_dict(), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("device", GPUS)
def test_a_gpu_learns_mnist_and_its_checkpoint_opens_on_the_cpu(device, mnist, tmp_path):
    fflib.train("thesis", mnist, epochs=3, device=device, out=tmp_path)
    assert fflib.load(tmp_path / "checkpoint.safetensors").error(mnist.validation) < 5


@pytest.mark.parametrize("device", GPUS[:1])
def test_cuda_never_waits_within_an_epoch(device, digits):
    recipe = fflib.recipe("thesis")
    learner = Learner(recipe, recipe.method.build(digits, torch.Generator()).to(device))
    images, labels = (part.to(device) for part in digits.train)
    torch.cuda.set_sync_debug_mode("error")
    try:
        costs = learner.run_epoch(images, labels)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert costs["layers"].isfinite().all()


@pytest.mark.parametrize("device", GPUS[:1])
@pytest.mark.parametrize("name", ["thesis", "symba", "sprint", "masks", "mlp"])
def test_a_captured_step_equals_the_eager_one(device, name, digits):
    recipe, models = fflib.recipe(name, widths=[64, 64], epochs=3, batch_size=70), []
    for engine in (GraphEngine(), HalfEngine()):
        models.append(recipe.method.build(digits, torch.Generator().manual_seed(0)).to(device))
        list(Learner(recipe, models[-1], engine).epochs(*(x.to(device) for x in digits.train)))
    torch.testing.assert_close(*(model.state_dict() for model in models), rtol=0, atol=1e-4)
