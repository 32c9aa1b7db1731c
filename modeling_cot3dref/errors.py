"""The error for mistakes that the user can put right."""

import re

# A command in backticks, or a flag with the value that the message suggests for it.
FLAG = re.compile(r"`[^`]*`|(?<![^\s(])--([a-z][a-z-]*)(?:(?:=|(?<=--units) (?=(?:m|cm|mm|in|ft)\b))([\w-]+))?")


class InputError(ValueError):
    """Bad input. The message is one line that names the file, the row and the cause, where they are known.

    Messages are written with the command line's flags. Elsewhere they name the Python arguments of the same names.
    """

    on_command_line = False

    def __str__(self) -> str:
        return super().__str__() if self.on_command_line else FLAG.sub(_as_argument, super().__str__())


def _as_argument(found: re.Match) -> str:
    if not found[1]:
        return found[0]
    name = found[1].replace("-", "_")
    return f'{name}="{found[2]}"' if found[2] else f"`{name}`"


def check_tensor_type(return_tensors: str) -> None:
    if return_tensors != "pt":
        raise InputError(f"return_tensors must be 'pt', not {return_tensors!r}")
