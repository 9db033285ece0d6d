"""What this processor does well, and the private torch calls that use it."""

import torch
from torch import Tensor

AVX2, AVX512 = torch.cpu._is_avx2_supported(), torch.cpu._is_avx512_supported()
ONEDNN = torch.backends.mkldnn.is_available() and AVX2
INTEL = "Intel" in str(getattr(torch.cpu, "get_capabilities", str)())
BY_ONEDNN = {
    # In float32, torch's default of MKL is the faster, except where it leaves AMD's AVX-512 unused.
    torch.float32: ONEDNN and AVX512 and not INTEL,
    torch.bfloat16: ONEDNN and torch.ops.mkldnn._is_mkldnn_bf16_supported(),
}


def best_precision() -> torch.dtype:
    """bfloat16 if the processor has instructions for it. Emulated, it is slower than float32."""
    native = BY_ONEDNN[torch.bfloat16] and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def dense_product(x: Tensor, weight: Tensor) -> Tensor:
    """`x W`, by oneDNN where that is the faster."""
    if x.is_cpu and BY_ONEDNN.get(x.dtype):
        return torch.ops.mkldnn._linear_pointwise(x, weight.T, None, "none", [], "")
    return x @ weight


def descend(weight: Tensor, direction: Tensor, rate: float, decay: float) -> None:
    """`weight -= rate * (direction + decay * weight)`, in one trip through memory."""
    if not (weight.is_contiguous() and direction.is_contiguous()):
        weight.mul_(1 - rate * decay).sub_(direction, alpha=rate)
        return
    torch._fused_sgd_(
        [weight], [direction], [], lr=rate, weight_decay=decay,
        momentum=0, dampening=0, nesterov=False, maximize=False, is_first_step=False,
    )  # fmt: skip


def awaited(parameter: Tensor | None) -> bool:
    """Whether a hook waits for autograd to reach a parameter."""
    if parameter is None:
        return False
    return bool(parameter._backward_hooks or parameter._post_accumulate_grad_hooks)


def hooked(layer: torch.nn.Module) -> bool:
    """Whether a hook waits for the layer to be called, or for autograd to reach its parameters."""
    every = torch.nn.modules.module
    return bool(
        layer._forward_hooks or layer._forward_pre_hooks
        or layer._backward_hooks or layer._backward_pre_hooks
        or every._global_forward_hooks or every._global_forward_pre_hooks
        or every._global_backward_hooks or every._global_backward_pre_hooks
        or any(map(awaited, layer._parameters.values()))
    )  # fmt: skip


def watched(optimiser: torch.optim.Optimizer) -> bool:
    """Whether a hook or a wrapper waits for the optimiser's step."""
    hooks = optimiser._optimizer_step_pre_hooks or optimiser._optimizer_step_post_hooks
    return bool(hooks) or "step" in vars(optimiser)
