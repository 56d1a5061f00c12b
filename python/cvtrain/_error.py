"""The module's one exception."""


class Error(RuntimeError):
    """The program or the library has failed, or has refused its input. The message is theirs."""
