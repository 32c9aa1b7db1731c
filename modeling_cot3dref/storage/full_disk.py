"""A full disk as one kind of error, whichever library met it."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class FullDiskError(OSError):
    pass


@contextmanager
def reporting_full_disk(path: str | Path | None = None, outcome: str = "make room and try again") -> Iterator[None]:
    try:
        yield
    except FullDiskError:
        raise
    except Exception as error:
        if number := _out_of_room(error):
            where = path or getattr(error, "filename2", None) or getattr(error, "filename", None)
            raise FullDiskError(number, f"{os.strerror(number)}; {outcome}", where and str(where)) from error
        raise


def _out_of_room(error: BaseException | None) -> int | None:
    """safetensors and tokenizers give the number only as text, and `torch.save` fails again while it closes."""
    if error is None:
        return None
    in_text = re.search(r"\(os error (\d+)\)", str(error))
    number = int(in_text[1]) if in_text else getattr(error, "errno", None)
    return number if number in OUT_OF_ROOM else _out_of_room(error.__context__)
