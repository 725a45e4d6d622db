"""Compare the names of vrsel that some code uses with the names on the API page."""

import ast
import re

DIRECTIVE = re.compile(r"^\.\. (currentmodule|auto\w+|py:\w+):: ([\w.]+)", re.M)


def find_documented_names(api_page):
    """Return the full name of each object in `api_page`, and of the modules that contain it."""
    names, module = set(), "vrsel"
    for directive, name in DIRECTIVE.findall(api_page):
        if directive == "currentmodule":
            module = name
            continue
        parts = (name if name.startswith("vrsel.") else f"{module}.{name}").split(".")
        names.update(".".join(parts[:end]) for end in range(1, len(parts) + 1))
    return names


def find_undocumented_names(code, documented_names):
    """Return the imports from vrsel in `code`, and its modules' attributes, that are not listed."""
    nodes = list(ast.walk(ast.parse(code)))
    imported = {}
    for node in nodes:
        if isinstance(node, ast.Import):
            imported |= {alias.asname or alias.name: alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported |= {
                alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names
            }
    modules = {name.rpartition(".")[0] for name in documented_names}
    used_names = set(imported.values())
    for node in nodes:
        if isinstance(node, ast.Attribute):
            first, dot, rest = ast.unparse(node.value).partition(".")
            parent = imported.get(first, "?") + dot + rest
            if parent in modules:
                used_names.add(f"{parent}.{node.attr}")
    return {name for name in used_names if name.partition(".")[0] == "vrsel"} - documented_names
