"""Find work that matches the model answer or another student's. A match never changes a mark."""

import ast
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from nbgrader.utils import is_solution

from ..collect.submissions import Submission
from ..execute.autograde import AutogradeResult
from ..execute.student_sample import STUDENT_ID, find_student_id
from ..notebook import Notebook
from ..release.assignment import Assignment, list_bound_names, parse_statements
from .ngrams import NGrams, compute_code_ngrams, compute_text_ngrams

SIMILAR = "similar"
MODEL_AUTHOR = "the model answer"
# A function or a text matches if it shares this fraction of the shorter one's n-grams.
MIN_CODE_OVERLAP, MIN_TEXT_OVERLAP = 0.75, 0.4
# Short right answers are alike by nature, so the matching parts must share this many n-grams.
MIN_CODE_NGRAM_COUNT, MIN_TEXT_NGRAM_COUNT = 60, 20

type Definitions = Mapping[str, list[tuple[ast.FunctionDef, str]]]  # each with its cell's source
type MatchingParts = dict[str, tuple[str, str]]  # by name: the own text, and the other's


@dataclass(frozen=True)
class Excerpt:
    """One function with its helpers, or one written answer."""

    text: str
    ngrams: NGrams


@dataclass(frozen=True)
class Work:
    """The parts of one author's notebook that are compared."""

    author: str
    functions: dict[str, Excerpt]
    essays: dict[str, Excerpt]
    student_id: str | None = None


@dataclass(frozen=True)
class Match:
    other_author: str
    parts: MatchingParts


def flag_similar_work(
    submissions: Sequence[Submission], results: Sequence[AutogradeResult]
) -> dict[str, list[Match]]:
    """Add the status "similar" to ``results``. Return the matches, by submission key."""
    matches: dict[str, list[Match]] = {}
    assignments = {s.assignment.name: s.assignment for s in submissions if s.assignment}
    for assignment in assignments.values():
        works = {
            s.key: extract_work(assignment, s.student, s.notebook, result.answers)
            for s, result in zip(submissions, results, strict=True)
            if s.assignment is assignment and s.notebook
        }
        matches |= find_matches(works, extract_model_work(assignment))
    for submission, result in zip(submissions, results, strict=True):
        if own_matches := matches.get(submission.key):
            listing = "; ".join(f"{m.other_author} in {', '.join(m.parts)}" for m in own_matches)
            result.problems.append((SIMILAR, f"Matches {listing}."))
    return matches


def find_matches(works: Mapping[str, Work], model: Work) -> dict[str, list[Match]]:
    """Compare each of ``works`` with ``model``, and then with the others."""
    matches: dict[str, list[Match]] = {key: [] for key in works}
    for key, work in works.items():
        if parts := _compare_works(work, model):
            matches[key].append(Match(model.author, parts))
    for first, second in combinations(works, 2):
        if parts := _compare_works(works[first], works[second]):
            swapped_parts = {name: (right, left) for name, (left, right) in parts.items()}
            matches[first].append(Match(works[second].author, parts))
            matches[second].append(Match(works[first].author, swapped_parts))
    return matches


def extract_work(
    assignment: Assignment, author: str, notebook: Notebook, essays: Mapping[str, str]
) -> Work:
    sources = [cell.source for cell in notebook.cells if cell.kind == "code"]
    return Work(
        author,
        _extract_functions(assignment, sources),
        _extract_essays(assignment, essays),
        find_student_id(notebook),
    )


def extract_model_work(assignment: Assignment) -> Work:
    cells = [cell for cell in assignment.source.cells if is_solution(cell)]
    sources = [cell.source for cell in cells if cell.cell_type == "code"]
    essays = {cell.id: cell.source for cell in cells if cell.cell_type != "code"}
    return Work(
        MODEL_AUTHOR, _extract_functions(assignment, sources), _extract_essays(assignment, essays)
    )


def _compare_works(first: Work, second: Work) -> MatchingParts:
    parts = _compare_excerpts(
        first.functions, second.functions, MIN_CODE_OVERLAP, MIN_CODE_NGRAM_COUNT
    )
    parts |= _compare_excerpts(first.essays, second.essays, MIN_TEXT_OVERLAP, MIN_TEXT_NGRAM_COUNT)
    if first.student_id and first.student_id == second.student_id:
        parts[STUDENT_ID] = first.student_id, first.student_id
    return parts


def _compare_excerpts(
    first: dict[str, Excerpt], second: dict[str, Excerpt], min_overlap: float, min_count: int
) -> MatchingParts:
    parts: MatchingParts = {}
    shared_ngrams: NGrams = frozenset()
    for name in filter(second.__contains__, first):
        left, right = first[name].ngrams, second[name].ngrams
        if (shared := left & right) and len(shared) >= min_overlap * min(len(left), len(right)):
            parts[name] = first[name].text, second[name].text
            shared_ngrams |= shared
    return parts if len(shared_ngrams) >= min_count else {}


def _extract_essays(assignment: Assignment, essays: Mapping[str, str]) -> dict[str, Excerpt]:
    """Leave out the words that were handed out, which an answer may quote."""
    supplied = compute_text_ngrams("\n".join(cell.source for cell in assignment.released.cells))
    return {id: Excerpt(text, compute_text_ngrams(text) - supplied) for id, text in essays.items()}


def _extract_functions(assignment: Assignment, sources: list[str]) -> dict[str, Excerpt]:
    """Extract each function that the assignment asks for, less the code that was handed out."""
    cells = [cell for cell in assignment.released.cells if cell.cell_type == "code"]
    supplied_definitions = _find_definitions([cell.source for cell in cells])
    definitions = _find_definitions(sources)
    required_names = [name for c in cells if is_solution(c) for name in list_bound_names(c.source)]
    excerpts = {}
    for name in required_names:
        functions = _collect_with_helpers(name, definitions, supplied_definitions)
        stubs = [node for node, _ in supplied_definitions.get(name, [])]
        ngrams = compute_code_ngrams(list(functions)) - compute_code_ngrams(stubs)
        excerpts[name] = Excerpt("\n\n".join(dict.fromkeys(functions.values())), ngrams)
    return excerpts


def _find_definitions(sources: list[str]) -> Definitions:
    definitions = defaultdict(list)
    for source in sources:
        for statement in parse_statements(source):
            if isinstance(statement, ast.FunctionDef):
                definitions[statement.name].append((statement, source))
    return definitions


def _collect_with_helpers(
    name: str, definitions: Definitions, supplied_definitions: Definitions
) -> dict[ast.FunctionDef, str]:
    """Return the definitions of ``name``, and of the author's own functions that they use."""
    functions, pending_names = {}, [name]
    while pending_names:
        for function, source in definitions.get(pending_names.pop(), []):
            if function not in functions:
                functions[function] = source
                used_names = [node.id for node in ast.walk(function) if isinstance(node, ast.Name)]
                pending_names += [used for used in used_names if used not in supplied_definitions]
    return functions
