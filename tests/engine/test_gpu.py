"""The GPU path: placement on any machine, and numbers where there is a GPU."""

import sys
from contextlib import nullcontext
from unittest.mock import Mock

import pytest
import torch
from support import KINDS
from torch._prims_common import suggest_memory_format
from torch.torch_version import TorchVersion
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import fflib
from fflib.engine import ClosedForm, choose_device, choose_engine
from fflib.engine.cuda import GraphLearner
from fflib.engine.fast import FastLearner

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


def epoch_without_values(recipe, digits, monkeypatch, precision=torch.float32):
    streams, model = [], recipe.method.build(digits, torch.Generator()).to(META)
    monkeypatch.setattr(
        "fflib.core.loop.random_stream", lambda seed, epoch, device: streams.append(device)
    )
    monkeypatch.setattr(sys.modules["torch.optim.adam"], "_device_dtype_check_for_fused", id)
    learner = FastLearner(recipe, model, form=ClosedForm(precision))
    learner.verified = True  # That comparison is made on the CPU, before the first step.
    images, labels = (part[:250].to(META) for part in digits.train)
    with StayOnDevice():
        costs = learner.run_epoch(images, labels)
        scores = [model.score_batch(images, each) for each in model.methods]
    return streams, [*costs.values(), *scores]


@pytest.mark.parametrize("recipe", KINDS, ids=lambda recipe: recipe.name)
def test_an_epoch_stays_on_the_device_and_reads_nothing_back(recipe, digits, monkeypatch):
    streams, results = epoch_without_values(recipe.but(widths=[20, 20]), digits, monkeypatch)
    assert set(streams) == {META}
    assert all(result.is_meta for result in results)


@pytest.mark.filterwarnings("ignore:.*CUDA is not available")
@pytest.mark.parametrize("name", ["thesis", "best", "masks-local", "recurrent"])
def test_so_does_the_step_that_a_graph_records(name, digits, monkeypatch):
    recipe = fflib.recipe(name, widths=[20, 20])
    _, results = epoch_without_values(recipe, digits, monkeypatch, torch.bfloat16)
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


@pytest.mark.parametrize("name", ["conv", "analog", "greedy"])
def test_the_graph_engine_says_when_it_records_nothing(name, digits):
    recipe = fflib.recipe(name, widths=[4, 4])
    model = recipe.method.build(digits, torch.Generator())
    with pytest.warns(UserWarning, match=f"{name} runs step by step"):
        GraphLearner(recipe, model, form=ClosedForm()).run_epoch(*(x[:9] for x in digits.train))


@pytest.mark.parametrize("name", ["thesis", "symba"])
def test_replays_of_a_recorded_step_equal_ordinary_steps(name, digits, monkeypatch):
    """With no card, a replay runs the recorded function again, on the recording's own batch."""

    class Replaying:
        def __init__(self, step, model, batch, *_):
            self.replay = lambda batch: step(*batch)

    monkeypatch.setattr("fflib.engine.cuda.Recording", Replaying)
    for attribute in ("Stream", "current_stream"):
        monkeypatch.setattr(torch.cuda, attribute, Mock())
    monkeypatch.setattr(torch.cuda, "stream", lambda _: nullcontext())
    recipe = fflib.recipe(name, widths=[9, 9], epochs=2, schedule=fflib.rise_then_fall)
    learners = [
        kind(
            recipe,
            recipe.method.build(digits, torch.Generator()).double(),
            form=ClosedForm(torch.float64),
        )
        for kind in (GraphLearner, FastLearner)
    ]
    for learner in learners:
        list(learner.epochs(digits.train.images.double(), digits.train.labels))
    torch.testing.assert_close(*(learner.model.state_dict() for learner in learners))
    assert len(learners[0].inside) == (2 if name == "thesis" else 1)  # Adam steps outside.


@pytest.mark.parametrize("device", GPUS)
def test_a_gpu_agrees_with_the_cpu(device, tiny):
    options = {"negatives": lambda logits, labels, _: (labels + 1) % 10, "epochs": 1}
    on_gpu, on_cpu = tiny(device=device, **options), tiny(engine="plain", **options)
    expected = on_cpu.model.state_dict()
    torch.testing.assert_close(on_gpu.model.cpu().state_dict(), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("engine", ["fast", "graph"])
@pytest.mark.parametrize("device", GPUS)
def test_a_gpu_learns_mnist_and_its_checkpoint_opens_on_the_cpu(device, engine, mnist, tmp_path):
    if (device, engine) == ("mps", "graph"):
        pytest.skip("graphs are CUDA's")
    fflib.train("thesis", mnist, epochs=3, device=device, engine=engine, out=tmp_path)
    assert fflib.load(tmp_path / "checkpoint.safetensors").error(mnist.validation) < 5


@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
@pytest.mark.parametrize("device", GPUS[:1])
def test_cuda_never_waits_within_an_epoch(device, digits):
    recipe, engine = fflib.recipe("thesis"), choose_engine("fast", torch.device(device))
    learner = engine(recipe, recipe.method.build(digits, torch.Generator()).to(device))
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
    """In float64. The two optimisers round differently, and bfloat16 would magnify that."""
    recipe, models = fflib.recipe(name, widths=[64, 64], epochs=3, batch_size=70), []
    images, labels = digits.train.images.to(device, torch.float64), digits.train.labels.to(device)
    for engine in (GraphLearner, FastLearner):
        models.append(recipe.method.build(digits, torch.Generator().manual_seed(0)).to(images))
        list(engine(recipe, models[-1], form=ClosedForm(torch.float64)).epochs(images, labels))
    torch.testing.assert_close(*(model.state_dict() for model in models), rtol=0, atol=1e-10)
