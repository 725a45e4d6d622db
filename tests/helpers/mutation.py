"""Make every version of a function that differs from it by one small change."""

import ast
import copy

OPERATOR_SWAPS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Sub,
    ast.Mod: ast.FloorDiv,
    ast.Pow: ast.Mult,
    ast.BitAnd: ast.BitOr,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Lt: ast.Gt,
    ast.LtE: ast.Lt,
    ast.NotIn: ast.In,
}
NAME_SWAPS = {
    "min": "max",
    "argmin": "argmax",
    "mean": "median",
    "sum": "max",
    "var": "std",
    "std": "var",
    "sqrt": "abs",
    "cov": "corrcoef",
}


def list_mutants(source):
    """Yield each mutant's description, "before -> after", and its source."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        for replacement in _list_replacements(node):
            # The memo makes deepcopy put the replacement where the node was.
            mutant = copy.deepcopy(tree, {id(node): replacement})
            context = _find_context(tree, node)
            mutated_context = copy.deepcopy(context, {id(node): replacement})
            yield f"{ast.unparse(context)} -> {ast.unparse(mutated_context)}", ast.unparse(mutant)


def _find_context(tree, node):
    """A constant or a name is described with the expression around it."""
    if not isinstance(node, ast.Constant | ast.Name):
        return node
    return next(parent for parent in ast.walk(tree) if node in ast.iter_child_nodes(parent))


def _list_replacements(node):
    match node:
        case ast.BinOp(op=operator) if type(operator) in OPERATOR_SWAPS:
            yield copy.replace(node, op=OPERATOR_SWAPS[type(operator)]())
        case ast.Compare(ops=operators):
            for index, operator in enumerate(operators):
                if swap := OPERATOR_SWAPS.get(type(operator)):
                    swapped = [*operators[:index], swap(), *operators[index + 1 :]]
                    yield copy.replace(node, ops=swapped)
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield ast.Constant(value + 1)
        case ast.Constant(value=1e-12):
            yield from (ast.Constant(1e-8), ast.Constant(1e-30))
        case ast.Constant(value=float(value)):
            yield ast.Constant(value + 2.5)
        case ast.Attribute(attr=name) if name in NAME_SWAPS:
            yield copy.replace(node, attr=NAME_SWAPS[name])
        case ast.Name(id=name) if name in NAME_SWAPS:
            yield copy.replace(node, id=NAME_SWAPS[name])
        case ast.Call(func=ast.Attribute(attr="permutation"), args=[argument]):
            text = ast.unparse(argument)
            rows = f"(np.arange({text}) if np.ndim({text}) == 0 else {text})"
            for template in ("{}", "np.roll({}, rng.integers(1000))"):
                yield ast.parse(template.format(rows), mode="eval").body
        case ast.Call(keywords=keywords):
            for keyword in keywords:
                yield copy.replace(node, keywords=[k for k in keywords if k is not keyword])
