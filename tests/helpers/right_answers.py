"""Read the right answers of tests/fixtures/course/answers, whose README says who wrote them."""

import re
from pathlib import Path

ANSWER_DIRECTORY = Path(__file__).parents[1] / "fixtures" / "course" / "answers"


def read_answers(number, kind):
    """Return each set's answer to assignment ``number``. ``kind`` is "code" or "essay"."""
    pattern = re.compile(rf"^=== {number} {kind}\n(.*?)(?=^===|\Z)", re.M | re.S)
    paths = sorted(ANSWER_DIRECTORY.glob("*.txt"))
    matches = {path.stem: pattern.search(path.read_text("utf-8")) for path in paths}
    return {name: match[1] for name, match in matches.items() if match}
