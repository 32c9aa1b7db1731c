"""Keeping processes in step, whether or not their machines share a disk. Every process makes each of these calls."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import broadcast

from modeling_cot3dref import InputError
from modeling_cot3dref.storage.files import write_whole


def from_main(accelerator: Accelerator, work: Callable[[], Any]) -> Any:
    """Only the main process does `work`. All get its result, made of plain values and tensors, or its `InputError`."""
    if accelerator.num_processes == 1:
        return work()
    message = io.BytesIO()
    if accelerator.is_main_process:
        try:
            torch.save({"result": work()}, message)
        except InputError as error:
            torch.save({"mistake": str(error)}, message)
    size = int(broadcast(torch.tensor(message.tell(), device=accelerator.device)))
    content = torch.frombuffer(bytearray(message.getvalue() or size), dtype=torch.uint8)
    received = broadcast(content.to(accelerator.device)).cpu().numpy()
    outcome = torch.load(io.BytesIO(received), map_location="cpu", weights_only=True)
    if "mistake" in outcome:
        raise InputError(outcome["mistake"])
    return outcome["result"]


def check_all_agree(accelerator: Accelerator, value: Any, mistake: str) -> None:
    differs = torch.tensor(float(from_main(accelerator, lambda: value) != value), device=accelerator.device)
    if accelerator.reduce(differs, "sum"):
        raise InputError(mistake)


def fill_cache(accelerator: Accelerator, path: Path, write: Callable[[], object]) -> None:
    """The main process writes `path` if it is missing, and then one process of each machine that still lacks it."""
    for has_turn in (accelerator.is_main_process, accelerator.is_local_main_process):
        if has_turn and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write()
        accelerator.wait_for_everyone()


def share_folder(accelerator: Accelerator, folder: Path) -> None:
    """The files that the main process has in `folder` reach the machines that do not see them."""
    if accelerator.num_processes == 1:
        return
    files = from_main(accelerator, lambda: {path.name: path.read_bytes() for path in folder.glob("[!.]*.*")})
    for name, content in files.items() if accelerator.is_local_main_process else ():
        if not ((path := folder / name).is_file() and path.read_bytes() == content):
            folder.mkdir(parents=True, exist_ok=True)
            write_whole(path, content)
    accelerator.wait_for_everyone()
