"""The GPU path: placement on any machine, and numbers where there is a GPU."""

import re
import sys
from contextlib import contextmanager, nullcontext
from unittest.mock import Mock

import pytest
import torch
from torch._prims_common import suggest_memory_format
from torch.torch_version import TorchVersion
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
# Lists of the kind that `torch.cuda.get_arch_list` gives, for builds on these versions of CUDA.
CUDA_12 = "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90"
CUDA_13 = "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120 compute_120"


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


# One recipe for each set of parts, since sizes and rates make no difference here.
KINDS = {re.sub(r"[-\d.e, ]", "", str(recipe.settings)): recipe for recipe in fflib.recipes()}


@pytest.mark.parametrize("recipe", KINDS.values(), ids=lambda recipe: recipe.name)
def test_an_epoch_stays_on_the_device_and_reads_nothing_back(recipe, digits, monkeypatch):
    recipe = recipe.but(updates=2) if hasattr(recipe.method, "updates") else recipe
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


@pytest.mark.parametrize("name", ["cnn", "conv"])
@pytest.mark.parametrize("channels", [1, 3])
def test_convolutions_keep_the_usual_layout_off_the_cpu(name, channels):
    """Pooling in the layout `channels_last` has aborted on MPS. Either input can bring it on."""
    layouts = set()

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            if "convolution" in str(function) or "pool" in str(function):
                layouts.update(suggest_memory_format(x) for x in args[:2] if torch.is_tensor(x))
            return function(*args, **kwargs or {})

    data = fflib.dataset((torch.rand(4, channels, 8, 8), torch.arange(4) % 2))
    model = fflib.recipe(name, widths=[8, 8]).method.build(data, torch.Generator()).to(META)
    with Watch():
        model(data.train.images.to(META))
    assert layouts == {torch.contiguous_format}


def insert_card(monkeypatch, capability, builds=CUDA_13, present=True, mps=False):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: present)
    monkeypatch.setattr(torch.mps, "is_available", lambda: mps)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Model T")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: int(present))
    monkeypatch.setattr(torch.cuda, "get_arch_list", builds.split)


@pytest.mark.parametrize(
    ("capability", "builds"),
    [((6, 1), CUDA_13), ((6, 0), CUDA_13), ((7, 0), CUDA_13), ((12, 0), CUDA_12)],
    ids=["GTX 1080", "P100", "V100", "RTX 5090, which is too new"],
)
def test_a_card_that_torch_has_no_code_for_is_passed_over(monkeypatch, capability, builds):
    insert_card(monkeypatch, capability, builds)
    cause = r"no code for the Model T \(compute capability {}\.{}\)".format(*capability)
    with pytest.warns(UserWarning, match=f"using the CPU, because torch .* {cause}"):
        assert choose_device("auto") == torch.device("cpu")
    with pytest.raises(fflib.InputError, match=cause):
        choose_device("cuda")
    assert choose_device("cpu") == torch.device("cpu")  # with no warning


@pytest.mark.parametrize(
    ("capability", "builds"),
    [
        ((7, 5), CUDA_13),
        ((8, 9), CUDA_13),
        ((13, 0), CUDA_13),
        ((6, 1), CUDA_12),
        ((9, 0), "sm_90a"),
        ((11, 0), "gfx90a gfx1100"),
    ],
    ids=["T4", "RTX 4090", "a later card", "GTX 1080", "H100", "AMD"],
)
def test_a_card_that_torch_has_code_for_is_used(monkeypatch, capability, builds):
    insert_card(monkeypatch, capability, builds)
    assert choose_device("auto") == choose_device("cuda") == torch.device("cuda")
    assert choose_device("cuda:0") == torch.device("cuda", 0)
    with pytest.raises(fflib.InputError, match="no device 'cuda:1'"):
        choose_device("cuda:1")


@pytest.mark.parametrize(
    ("cuda", "mps", "chosen"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_auto_prefers_a_gpu(monkeypatch, cuda, mps, chosen):
    insert_card(monkeypatch, (8, 0), present=cuda, mps=mps)
    monkeypatch.setattr(torch, "__version__", TorchVersion("2.14.0"))
    assert choose_device("auto") == torch.device(chosen)


def test_a_torch_whose_mps_products_can_be_wrong_is_kept_off_it(monkeypatch):
    insert_card(monkeypatch, None, present=False, mps=True)
    monkeypatch.setattr(torch, "__version__", TorchVersion("2.13.0"))
    with pytest.warns(UserWarning, match="using the CPU"):
        assert choose_device("auto") == torch.device("cpu")
    with pytest.raises(fflib.InputError, match=r"upgrade to 2\.14"):
        choose_device("mps")


@pytest.mark.parametrize("name", ["conv", "masks-local", "analog", "greedy"])
def test_the_graph_engine_says_when_it_records_nothing(name, digits):
    recipe = fflib.recipe(name, widths=[4, 4])
    learner = Learner(recipe, recipe.method.build(digits, torch.Generator()), GraphEngine())
    with pytest.warns(UserWarning, match=f"{name} runs step by step"):
        assert learner.engine.stand_in(learner) is learner


@pytest.mark.parametrize("name", ["thesis", "symba"])
def test_the_step_that_a_graph_records_holds_hintons_optimiser(name, digits, monkeypatch):
    """With no card, every step is a warm-up, which runs just what would be recorded."""
    for attribute in ("Stream", "current_stream"):
        monkeypatch.setattr(torch.cuda, attribute, Mock())
    monkeypatch.setattr(torch.cuda, "stream", lambda _: nullcontext())
    monkeypatch.setattr(HalfEngine, "precision", torch.float64)
    recipe = fflib.recipe(name, widths=[9, 9], epochs=2, schedule=fflib.rise_then_fall)
    learners = [
        Learner(recipe, recipe.method.build(digits, torch.Generator()).double(), engine)
        for engine in (GraphEngine(), HalfEngine())
    ]
    for learner in learners:
        list(learner.epochs(digits.train.images[:300].double(), digits.train.labels[:300]))
    torch.testing.assert_close(*(learner.model.state_dict() for learner in learners))
    outside = learners[0].engine.stand_in(learners[0]).optimisers
    assert [type(each).__name__ for each in outside] == ["AdamW"] * (name == "symba")


@pytest.mark.parametrize(("version", "registers"), [("2.11.0+cu130", True), ("2.14.1", False)])
def test_a_graph_is_recorded_in_the_order_that_torch_asks(monkeypatch, digits, version, registers):
    """CUDA's streams and graphs are mocks here, which only note what is asked of them."""
    events, side, main, graph = [], Mock(), Mock(), Mock()
    side.wait_stream = lambda other: events.append(("side waits", other))
    main.wait_stream = lambda other: events.append(("main waits", other))
    graph.register_generator_state = lambda _: events.append("register")
    graph.replay = lambda: events.append("replay")

    @contextmanager
    def noted(event):
        events.append(event)
        yield

    monkeypatch.setattr(torch, "__version__", TorchVersion(version))
    monkeypatch.setattr(torch.cuda, "Stream", lambda: side)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda: main)
    monkeypatch.setattr(torch.cuda, "CUDAGraph", lambda: graph)
    monkeypatch.setattr(torch.cuda, "stream", lambda stream: noted(("step", stream)))
    monkeypatch.setattr(torch.cuda, "graph", lambda _, stream: noted(("record", stream)))
    recipe = fflib.recipe("thesis", widths=[9, 9], batch_size=10)
    learner = Learner(recipe, recipe.method.build(digits, torch.Generator()), GraphEngine())
    learner.run_epoch(*(part[:59] for part in digits.train))  # Five batches of 10, and one of 9.

    warm_up = [("side waits", main), ("step", side), ("main waits", side)]
    recording = ["register"] * registers + [("record", side)]
    assert events == [*warm_up * 3, *recording, "replay", "replay", *warm_up]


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


@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
@pytest.mark.parametrize("device", GPUS[:1])
def test_cuda_never_waits_within_an_epoch(device, digits):
    recipe, engine = fflib.recipe("thesis"), choose_engine("fast", torch.device(device))
    learner = Learner(recipe, recipe.method.build(digits, torch.Generator()).to(device), engine)
    images, labels = (part.to(device) for part in digits.train)
    learner.run_epoch(images, labels)  # The engine's first step compares itself with autograd.
    try:
        torch.cuda.set_sync_debug_mode("error")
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
