"""Plans a whole suite, given as the JSON form of its protobuf message."""

from __future__ import annotations

import ast
import builtins
import posixpath
import sys
from typing import Any

from .. import signs
from .files import Files
from .rewrite import watch_asserts
from .source import DEFINITIONS, BrokenSuite, Source, Usage

Plan = dict[str, Any]


def plan_suite(suite: dict[str, Any], contents: dict[str, bytes]) -> Plan:
    """Raises `BrokenSuite`. No test is run, but a reference and its inputs are."""
    entry, usage = suite.get("entry_point", ""), Usage()
    plan: Plan = {"entry": entry, "is_program": "stdio" in suite, "has_files": "files" in suite}
    plan.update(_plan_setup(suite.get("setup", ""), entry, usage))
    if "files" in suite:
        style = suite["files"].get("style", "").removeprefix("TEST_STYLE_")
        parts = Files(contents, style, usage).parts
    elif "statements" in suite:
        parts = [_plan_statements(suite["statements"], usage)]
    elif "calls" in suite:
        parts = [_plan_calls(suite["calls"], plan)]
    else:
        parts = [_plan_stdio(suite["stdio"])]
    return {**plan, **_plan_names(usage, contents, parts), "parts": parts}


def _plan_setup(text: str, entry: str, usage: Usage) -> Plan:
    try:
        source = Source("setup.py", text)
    except BrokenSuite as error:
        # A starter may end with a signature and no body.
        try:
            source = Source("setup.py", text.rstrip() + " pass\n")
        except BrokenSuite:
            raise error from None
    body = [node for node in source.tree.body if not (isinstance(node, DEFINITIONS) and node.name == entry)]
    own = Usage(*body)
    for node in body:
        usage.add(node)
    # The classes are defined first, so that the code knows of them before any value crosses.
    last = max((i for i, node in enumerate(body) if isinstance(node, ast.ClassDef)), default=-1)
    futures = [node for node in body if isinstance(node, ast.ImportFrom) and node.module == "__future__"]
    rest = [node for node in body[last + 1 :] if node not in futures]
    return {
        "classes": source.compile(body[: last + 1]) if last >= 0 else None,
        "twins": [node.name for node in body if isinstance(node, ast.ClassDef)],
        "setup": source.compile(futures + rest) if body else None,
        "setup_uses_code": bool(own.free),
    }


def _plan_statements(statements: dict[str, Any], usage: Usage) -> Plan:
    tests: list[tuple[object, str, str, str]] = []
    for number, text in enumerate(statements.get("tests", ()), 1):
        try:
            source = Source(f"test {number}", text)
            own = Usage(source.tree)
            relations = watch_asserts(source)
            body = source.tree.body
            if not body:
                raise BrokenSuite(f"test {number}, line 1: it is empty")
            # A pasted test function is meant to be run.
            names = [n.name for n in body if isinstance(n, ast.FunctionDef) and n.name.startswith("test")]
            body += [ast.parse(f"{name}()").body[0] for name in names if name not in own.loaded]
            relation = relations.get(id(body[-1]), "")
            tests.append((source.compile(), text.strip(), relation, signs.find(own.words, own.packages)))
            usage.merge(own)
        except BrokenSuite as error:
            tests.append((str(error), text.strip(), "", ""))
    part = {"kind": "statements", "tests": tests, "count": len(tests)}
    return {**part, "seconds": statements.get("seconds_each", 0)}


def _plan_calls(calls: dict[str, Any], plan: Plan) -> Plan:
    from .expected import plan_calls

    if not plan["entry"]:
        raise BrokenSuite("a suite of calls needs an entry point")
    namespace: dict[str, Any] = {"__name__": "__main__"}
    try:
        for code in filter(None, (plan["classes"], plan["setup"])):
            exec(code, namespace)
    except Exception as error:
        raise BrokenSuite(f"the set-up code failed: {type(error).__name__}: {error}") from error
    return plan_calls(calls, plan["entry"], namespace)


def _plan_stdio(stdio: dict[str, Any]) -> Plan:
    checker = stdio.get("checker", "")
    if checker and "check" not in Usage(Source("checker.py", checker).tree).bound:
        raise BrokenSuite("checker.py, line 1: there is no function check(stdin, expected, actual)")
    cases = [(case.get("stdin", ""), case.get("stdout", "")) for case in stdio.get("cases", ())]
    return {
        "kind": "stdio",
        "cases": cases,
        "by_lines": stdio.get("comparison") == "COMPARISON_LINES",
        "tolerance": stdio.get("tolerance", 0),
        "checker": checker,
        "count": len(cases),
    }


def _plan_names(usage: Usage, contents: dict[str, bytes], parts: list[Plan]) -> Plan:
    """Gather what binding names and imports at run time depends on."""
    modules = [path for path in contents if path.endswith(".py")]
    packages = {posixpath.dirname(path) for path in modules if posixpath.basename(path) == "__init__.py"}
    loose = [path for path in modules if posixpath.dirname(path) not in packages]
    # A test file is no helper, even if it bears the name of the module that it tests.
    own = {part.get("path") for part in parts}
    local = {posixpath.basename(path).removesuffix(".py") for path in loose if path not in own}
    local |= {path.partition("/")[0] for path in packages if path.partition("/")[0] in packages}
    is_alone = len(contents) <= 1 and all(part["kind"] != "pytest" for part in parts)

    def foreign(names: set[str]) -> set[str]:
        return {name.partition(".")[0] for name in names} - sys.stdlib_module_names - {"pytest"}

    called_builtins = (usage.called - usage.bound) & vars(builtins).keys()
    return {
        "imports": sorted(usage.packages),
        "import_paths": sorted(
            {".".join(n.split(".")[: i + 1]) for n in usage.imports for i in range(n.count(".") + 1)}
        ),
        "needs_importer": bool(foreign(usage.imports)) or not is_alone or "importlib" in usage.packages,
        "local": sorted(local),
        "folders": [] if is_alone else sorted({".", *(posixpath.dirname(path) or "." for path in loose)}),
        "defined": sorted(usage.defined & usage.loaded),
        "words": sorted(usage.loaded),
        "called": sorted(usage.called),
        "dotted": sorted(usage.dotted),
        "builtins": sorted(called_builtins),
        "only_builtins": not usage.free and not foreign(usage.named_imports) and "check" not in usage.bound,
    }
