"""Signs that a test reaches past the code's interface, into what two cells don't share."""

from __future__ import annotations

import os
from collections.abc import Collection
from types import FunctionType, MethodType

from .code import names_in

_PATCHES = "the test patches what the code may use"
_FILES = "the test may share files with the code"
_PROCESS = "the test changes or reads the state of its own process"
_THREADS = "the test runs the code concurrently"

_ALWAYS = {
    "monkeypatch": _PATCHES,
    "mocker": _PATCHES,
    "tmp_path": _FILES,
    "tmpdir": _FILES,
    "tmp_path_factory": _FILES,
    "tmpdir_factory": _FILES,
    "__closure__": _PROCESS,
    "__signature__": _PROCESS,
    "caplog": _PROCESS,
    "assertLogs": _PROCESS,
    "assertNoLogs": _PROCESS,
}
# A word counts only in tests that import a module that has it.
_WORDS = (
    (("unittest", "mock"), ("patch", "patchings"), _PATCHES),
    (("freezegun",), ("freeze_time",), _PATCHES),
    (("tempfile",), ("tempfile", "NamedTemporaryFile", "TemporaryDirectory", "mkdtemp", "mkstemp"), _FILES),
    (("os", "pathlib"), ("exists", "isfile", "is_file", "isdir", "is_dir", "listdir", "chdir"), _FILES),
    (("subprocess", "runpy"), ("subprocess", "check_output", "Popen", "runpy"), _FILES),
    (("os",), ("environ", "putenv"), _PROCESS),
    (("sys",), ("stdin", "argv", "getrefcount"), _PROCESS),
    (("importlib", "gc", "weakref"), ("reload", "gc", "weakref"), _PROCESS),
    (("logging",), ("addHandler",), _PROCESS),
    (("inspect",), ("getsource", "getsourcelines", "getsourcefile", "getfile"), _FILES),
    (("dis",), ("dis", "get_instructions", "Bytecode"), _PROCESS),
    (("types",), ("FunctionType", "MethodType"), _PROCESS),
    (("threading", "concurrent"), ("Thread", "ThreadPoolExecutor"), _THREADS),
    (("asyncio",), ("gather", "create_task", "wait_for", "TaskGroup"), _THREADS),
)


def find(words: Collection[str], imports: Collection[str]) -> str:
    """Say why a test that mentions these words seems to need the code in its own cell, if it does."""
    for word, reason in _ALWAYS.items():
        if word in words:
            return reason
    for modules, telling, reason in _WORDS:
        if any(module in imports for module in modules) and any(word in words for word in telling):
            return reason
    return ""


def in_functions(
    functions: Collection[object], imports: Collection[str], fixtures: Collection[str] = ()
) -> str:
    """Look in these functions, and in the helpers of the tests' own that they name."""
    words, seen, folder = set(fixtures), set(), os.getcwd()
    pending = list(functions)
    while pending:
        found = pending.pop()
        function = found.__func__ if type(found) is MethodType else found
        if type(function) is not FunctionType or function in seen:
            continue
        seen.add(function)
        names = names_in(function.__code__)
        words |= names | {"patchings"} & vars(function).keys()
        pending.append(vars(function).get("__wrapped__"))
        if os.path.abspath(function.__code__.co_filename).startswith(folder):
            pending += (_own(function.__globals__.get(name), folder) for name in names)
    return find(words, imports)


def _own(value: object, folder: str) -> object:
    """Return a function of the tests' files, from under any decorators, or else None."""
    while type(value) is FunctionType:
        if os.path.abspath(value.__code__.co_filename).startswith(folder):
            return value
        value = vars(value).get("__wrapped__")
    return None
