"""Tests as people write them: scripts, doctest, unittest and pytest."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from ...runners.context import Part, Planning, Session
from . import script
from .styles import Files

if TYPE_CHECKING:
    from ...contract import TestFiles


def plan(files: TestFiles, planning: Planning) -> list[Part]:
    planning.plan["follows_code"] = files.get("follow_code", False)
    return Files(files.get("style", "").removeprefix("TEST_STYLE_"), planning).parts


def run(part: Part, session: Session) -> None:
    # The other runners are slow to import.
    runner = script if part["kind"] == "script" else import_module(f".{part['kind']}s", __name__)
    runner.run(part, session)
