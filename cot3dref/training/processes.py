"""Starting `accelerate`, and refusing a launch whose processes would each train alone."""

import ctypes
import os
import platform
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from accelerate.utils import parse_flag_from_env

from cot3dref.devices import checked_device
from cot3dref.training.curves import trackers
from modeling_cot3dref import InputError

TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3  # from malloc.h
LONGEST_WAIT = timedelta(days=1)  # The main process fills the caches alone, and NCCL would give it ten minutes.
CPU_LAUNCH = "`ACCELERATE_USE_CPU=true accelerate launch --multi_gpu --num_processes N`"


def start_accelerator(
    mixed_precision: str, output_dir: Path, report_to: Sequence[str] = (), device: str | None = None
) -> Accelerator:
    keep_cpu_work()
    launched, chosen = int(os.environ.get("WORLD_SIZE", 1)), checked_device(device)
    on_cpu = chosen.type == "cpu" if chosen else parse_flag_from_env("ACCELERATE_USE_CPU")
    if chosen and chosen.index is not None and not on_cpu:
        if launched > 1:
            raise InputError(f"{launched} processes cannot share {chosen}; use `accelerate launch --gpu_ids`")
        os.environ["ACCELERATE_TORCH_DEVICE"] = str(chosen)
    if mixed_precision == "auto":
        by_launcher = os.environ.get("ACCELERATE_MIXED_PRECISION", "no")
        mixed_precision = by_launcher if by_launcher != "no" else "bf16" if _has_fast_bf16(on_cpu) else "no"
    accelerator = Accelerator(
        cpu=on_cpu,
        mixed_precision=mixed_precision,
        log_with=trackers(output_dir, report_to),
        project_dir=output_dir,
        kwargs_handlers=[
            DistributedDataParallelKwargs(gradient_as_bucket_view=True),
            InitProcessGroupKwargs(timeout=LONGEST_WAIT),
        ],
    )
    if launched != accelerator.num_processes:
        raise InputError(f"{launched} processes were started, but they are not synchronised; on a CPU use {CPU_LAUNCH}")
    return accelerator


def keep_cpu_work() -> None:
    """Keep prepared kernels and freed memory for the next step. Getting them again takes longer than the arithmetic."""
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "4096")  # A kernel takes about 0.4 MB.
    if platform.libc_ver()[0] == "glibc":
        for setting in (TRIM_THRESHOLD, MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(setting, 2**30)


def _has_fast_bf16(on_cpu: bool) -> bool:
    if torch.cuda.is_available() and not on_cpu:
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
