"""The code under test, as the tests' cell sees it."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
from typing import TYPE_CHECKING, Any, NoReturn

from ..channel.errors import Interruption
from ..channel.exceptions import nearest_builtin, text_of

if TYPE_CHECKING:
    from ..contract import Job


class Subject:
    """What runners need of the code, wherever it runs."""

    # The first interruption of the running test. No handler in the test can clear it.
    fault: Interruption | None = None
    # Why a failure of the running test might be the channel's doing.
    doubt = ""
    # Set while the code needs restarting.
    broken: Interruption | None = None
    is_remote = False

    def __init__(self, job: Job) -> None:
        self.caveats: dict[str, None] = {}
        # The code's last exception, and where in the code it arose.
        self._thrown: tuple[BaseException | None, str] = None, ""
        # Seconds that have gone on tests that timed out.
        self.lost = 0.0
        self._limit: float = job["seconds"]
        _signal.signal(_signal.SIGPROF, self._overrun)

    def ask(self, method: str, *arguments: object) -> Any:
        """Call a method of `Code`."""
        raise NotImplementedError

    def load(self, method: str, *arguments: object) -> Any:
        """Call a method of `Code` that may run a module, whose failure no test may catch."""
        try:
            return self.ask(method, *arguments)
        except Interruption:
            raise
        except BaseException as error:
            cause = "MEMORY" if isinstance(error, MemoryError) else "LOAD_ERROR"
            message = f"the code does not load: {self.describe(error)}"
            self.interrupt(Interruption("E", cause, message, nearest_builtin(type(error)).__name__))

    def threw(self, error: object) -> bool:
        """Whether an exception is known to be the code's, and not the tests' own."""
        return error is self._thrown[0]

    def is_foreign(self, value: object) -> bool:
        """Whether a value has behaviour that is the code's."""
        raise NotImplementedError

    def was_used(self) -> bool:
        """Whether any test has got as far as the code. Importing one of its functions is not enough."""
        raise NotImplementedError

    def note(self, value: object) -> None:
        """Hear of a value that a test has looked up by name."""

    def describe(self, error: BaseException) -> str:
        text = text_of(error)
        where = f" ({self._thrown[1]})" if self.threw(error) and self._thrown[1] else ""
        return f"{type(error).__name__}{': ' if text else ''}{text}{where}"

    def interrupt(self, fault: Interruption) -> NoReturn:
        self.fault = self.fault or fault
        raise fault

    def share(self, classes: dict[str, type]) -> dict[str, type]:
        """Given the classes that the task's own text defines, return those that the tests are to use."""
        raise NotImplementedError

    def begin(self, seconds: float = 0) -> None:
        """Start a test that stands alone. `seconds` limits the code's CPU time in it."""
        self._arm(seconds or self._limit)

    def end(self) -> None:
        _signal.setitimer(_signal.ITIMER_PROF, 0)

    def _arm(self, seconds: float) -> None:
        self._armed = seconds
        # It repeats, in case the test swallows it.
        _signal.setitimer(_signal.ITIMER_PROF, seconds, 0.2)

    def _overrun(self, *_: object) -> None:
        raise NotImplementedError


class Elsewhere(Subject):
    """Code that is not in this cell, so that all the time used here is the tests' own."""

    is_remote = True
    # Whether the code has sent annotations, which libraries evaluate if they are strings.
    has_sent_hints = False

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.folder = os.getcwd() + os.sep

    def begin(self, seconds: float = 0) -> None:
        # The test's own work gets several times the code's limit.
        self._arm(4 * seconds + 1 if seconds else 2 * self._limit + 5)

    def _overrun(self, *_: object) -> None:
        self.lost += 0 if self.fault else self._armed
        self.interrupt(
            Interruption("U", "BROKEN_TESTS", f"the test itself ran past {self._armed:g} s of CPU time")
        )
