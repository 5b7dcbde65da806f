"""Where a network runs, and how to get full speed from it without giving up float32."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

CPU_BATCH_TOKENS = 1024  # larger batches are no faster
GPU_BATCH_TOKENS = 65_536  # at most
GPU_TEXTS = 4096  # between two commits to the cache, each of which leaves the GPU idle; more are no faster


def place(model: Any) -> str:
    """Move a model to the best device that holds it, and name that device."""
    device = _gpu()
    if device:
        try:
            model.to(device)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            logging.getLogger("compsieve").warning("the model does not fit the GPU's free memory: using the CPU")
            model.to("cpu")
        else:
            return device
    if _onednn_is_faster():
        _multiply_with_onednn(model)
    return "cpu"


def batch_tokens(device: str, hidden_size: int) -> int:
    """How many tokens to send at once: on a GPU, as many as fit half of its free memory."""
    import torch

    if device == "cpu":
        return CPU_BATCH_TOKENS
    if device == "cuda":
        free = torch.cuda.mem_get_info()[0]
    else:
        free = torch.mps.recommended_max_memory() - torch.mps.driver_allocated_memory()
    token_bytes = 32 * hidden_size * 4  # a layer holds fewer than 32 float32 vectors of that size for each token
    return min(max(free // 2 // token_bytes, CPU_BATCH_TOKENS), GPU_BATCH_TOKENS)


def is_out_of_memory(error: Exception) -> bool:
    """Whether an error says that memory ran out. Only CUDA has an error class for it, so the words decide."""
    words = ("out of memory", "allocate memory", "not enough memory", "alloc_failed", "invalid buffer size")
    return isinstance(error, MemoryError) or any(word in str(error).lower() for word in words)


@contextmanager
def full_precision(device: str) -> Iterator[None]:
    """Undo for a while any TF32 or bfloat16 shortcut that other code in this process has switched on."""
    import torch

    backends = [torch.backends.cuda.matmul, torch.backends.cudnn.conv, torch.backends.mkldnn.matmul]
    before = [backend.fp32_precision for backend in backends]
    try:
        for backend in backends:
            backend.fp32_precision = "ieee"
        with torch.inference_mode(), torch.autocast(device, enabled=False):
            yield
    finally:
        for backend, precision in zip(backends, before, strict=True):
            backend.fp32_precision = precision


def _gpu() -> str | None:
    """torch's name for this machine's GPU, if it has one."""
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else None


def _onednn_is_faster() -> bool:
    """Whether to leave MKL, torch's default on x86. It lags on recent AMD processors, and leads on those with AVX2."""
    import torch

    has_both = torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()
    return has_both and torch.backends.cpu.get_cpu_capability() == "AVX512"


def _multiply_with_onednn(model: Any) -> None:
    """Make a model's float32 linear layers run in oneDNN, which torch uses for tensors in oneDNN's layout."""
    import torch

    def linear(weight: Any, bias: Any, inputs: Any) -> Any:
        return torch.nn.functional.linear(inputs.to_mkldnn(), weight, bias).to_dense()

    for layer in model.modules():
        if type(layer) is torch.nn.Linear and layer.weight.dtype == torch.float32:
            layer.forward = partial(linear, layer.weight, layer.bias)
