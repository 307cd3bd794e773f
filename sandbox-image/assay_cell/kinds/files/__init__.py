"""Tests as people write them: scripts, doctest, unittest and pytest."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from ...runners.context import Part, Planning, Session
from ...runners.planning.source import decode
from . import script
from .styles import SUPPORT, Files

if TYPE_CHECKING:
    from ...contract import Table, TestFiles


def plan(files: TestFiles, planning: Planning) -> list[Part]:
    planning.plan["follows_code"] = files.get("follow_code", False)
    return Files(files.get("style", "").removeprefix("TEST_STYLE_"), planning).parts


def tabulate(files: TestFiles, planning: Planning) -> Table | None:
    """Make a table of a suite that is one script, all of whose tests are data."""
    style = files.get("style", "").removeprefix("TEST_STYLE_")
    match list(planning.contents.items()):
        case [(path, data)] if planning.tabulator and style not in ("DOCTEST", "UNITTEST", "PYTEST"):
            if path.endswith(".py") and not path.endswith(SUPPORT):
                return planning.tabulator.script(path, decode(path, data), style)
    return None


def run(part: Part, session: Session) -> None:
    # The other runners are slow to import.
    runner = script if part["kind"] == "script" else import_module(f".{part['kind']}s", __name__)
    runner.run(part, session)
