"""Parse the names that Canvas and Moodle give to the files of an export."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from .roster import Roster

# Moodle's mod/assign/classes/downloader.php. The id is a participant's or a group's.
MOODLE_PATTERN = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_")
# Canvas's lib/content_zipper.rb. A name has no number between underscores, but can end in one.
CANVAS_NAME = r"(?P<name>[^_]*(?:_(?!(?:\d+|LATE|late)_)[^_]*)*"
CANVAS_FILE = r"_(?:(?P<file_id>\d{3,})_|(?:link|text)\.html$)"
CANVAS_PATTERNS = [
    re.compile(rf"{CANVAS_NAME}{name_end})_(?P<late>LATE_|late_)?(?P<id>\d+){CANVAS_FILE}")
    for name_end in ("", r"_\d+")
]
ANONYMOUS_PATTERN = re.compile(r"(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]{5})" + CANVAS_FILE)


@dataclass(frozen=True)
class Account:
    """A student or a group, as a file name identifies them."""

    platform: str
    name: str
    id: str
    file_id: str = ""  # Canvas only
    is_late: bool = False
    is_anonymous: bool = False

    @property
    def student(self) -> str:
        return f"{self.name} ({self.id})"

    def has_name(self, name: str) -> bool:
        """Compare with ``name``, ignoring the case and the symbols that the platforms remove."""
        return _normalize_name(self.name.replace("amp;", "")) == _normalize_name(name)


def _normalize_name(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", name).casefold())


def parse_accounts(filename: str) -> list[Account]:
    """List the accounts that ``filename`` can stand for.

    Canvas can give two: a_42_5000_2026_hw.ipynb is from user 42, "a", or from user 5000, "a_42".
    """
    if match := MOODLE_PATTERN.match(filename):
        return [Account("moodle", match["name"], match["id"])]
    if match := ANONYMOUS_PATTERN.match(filename):
        file_id = match["file_id"] or ""
        return [Account("canvas", "anon", match["id"], file_id, bool(match["late"]), True)]
    return [
        Account("canvas", match["name"], match["id"], match["file_id"] or "", bool(match["late"]))
        for pattern in CANVAS_PATTERNS
        if (match := pattern.match(filename))
    ]


def format_student(accounts: list[Account]) -> str:
    """Name the student of a file. If ``accounts`` is ambiguous, the name claims no id."""
    return accounts[0].student if len(accounts) == 1 else f"{accounts[-1].name}_{accounts[-1].id}"


def identify_students(
    filenames: Collection[str], known_students: Collection[str] = (), roster: Roster | None = None
) -> dict[str, str]:
    """Map each of ``filenames`` that a platform wrote to its student."""
    candidates = {name: accounts for name in filenames if (accounts := parse_accounts(name))}
    unambiguous = {name: accounts[0] for name, accounts in candidates.items() if len(accounts) == 1}
    known_students = {*known_students, *(account.student for account in unambiguous.values())}
    false_matches = _find_false_matches(unambiguous, len(filenames))
    students = {}
    for filename, accounts in candidates.items():
        enrolled = [a for a in accounts if roster and a.id in roster.participants]
        verified = [a for a in enrolled if roster and a.has_name(roster.participants[a.id].name)]
        known = [account for account in accounts if account.student in known_students]
        if verified or filename not in false_matches:
            students[filename] = format_student(verified or enrolled or known or accounts)
    return students


def _find_false_matches(accounts: dict[str, Account], file_count: int) -> set[str]:
    """Find the file names that only resemble Canvas's.

    In hw_1_20231234_alice.ipynb, 1 is the number of the homework and not a user id. That shows
    when many notebooks share the number, or it is far too small beside the file id.
    """
    filenames_by_id = defaultdict(list)
    for filename, account in accounts.items():
        if account.platform == "canvas" and not account.is_anonymous:
            filenames_by_id[account.id].append(filename)
    false_matches = set()
    for id, filenames in filenames_by_id.items():
        notebook_count = sum(".ipynb" in name.lower() for name in filenames)
        is_too_common = notebook_count > (1 if len(id) < 3 else max(3, file_count / 2))
        is_too_small = len(id) == 1 and all(len(accounts[name].file_id) > 6 for name in filenames)
        has_several_names = len({accounts[name].name for name in filenames}) > 1
        is_late = any(accounts[name].is_late for name in filenames)  # only Canvas writes LATE
        if (is_too_common or is_too_small or has_several_names) and not is_late:
            false_matches.update(filenames)
    return false_matches
