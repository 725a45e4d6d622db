"""Find the names of a notebook whose values come from vrsel, without running it.

A check sees only the calls that a function makes while it is tested. This also finds a value that
was computed with vrsel beforehand, through any chain of variables and helper functions.
"""

import ast
import builtins
import re
import symtable
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..release.assignment import parse_statements

MODULE_PATTERN = re.compile(r"vrsel(\.\w+)*")


@dataclass(frozen=True)
class Binding:
    uses_vrsel: bool = False  # at the time of the binding
    deferred_names: frozenset[str] = frozenset()  # the global names that a function reads later
    is_import: bool = False
    modifies_arguments: bool = False


class Dependencies:
    """The global names as they stand after the cells that were added, in their order."""

    def __init__(self) -> None:
        self.bindings: dict[str, Binding] = {}

    def add_cell(self, source: str) -> None:
        for statement in parse_statements(source):
            if not isinstance(statement, ast.Delete):  # a function may still hold the value
                self._add_statement(statement)

    def uses_vrsel(self, names: Iterable[str]) -> bool:
        """Whether any of ``names``, or a global name that it reads, comes from vrsel."""
        pending_names, visited_names = set(names), set(dir(builtins)) - self.bindings.keys()
        while pending_names := pending_names - visited_names:
            name = pending_names.pop()
            visited_names.add(name)
            binding = self.bindings.get(name) or self.bindings.get("*", Binding())
            if binding.uses_vrsel:
                return True
            pending_names |= binding.deferred_names
        return False

    def _add_statement(self, statement: ast.stmt) -> None:
        try:
            table = symtable.symtable(ast.unparse(statement), "cell", "exec")
        except SyntaxError, ValueError, RecursionError:
            return
        symbols = table.get_symbols()
        read_names = {symbol.get_name() for symbol in symbols if symbol.is_referenced()}
        deferred_names = frozenset(_list_nested_globals(table))
        uses_vrsel = _names_vrsel(statement) or self.uses_vrsel(read_names)
        if uses_vrsel or self.uses_vrsel(deferred_names):
            modified_names = {*_list_modified_names(statement), *self._list_outputs(statement)}
            for name in modified_names & (read_names | deferred_names):
                if not self.bindings.get(name, Binding()).is_import:
                    self.bindings[name] = Binding(uses_vrsel=True)
        parameters = {node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)}
        modifies_arguments = not parameters.isdisjoint(_list_modified_names(statement))
        binding = Binding(uses_vrsel, deferred_names, modifies_arguments=modifies_arguments)
        self.bindings |= {symbol.get_name(): binding for symbol in symbols if symbol.is_assigned()}
        imported_names = {symbol.get_name() for symbol in symbols if symbol.is_imported()} | {"*"}
        for name, module in _list_imports(statement):
            if name in imported_names:
                self.bindings[name] = Binding(_is_vrsel(module), is_import=True)

    def _list_outputs(self, statement: ast.stmt) -> Iterator[str]:
        """Yield the names that ``statement`` passes to a function that modifies its arguments."""
        match statement:
            case ast.Expr(value=ast.Call(func=ast.Name(id=name), args=arguments)):
                if self.bindings.get(name, Binding()).modifies_arguments:
                    yield from (node.id for node in arguments if isinstance(node, ast.Name))


def _is_vrsel(module: object) -> bool:
    return isinstance(module, str) and bool(MODULE_PATTERN.fullmatch(module))


def _names_vrsel(statement: ast.stmt) -> bool:
    """Whether ``statement`` imports vrsel, or has its name as a string, as for import_module."""
    constants = [node.value for node in ast.walk(statement) if isinstance(node, ast.Constant)]
    return any(map(_is_vrsel, [*constants, *(module for _, module in _list_imports(statement))]))


def _list_imports(statement: ast.stmt) -> Iterator[tuple[str, str]]:
    """Yield each imported name with its module."""
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            yield from ((a.asname or a.name.partition(".")[0], a.name) for a in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((a.asname or a.name, node.module or "") for a in node.names)


def _list_nested_globals(table: symtable.SymbolTable) -> Iterator[str]:
    for child in table.get_children():
        yield from (symbol.get_name() for symbol in child.get_symbols() if symbol.is_global())
        yield from _list_nested_globals(child)


def _list_modified_names(statement: ast.stmt) -> Iterator[str]:
    """Yield the ``x`` of ``x[key] = value``, ``x.append(value)``, ``global x`` and the like."""
    for node in ast.walk(statement):
        match node:
            case ast.Global(names=names):
                yield from names
            case (
                ast.Subscript(value=target, ctx=ast.Store())
                | ast.Attribute(value=target, ctx=ast.Store())
                | ast.AugAssign(target=target)
                | ast.Expr(value=ast.Call(func=ast.Attribute(value=target)))
            ):
                while isinstance(target, ast.Subscript | ast.Attribute):
                    target = target.value
                if isinstance(target, ast.Name):
                    yield target.id
