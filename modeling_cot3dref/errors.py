"""The error for mistakes that the user can put right."""


class InputError(ValueError):
    """Bad input. The message is one line that names the file, the row and the cause, where they are known."""
