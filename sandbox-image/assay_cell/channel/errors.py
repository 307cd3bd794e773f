"""What ends a conversation. None is an `Exception`, so that ordinary handlers let it through."""


class Interruption(BaseException):
    """Decides the running test, whatever that test catches."""

    def __init__(self, outcome: str, cause: str, message: str, builtin: str = "") -> None:
        super().__init__(message)
        self.outcome = outcome
        self.cause = cause
        self.message = message
        self.builtin = builtin


class CannotCross(Interruption):
    """Something can't be carried between the cells. That is nobody's fault."""

    def __init__(self, reason: str) -> None:
        super().__init__("U", "CANNOT_CROSS", reason)


class Malformed(Interruption):
    """The peer sent bytes that our encoder never writes."""

    def __init__(self, reason: str) -> None:
        super().__init__("E", "DIED", f"the code wrote a malformed message to the channel: {reason}")


class Unreadable(Malformed):
    """A value can't be rebuilt here. The peer may be honest, so this is not held against it."""

    def __init__(self, error: Exception) -> None:
        message = f"a value can't be rebuilt in the other cell ({type(error).__name__})"
        Interruption.__init__(self, "U", "CANNOT_CROSS", message)


class PeerGone(Interruption):
    """The byte stream ended."""

    def __init__(self) -> None:
        super().__init__("E", "DIED", "the code exited")
