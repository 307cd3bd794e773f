"""Signs that a test reaches past the code's interface, into what two cells don't share."""

from __future__ import annotations

from collections.abc import Collection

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
    "__code__": _PROCESS,
    "__closure__": _PROCESS,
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
    (("inspect",), ("getsource", "isfunction", "iscoroutinefunction", "isgeneratorfunction"), _PROCESS),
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
    words = set(fixtures)
    for function in functions:
        while code := getattr(function, "__code__", None):
            words |= names_in(code) | {"patchings"} & getattr(function, "__dict__", {}).keys()
            function = getattr(function, "__wrapped__", None)
    return find(words, imports)
