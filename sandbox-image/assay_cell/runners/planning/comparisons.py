"""Rewrites tests so that each value which they compare passes a guard first."""

from __future__ import annotations

import ast

# The built-in names under which rewritten tests find the guards.
VET, VET_ASSERTION, OWN_WILDCARD = "__assay_vet__", "__assay_assertion__", "__assay_wildcard__"
_COMPARING = ("assert", "isclose", "allclose", "array_equal", "eq")


def _through(guard: str, node: ast.expr) -> ast.expr:
    if isinstance(node, ast.Constant | ast.Starred):
        return node
    return ast.copy_location(ast.Call(ast.copy_location(ast.Name(guard, ast.Load()), node), [node], []), node)


def guard_operators(tree: ast.AST) -> None:
    for node in [node for node in ast.walk(tree) if isinstance(node, ast.Compare)]:
        if not all(isinstance(operator, ast.Is | ast.IsNot) for operator in node.ops):
            node.left, *node.comparators = (_through(VET, side) for side in (node.left, *node.comparators))


class _Calls(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        if name.startswith(_COMPARING) and "Raises" not in name:
            node.args = [_through(VET, argument) for argument in node.args]
            for keyword in node.keywords:
                keyword.value = _through(VET, keyword.value)
        match node.func:
            case ast.Attribute(ast.Name("self"), method) if method.startswith("assert"):
                node.func = _through(VET_ASSERTION, node.func)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        return _through(OWN_WILDCARD, node) if node.attr == "ANY" and isinstance(node.ctx, ast.Load) else node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        names = [alias.asname or alias.name for alias in node.names if alias.name == "ANY"]
        rebinding = ast.parse("".join(f"{name} = {OWN_WILDCARD}({name})\n" for name in names))
        for inner in ast.walk(rebinding):
            ast.copy_location(inner, node)
        return [node, *rebinding.body]

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.MatchValue:
        return node


def guard_calls(tree: ast.AST) -> None:
    _Calls().visit(tree)
