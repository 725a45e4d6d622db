"""Reduce code and text to sets of n-grams: runs of n consecutive tokens.

The tokens of code are its syntax nodes, so variable names, comments and layout make no difference.
The tokens of text are its words, without numbers.
"""

import ast
import re
from collections.abc import Collection, Iterator, Sequence

CODE_NGRAM_SIZE, TEXT_NGRAM_SIZE = 8, 4
IGNORED_FIELDS = {"annotation", "returns", "ctx"}
VARIABLE_PREFIX = "$"

NGrams = frozenset[tuple[str, ...]]


def compute_code_ngrams(functions: Sequence[ast.FunctionDef]) -> NGrams:
    """Return the n-grams of the bodies of ``functions``, which may call each other."""
    variables = {name for function in functions for name in _list_bound_names(function)}
    return frozenset(
        _number_variables(ngram)
        for function in functions
        for ngram in _list_ngrams(
            [token for node in function.body for token in _list_tokens(node, variables)],
            CODE_NGRAM_SIZE,
        )
    )


def compute_text_ngrams(markdown: str) -> NGrams:
    text = re.sub(r"data:image/\S+", "", markdown)
    return frozenset(_list_ngrams(re.findall(r"[^\W\d_]+", text.casefold()), TEXT_NGRAM_SIZE))


def _list_ngrams(tokens: list[str], size: int) -> list[tuple[str, ...]]:
    return [tuple(tokens[start : start + size]) for start in range(len(tokens) - size + 1)]


def _number_variables(ngram: tuple[str, ...]) -> tuple[str, ...]:
    """Replace each variable by the index of its first occurrence in ``ngram``."""
    return tuple(
        f"{VARIABLE_PREFIX}{ngram.index(token)}" if token.startswith(VARIABLE_PREFIX) else token
        for token in ngram
    )


def _list_bound_names(function: ast.FunctionDef) -> Iterator[str]:
    for node in ast.walk(function):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                yield name
            case ast.FunctionDef(name=name) | ast.alias(asname=str(name)):
                yield name


def _list_tokens(root: ast.AST, variables: Collection[str]) -> Iterator[str]:
    """Traverse depth first, without recursion: a student's expression may nest very deeply."""
    stack = [root]
    while stack:
        match node := stack.pop():
            case ast.Expr(value=ast.Constant()) | ast.Import() | ast.ImportFrom() | ast.Pass():
                continue
            case ast.Constant(value=str()) | ast.JoinedStr():
                yield "string"
                continue
            case ast.Constant(value=value):
                yield f"constant {hash(value)}"  # repr rejects a very large integer
            case ast.Name(id=name):
                yield VARIABLE_PREFIX + name if name in variables else name
            case ast.Attribute(attr=name) | ast.keyword(arg=str(name)):
                yield name
            case _:
                yield type(node).__name__
        ignored = [getattr(node, field, None) for field in IGNORED_FIELDS]
        stack += reversed([child for child in ast.iter_child_nodes(node) if child not in ignored])
