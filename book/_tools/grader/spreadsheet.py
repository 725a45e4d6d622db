"""Write a CSV file that Excel opens safely, and read it back after Excel has saved it."""

import csv
import io
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from . import GraderError

Row = dict[str, str]

# Text that Excel would run as a formula, or convert to a date or a different number.
UNSAFE_TEXT_PATTERN = re.compile(r"\s*[=+\-@']|(?![1-9]\d{0,10}$)\d[\d\s.,:/eE+-]*$")
# Empty rows, and the line that tells Excel the separator.
PREAMBLE_PATTERN = re.compile(r'\A(?:(?:"?sep=.)?[,;\t "]*(?:\r\n?|\n))*', re.I)
NUMBER_PATTERN = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]\d\d)?")


@dataclass
class Sheet:
    columns: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    separator: str = ","


def escape_text(value: str) -> str:
    return f"'{value}" if UNSAFE_TEXT_PATTERN.match(value) else value


def unescape_text(value: str) -> str:
    return value.removeprefix("'")


def format_number(value: float, separator: str = ",") -> str:
    """Where Excel separates with semicolons, it expects decimal commas."""
    text = f"{round(value, 6):g}"
    return text.replace(".", ",") if separator == ";" else text


def parse_number(text: str) -> float | None:
    if not NUMBER_PATTERN.fullmatch(text):
        return None
    return float(text.replace(",", ".").replace("−", "-"))


def read_sheet(path: Path) -> Sheet:
    """Read ``path``. ``columns`` lists a repeated heading each time, for the caller to check."""
    try:
        content = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise GraderError(f'{path} is not in UTF-8. Save it again as "CSV UTF-8".') from None
    text = PREAMBLE_PATTERN.sub("", content)
    preamble_length = len(content.splitlines()) - len(text.splitlines())
    separator = max(",;\t", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
    try:
        header, *lines = [[value.strip() for value in line] for line in reader] or [[]]
    except csv.Error as error:
        raise GraderError(f"{path}, line {preamble_length + reader.line_num}: {error}.") from None
    sheet = Sheet([name for name in header if name], [], separator)
    for row_number, line in enumerate(lines, preamble_length + 2):
        row = dict.fromkeys(sheet.columns, "")
        for index, value in enumerate(line):
            if index < len(header) and header[index]:
                row[header[index]] = value
            elif value:
                raise GraderError(
                    f"{path}, row {row_number}: {value!r} is in a column with no heading. "
                    "The first row must hold the headings."
                )
        if any(line):
            sheet.rows.append(row)
    return sheet


def rename_columns(sheet: Sheet, names: dict[str, str]) -> Sheet:
    rows = [{names[column]: value for column, value in row.items()} for row in sheet.rows]
    return Sheet([names[column] for column in sheet.columns], rows, sheet.separator)


def check_columns(path: Path, sheet: Sheet, required_columns: list[str]) -> None:
    """Raise GraderError unless ``sheet`` has each of ``required_columns`` exactly once."""
    if missing_columns := [name for name in required_columns if name not in sheet.columns]:
        raise GraderError(
            f"The first row of {path} lacks the headings {', '.join(missing_columns)}. "
            "Each must be in a column of its own."
        )
    for name in required_columns:
        if sheet.columns.count(name) > 1:
            raise GraderError(f"{path} has two columns headed {name!r}. Rename one.")


def write_sheet(path: Path, sheet: Sheet) -> None:
    """Replace ``path`` atomically, and keep its last version beside it."""
    temporary_path = path.with_name(f".{path.name}.new")
    with temporary_path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the BOM
        writer = csv.DictWriter(
            file, sheet.columns, delimiter=sheet.separator, extrasaction="ignore"
        )
        writer.writeheader()
        writer.writerows(sheet.rows)
    if path.exists():
        shutil.copyfile(path, path.with_suffix(".previous.csv"))
    temporary_path.replace(path)
