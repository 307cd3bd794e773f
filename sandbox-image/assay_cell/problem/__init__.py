"""What a problem's `verifier.py` is given. It need import these only to annotate its types."""

from __future__ import annotations

import json
import random
from functools import cached_property

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Value = float | bool | str
# By name, each observation: a value, or a value and how it was established.
Observations = dict[str, Value | tuple[Value, str]]


class Context:
    """The second argument of `verify`. Paths start with `public/` or `private/`."""

    def __init__(self, seed: int) -> None:
        self._seed = seed

    @cached_property
    def seed(self) -> int:
        """The record holds the seed, so whatever is drawn from it replays."""
        return self._seed

    @cached_property
    def random(self) -> random.Random:
        return random.Random(self.seed)

    def text(self, path: str) -> str:
        """Read a text file, saved as UTF-8 or with the byte-order mark of UTF-16."""
        with open(path, "rb") as file:
            wide = file.read(2) in (b"\xff\xfe", b"\xfe\xff")
        with open(path, encoding="utf-16" if wide else "utf-8-sig") as file:
            return file.read()

    def json(self, path: str) -> Any:
        return json.loads(self.text(path))

    def csv(self, path: str) -> list[dict[str, str]]:
        """Read a table with a header, as one dict of strings for each row that is not blank."""
        import csv
        import io

        text = self.text(path)
        first_line = text.lstrip().partition("\n")[0]
        rows = csv.reader(io.StringIO(text), delimiter=max(",;\t", key=first_line.count))
        header, *body = (row for row in rows if "".join(row).strip())
        return [dict(zip(map(str.strip, header), row, strict=False)) for row in body]


class Timed:
    """One call of a code artifact."""

    def __init__(self, value: Any, cpu_seconds: float, wall_seconds: float) -> None:
        self.value = value
        # What the artifact's cell used, by the sandbox's count. Passing the values is included.
        self.cpu_seconds = cpu_seconds
        self.wall_seconds = wall_seconds


class Code:
    """A code artifact. Calling it calls its function, which runs in another cell."""

    def __init__(self, source: str, function: Any, cpu_clock: Any) -> None:
        self.source = source
        self._function = function
        self._cpu_clock = cpu_clock

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    def timed(self, *args: Any, **kwargs: Any) -> Timed:
        """Call the function and time it, with clocks that it can't reach."""
        from time import perf_counter

        cpu, wall = self._cpu_clock(), perf_counter()
        value = self._function(*args, **kwargs)
        wall = perf_counter() - wall
        return Timed(value, self._cpu_clock() - cpu, wall)
