"""The error for mistakes that the user can put right."""

import re

# A command in backticks, or a flag with the value that the message suggests for it.
FLAG = re.compile(r"`[^`]*`|(?<![^\s(])--([a-z][a-z-]*)(?:(?:=|(?<=--units) (?=(?:m|cm|mm|in|ft)\b))([\w-]+))?")
COLUMNS = re.compile(r"--columns (?:'(\w+=[^']*)'|([a-z_]+=[^\s,]+(?:,[a-z_]+=[^\s,]+)*))")
CLASSES = re.compile(r"--classes (\w+(?:,\w+)+)")


class InputError(ValueError):
    """Bad input. The message is one line that names the file, the row and the cause, where they are known.

    Messages are written with the command line's flags. Elsewhere they name the Python arguments of the same names.
    """

    on_command_line = False

    def __str__(self) -> str:
        return super().__str__() if self.on_command_line else _in_python(super().__str__())


def _in_python(message: str) -> str:
    def as_dict(found: re.Match) -> str:
        pairs = [found[1]] if found[1] else found[2].split(",")
        return f"columns={dict(pair.split('=', 1) for pair in pairs)}"

    message = CLASSES.sub(lambda found: f"classes={found[1].split(',')}", COLUMNS.sub(as_dict, message))
    return FLAG.sub(_as_argument, message)


def _as_argument(found: re.Match) -> str:
    if not found[1]:
        return found[0]
    name = found[1].replace("-", "_")
    return f'{name}="{found[2]}"' if found[2] else f"`{name}`"


def check_tensor_type(return_tensors: str) -> None:
    if return_tensors != "pt":
        raise InputError(f"return_tensors must be 'pt', not {return_tensors!r}")
