"""Plans a whole suite, given as the JSON form of its protobuf message."""

from __future__ import annotations

import ast
import builtins
import posixpath
import sys
from typing import TYPE_CHECKING

from ...kinds import KINDS, files
from ..context import Plan, Planning
from .plainness import is_plain
from .source import DEFINITIONS, BrokenSuite, Source, Usage
from .table import Tabulator, is_inert

if TYPE_CHECKING:
    from ...contract import Suite


def plan_suite(suite: Suite, contents: dict[str, bytes], compiles: bool = True) -> Plan:
    """Raises `BrokenSuite`. No test is run, but a reference and its inputs are.

    Unless it `compiles`, the plan of a file that is all data holds only its `table`.
    """
    entry, usage = suite.get("entry_point", ""), Usage()
    kind = next(name for name in KINDS if name in suite)
    plan: Plan = {"kind": kind, "entry": entry, "flaw": ""}
    planning = Planning(plan, contents, usage)
    plan.update(_plan_setup(suite.get("setup", ""), entry, planning))
    if kind == "files" and not compiles and (table := files.tabulate(suite["files"], planning)):
        return {"table": table}
    parts = KINDS[kind].plan(suite.get(kind), planning)
    plan.update(is_plain=planning.is_plain, vacuity=sorted(set(planning.vacuity)), table=planning.table)
    return {**plan, **_plan_names(usage, contents, parts), "parts": parts}


def _plan_setup(text: str, entry: str, planning: Planning) -> Plan:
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
    planning.usage.merge(own)
    planning.is_plain = is_plain(ast.Module(body, []))
    if planning.is_plain and all(map(is_inert, body)):
        # What is bound inside a function is not the tests' to see.
        names = (Usage(node).bound if not isinstance(node, DEFINITIONS) else {node.name} for node in body)
        planning.tabulator = Tabulator(entry, set().union(*names))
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


def _plan_names(usage: Usage, contents: dict[str, bytes], parts: list[Plan]) -> Plan:
    """Gather what binding names and imports at run time depends on."""
    modules = [path for path in contents if path.endswith(".py")]
    packages = {posixpath.dirname(path) for path in modules if posixpath.basename(path) == "__init__.py"}
    loose = [path for path in modules if posixpath.dirname(path) not in packages]
    # A test file is no helper, even if it bears the name of the module that it tests.
    own = {part.get("path") for part in parts}
    local = {posixpath.basename(path).removesuffix(".py") for path in loose if path not in own}
    local |= {path.partition("/")[0] for path in packages if path.partition("/")[0] in packages}
    is_alone = len(contents) <= 1 and all(part.get("kind") != "pytest" for part in parts)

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
        "attributes": sorted(usage.attributes),
        "patched": sorted(usage.patched),
        "bare": bool(usage.free),
        "paths": sorted(contents),
        "called": sorted(usage.called),
        "dotted": sorted(usage.dotted),
        "builtins": sorted(called_builtins),
        "only_builtins": not usage.free and not foreign(usage.named_imports) and "check" not in usage.bound,
    }
