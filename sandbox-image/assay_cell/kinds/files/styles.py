"""Tells the style of each test file, and plans how to run it."""

from __future__ import annotations

import ast
import posixpath

from ...runners.context import Part, Planning
from ...runners.planning.plainness import is_plain
from ...runners.planning.rewrite import Units, callee, is_main_guard, statements, watch_asserts
from ...runners.planning.source import DEFINITIONS, FUNCTIONS, BrokenSuite, Source, Usage, decode
from ...runners.planning.vacuity import reasons

_PROSE = (".txt", ".rst", ".md", ".doctest")
SUPPORT = ("conftest.py", "__init__.py", "setup.py")
_FIXTURES = ("setup_module", "setup_function", "teardown_module", "teardown_function", "setUpModule", "setup")


def _is_named_test(path: str) -> bool:
    stem = posixpath.splitext(posixpath.basename(path))[0]
    return stem.startswith(("test", "doctest")) or stem.endswith(("_test", "_tests"))


class Files:
    """Plans a set of test files."""

    def __init__(self, style: str, planning: Planning) -> None:
        contents, usage = planning.contents, planning.usage
        self._planning = planning
        self._style = style
        self._usage = usage
        self.parts: list[Part] = []
        paths = [path for path in contents if posixpath.basename(path) not in SUPPORT]
        runnable = [path for path in paths if path.endswith((".py", *_PROSE))]
        named = [path for path in runnable if _is_named_test(path)]
        if len(paths) == 1:
            chosen = paths
        elif any(path.endswith(".py") for path in named):
            chosen = named
        else:
            chosen = runnable
        # A fixture, a helper or a data file may be shared with the code.
        planning.is_plain &= len(chosen) == len(contents)
        self._has_support = any(posixpath.basename(path) in SUPPORT[:2] for path in contents)
        # Each path, with the text to run in its place if there is one.
        self._for_pytest: dict[str, str | None] = {}
        for path, data in contents.items():
            if path not in chosen and path.endswith(".py"):
                self._note_helper(path, data)
        # A helper may hand pytest's `skip` or `raises` to a file that never names pytest.
        self._has_support |= "pytest" in usage.packages
        for path, data in contents.items():
            if path in chosen:
                self._plan(path, data)
        if self._for_pytest:
            self.parts.append({"kind": "pytest", "paths": self._for_pytest, "count": 0})

    def _note_helper(self, path: str, data: bytes) -> None:
        try:
            self._usage.add(Source(path, decode(path, data)).tree)
        except BrokenSuite:
            # Any other file may be data that is broken on purpose.
            if posixpath.basename(path) in SUPPORT[:2]:
                raise

    def _plan(self, path: str, data: bytes) -> None:
        if path.endswith(_PROSE) and b">>>" not in data.replace(b"\0", b"") and b"assert" not in data:
            return
        text = decode(path, data)
        has_examples = any(line.lstrip().startswith(">>>") for line in text.splitlines())
        try:
            source = Source(path, text)
        except BrokenSuite:
            is_prose = not path.endswith(".py") or text.lstrip().startswith(">>>") or self._style == "DOCTEST"
            if is_prose and has_examples:
                self._add_doctest(path, None, [(0, text)])
            elif not path.endswith(_PROSE):
                raise
            return
        usage = Usage(source.tree)
        self._usage.merge(usage)
        style = self._style_of(source, usage)
        self._planning.is_plain &= is_plain(source.tree)
        found = list(reasons(source.tree, self._planning.plan["entry"]))
        # Tests may be made or imported, where they can't be seen here.
        self._planning.vacuity += found or ([""] if style != "script" else [])
        asserts = [node for node in source.tree.body if isinstance(node, ast.Assert)]
        if style != "script" and asserts:
            # A runner would take the failure of one for a module that doesn't load.
            whole = Source(path, text)
            whole.tree.body = [n for n in whole.tree.body if not is_main_guard(n) and not _runs_unittest(n)]
            self._add_script(whole, usage, has_runner=True)
        if style == "pytest":
            source.compile()
            # Python would not read a file that is indented, or is in UTF-16.
            is_changed = asserts or source.is_dedented or b"\0" in data
            self._for_pytest[path] = source.without(asserts) if is_changed else None
        elif style == "unittest":
            body = [node for node in source.tree.body if not _runs_unittest(node) and node not in asserts]
            part = {"kind": "unittest", "path": path, "module": _module(path), "count": 0}
            self.parts.append({**part, "code": source.compile_tests(body)})
        elif (self._style == "DOCTEST" or not self._add_script(source, usage)) and has_examples:
            self._add_docstrings(Source(path, text))

    def _style_of(self, source: Source, usage: Usage) -> str:
        if self._style in ("ASSERTS", "CHECK", "DOCTEST"):
            return "script"
        nodes = statements(source.tree.body, enter_definitions=False)
        functions = [n for n in nodes if isinstance(n, FUNCTIONS) and n.name.startswith("test")]
        classes = [n for n in nodes if isinstance(n, ast.ClassDef) and _holds_tests(n)]
        if not functions and not classes:
            # Tests may also be imported, or made by a call.
            is_made = any(
                name.startswith(("test_", "Test")) for name in usage.bound - usage.loaded - usage.defined
            )
            return "pytest" if is_made and self._has_support else "script"
        if "pytest" in usage.packages or self._has_support or "pytest" in usage.loaded:
            return "pytest"
        if classes:
            is_unittest = "unittest" in usage.packages and all(
                node.bases for node in classes if _is_named(node)
            )
            return "unittest" if is_unittest and not functions else "pytest"
        if any(node.name in usage.loaded for node in functions if node.args.args):
            # The script calls them itself.
            return "script"
        if "SkipTest" in usage.words:
            return "pytest"
        is_plain = all(_is_bare(node) and node in source.tree.body for node in functions)
        return "script" if is_plain and usage.bound.isdisjoint(_FIXTURES) else "pytest"

    def _add_script(self, source: Source, usage: Usage, has_runner: bool = False) -> bool:
        body, path = source.tree.body, source.path
        definitions = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
        check = definitions.get("check")
        calls_check = bool(check and len(check.args.args) == 1 and "check" not in usage.loaded)
        if self._style == "CHECK" and not check:
            raise BrokenSuite(f"{source.path}, line 1: there is no function check(candidate)")
        functions = [] if has_runner else _uncalled_tests(body, definitions)
        units = Units(source, watch_asserts(source))
        # Where test functions are run one by one, a main guard that also runs them stays shut.
        units.wrap(guarded := [n for n in body if not (functions and is_main_guard(n))], is_top=True)
        if calls_check:
            units.wrap_function("check")
        if not units.found and not functions:
            return False
        self.parts.append(
            {
                "kind": "script",
                "path": source.path,
                "module": _module(source.path) if functions else "__main__",
                "code": source.compile_tests(guarded),
                "units": units.found,
                "places": units.places + [(f"{path}::{n}", path, definitions[n].lineno) for n in functions],
                "functions": functions,
                "calls_check": calls_check,
                "count": len(units.found) + len(functions),
            }
        )
        return True

    def _add_docstrings(self, source: Source) -> None:
        texts = []
        kept = []
        for node in [source.tree, *source.tree.body]:
            owners = [node] if node is source.tree else statements([node])  # type: ignore[list-item]
            found = [text for owner in owners for text in _examples(owner)]
            texts += found
            # A definition with examples is what they test, so it must be the code's.
            if node is not source.tree and not found and not is_main_guard(node):  # type: ignore[arg-type]
                kept.append(node)
        self._add_doctest(source.path, source.compile(kept), texts)  # type: ignore[arg-type]

    def _add_doctest(self, path: str, code: object, texts: list[tuple[int, str]]) -> None:
        import doctest

        places = []
        for line, text in texts:
            try:
                examples = doctest.DocTestParser().get_examples(text, path)
            except ValueError as error:
                raise BrokenSuite(f"{path}, line {line + 1}: {error}") from error
            for example in examples:
                number = line + example.lineno + 1
                places.append((f"{path}:{number}", path, number))
                try:
                    tree = Source(path, example.source).tree
                except BrokenSuite as error:
                    if example.exc_msg or example.options.get(doctest.SKIP):
                        continue
                    reason = str(error).partition(": ")[2]
                    raise BrokenSuite(f"{path}, line {number}: {reason}") from error
                self._usage.add(tree)
                self._planning.is_plain &= is_plain(tree)
                self._planning.vacuity.append("")
        part = {"kind": "doctest", "path": path, "code": code, "texts": texts}
        self.parts.append({**part, "places": places, "count": len(places)})


def _uncalled_tests(body: list[ast.stmt], definitions: dict[str, ast.FunctionDef]) -> list[str]:
    """List the test functions that the script does not run itself, even if another test calls them."""
    tests = [
        name
        for name, node in definitions.items()
        if name.startswith("test") and _is_bare(node, len(node.args.defaults))
    ]
    if not tests:
        return []

    def reach(names: set[str]) -> set[str]:
        """Find what the helpers among these names go on to name."""
        helpers = [name for name in names if name in definitions and name not in tests]
        found: set[str] = set()
        for helper in helpers:
            more = Usage(definitions[helper]).loaded - found
            found |= more
            helpers += (name for name in more if name in definitions and name not in tests)
        return found

    run = Usage(*(n for n in body if not is_main_guard(n) and not isinstance(n, ast.FunctionDef))).loaded
    left = [name for name in tests if name not in run | reach(run | {"check"})]
    # A `main()` that runs them all may also set things up for them.
    return [] if set(left) <= reach(Usage(*filter(is_main_guard, body)).loaded) else left


def _examples(node: ast.AST) -> list[tuple[int, str]]:
    if isinstance(node, (ast.Module, *DEFINITIONS)) and ">>>" in (
        text := ast.get_docstring(node, False) or ""
    ):
        return [(node.body[0].lineno - 1, text)]
    return []


def _module(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _is_bare(node: ast.FunctionDef | ast.AsyncFunctionDef, optional: int = 0) -> bool:
    """Whether pytest would do nothing for a test function but call it."""
    has_parameters = len(node.args.args) > optional or node.args.kwonlyargs or node.args.posonlyargs
    if has_parameters or node.decorator_list or isinstance(node, ast.AsyncFunctionDef):
        return False
    return not any(isinstance(getattr(s, "value", None), ast.Yield) for s in statements(node.body, False))


def _is_named(node: ast.ClassDef) -> bool:
    return node.name.startswith("Test")


def _holds_tests(node: ast.ClassDef) -> bool:
    has_tests = any(isinstance(member, FUNCTIONS) and member.name.startswith("test") for member in node.body)
    is_case = any("TestCase" in ast.dump(base) for base in node.bases)
    # A class may inherit all of its tests.
    return is_case or has_tests + _is_named(node) + bool(node.bases) >= 2


def _runs_unittest(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and callee(node.value) == "main"
