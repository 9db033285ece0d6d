"""What this processor does well, and the private torch calls that use it.

torch may rename a private name in any release. Each has a slower way round, for when it is missing.
"""

import torch
from torch import Tensor

CAPABILITIES = torch.cpu.get_capabilities()
AVX2, AVX512 = CAPABILITIES.get("avx2", False), torch.backends.cpu.get_cpu_capability() == "AVX512"
INTEL = "Intel" in str(CAPABILITIES)
ONEDNN = (
    torch.backends.mkldnn.is_available() and AVX2 and hasattr(torch.ops.mkldnn, "_linear_pointwise")
)
BY_ONEDNN = {
    # In float32, torch's default of MKL is the faster, except where it leaves AMD's AVX-512 unused.
    torch.float32: ONEDNN and AVX512 and not INTEL,
    torch.bfloat16: ONEDNN and getattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", bool)(),
}
MODULE_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")
TENSOR_HOOKS = ("_backward_hooks", "_post_accumulate_grad_hooks")
STEP_HOOKS = ("_optimizer_step_pre_hooks", "_optimizer_step_post_hooks")


def best_precision() -> torch.dtype:
    """bfloat16 if the processor has instructions for it. Emulated, it is slower than float32."""
    native = BY_ONEDNN[torch.bfloat16] and CAPABILITIES.get("avx512_bf16")
    return torch.bfloat16 if native else torch.float32


def dense_product(x: Tensor, weight: Tensor) -> Tensor:
    """`x W`, by oneDNN where that is the faster."""
    if x.is_cpu and BY_ONEDNN.get(x.dtype):
        return torch.ops.mkldnn._linear_pointwise(x, weight.T, None, "none", [], "")
    return x @ weight


def descend(weight: Tensor, direction: Tensor, rate: float, decay: float) -> None:
    """`weight -= rate * (direction + decay * weight)`, in one trip through memory."""
    if not (hasattr(torch, "_fused_sgd_") and weight.is_contiguous() and direction.is_contiguous()):
        weight.mul_(1 - rate * decay).sub_(direction, alpha=rate)
        return
    torch._fused_sgd_(
        [weight], [direction], [], lr=rate, weight_decay=decay,
        momentum=0, dampening=0, nesterov=False, maximize=False, is_first_step=False,
    )  # fmt: skip


def has_hooks(part: object) -> bool:
    """Whether a module, a parameter or an optimiser has any. A register that is not found might."""
    if isinstance(part, torch.nn.Module):
        registers = [getattr(part, name, True) for name in MODULE_HOOKS]
        registers += [getattr(torch.nn.modules.module, f"_global{x}", True) for x in MODULE_HOOKS]
    elif isinstance(part, Tensor):
        registers = [getattr(part, name, True) for name in TENSOR_HOOKS]
    else:
        registers = [*(getattr(part, name, True) for name in STEP_HOOKS), "step" in vars(part)]
    return any(registers)
