"""The device and the precision that a user asks for."""

import torch

from cot3dref import InputError

DTYPES = (torch.float32, torch.float16, torch.bfloat16)


def checked_device(device: str | int | torch.device | None) -> torch.device | None:
    """As in transformers, a number counts the GPUs, and -1 is the CPU. None leaves the choice open."""
    if device is None:
        return None
    try:
        found = torch.device("cpu" if device == -1 else device)
        torch.zeros(1, device=found).item()
    except (RuntimeError, AssertionError, ImportError, TypeError):  # Each backend has its own way to be missing.
        gpu = torch.accelerator.current_accelerator(check_available=True)
        choices = ["cpu", *(f"{gpu}:{number}" for number in range(torch.accelerator.device_count() if gpu else 0))]
        raise InputError(f"the device {device} is not available; this machine has {', '.join(choices)}") from None
    return found


def checked_dtype(dtype: str | torch.dtype | None) -> torch.dtype | None:
    if dtype in (None, "auto"):
        return None
    if (found := getattr(torch, dtype, None) if isinstance(dtype, str) else dtype) not in DTYPES:
        raise InputError(f"dtype must be float32, float16 or bfloat16, not {dtype!r}")
    return found
