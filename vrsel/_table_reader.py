"""Read a CSV file as its owner saved it, and refuse what is ambiguous."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection
from itertools import islice
from os import PathLike
from pathlib import Path

import pandas as pd

SEPARATORS = ",;\t|"
MISSING_VALUES = ("?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
MAX_HEADER_ROW = 50
# A column with few distinct values, such as 0, 1, 2 and "3+", loses little as categories.
MAX_CATEGORY_COUNT = 10
# If this share of a column's distinct values are numbers or dates, the others are mistakes.
MIN_TYPED_SHARE = 0.8

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY_AND_MONTH = r"^(\d\d?)[-/.](\d\d?)[-/.](?=\d\d)"
_DATE = (
    r"(?i)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}"
    rf"|(?:\d\d?\w{{0,2}}\W*{_MONTH}\W*|{_MONTH}\W+\d\d?\w{{0,2}}\W+)(?:\d\d){{1,2}})"
    r"(?:,?[ T]\d\d?:.*)?"
)


def read_table(
    file: str | PathLike[str],
    label: str,
    *,
    encoding: str = "utf-8",
    decimal: str | None = None,
    dayfirst: bool | None = None,
    na_values: Collection[str] = (),
    text_columns: Collection[str] = (),
) -> pd.DataFrame:
    """Read a CSV file into columns of numbers, dates and text.

    The header is the row that names `label`, so a title above it is skipped. Fields may be
    separated by commas, semicolons, tabs or ``|``. Empty rows, and spaces around a value, are
    dropped. Values that differ only in letter case, such as yes and YES, get their most common
    spelling; codes of one or two letters, such as AA and Aa, stay apart. Dates with a time zone
    become UTC. Nothing is learned from the labels, so this step cannot leak them.

    Parameters
    ----------
    file : str or path
        The file.
    label : str
        The name of the column to predict, in any letter case.
    encoding : str, default="utf-8"
        The file's encoding. It is not detected. A byte-order mark is ignored.
    decimal : {".", ","}, optional
        The decimal mark. Needed only if no number settles whether ``1,234`` is above 1,000.
    dayfirst : bool, optional
        Whether ``01/02/2024`` is in February. Needed only if no date in the column settles it.
    na_values : collection of str, default=()
        Missing values, besides an empty field, ``?``, ``NA``, ``N/A``, ``n/a``, ``#N/A``,
        ``NaN``, ``nan``, ``NULL`` and ``null``.
    text_columns : collection of str, default=()
        Columns to keep as they are written. Only an empty field is missing there.

    Returns
    -------
    DataFrame
        Every row of the table, also those without a label.

    Raises
    ------
    ValueError
        If the file is ambiguous. The message names the column, a value and the parameter to set.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     file = Path(directory, "trial.csv")
    ...     _ = file.write_text("My trial\\n\\ndose;cured\\n1,5;yes\\n?;YES\\n2,25;yes\\n")
    ...     read_table(file, "cured")
       dose cured
    0  1.50   yes
    1   NaN   yes
    2  2.25   yes
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.', ',' or None; got {decimal!r}.")
    if isinstance(na_values, str) or isinstance(text_columns, str):
        raise TypeError("na_values and text_columns must be lists, such as ['unknown'].")
    try:
        text = Path(file).read_text(encoding)
    except UnicodeError as error:
        raise ValueError(
            f"{file} is not text in encoding={encoding!r}. Save it as 'CSV UTF-8', or set "
            "encoding, such as 'cp1252' (Western Windows), 'gb18030' (Chinese) or 'utf-16'."
        ) from error
    table, separator = _split_fields(text, label)
    fields = table.drop(columns=list(text_columns), errors="ignore")
    fields = fields.mask(fields.isin([*MISSING_VALUES, *map(str, na_values)]))
    columns = {name: column.dropna() for name, column in fields.items()}
    numbers = _parse_numbers(columns, decimal, separator)
    for name, column in columns.items():
        if name in numbers:
            table[name] = numbers[name]
        elif column.drop_duplicates().str.fullmatch(_DATE).mean() > MIN_TYPED_SHARE:
            table[name] = _parse_dates(column, dayfirst)
        else:
            table[name] = _parse_text(column, is_label=name == label)
    return table.reset_index(drop=True)


def _normalize_text(text: str) -> str:
    """Give one form to accents, spaces and minus signs, and remove byte-order marks."""
    text = unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\u2212", "-")
    return re.sub("[\u00a0\u202f]", " ", text)


def _find_header(lines: list[str], label: str) -> tuple[str, int, int]:
    """Return the separator, and the header's line index and field count."""
    key = _normalize_text(label).strip().casefold()
    for separator in SEPARATORS:
        rows = [next(csv.reader([x], delimiter=separator, skipinitialspace=True)) for x in lines]
        filled_counts = [sum(bool(field.strip()) for field in row) for row in rows]
        for index, row in enumerate(rows):
            is_wide = filled_counts[index] > max(1, max(filled_counts) / 2)
            if is_wide and key in [field.strip().casefold() for field in row]:
                return separator, index, len(row)
    beginning = [line.rstrip()[:300] for line in lines[:3]]
    raise ValueError(
        f"No header has a column label={label!r}. Check the name, the encoding, and that the "
        f"separator is one of {SEPARATORS!r}. The file begins with {beginning}."
    )


def _split_fields(text: str, label: str) -> tuple[pd.DataFrame, str]:
    """Return the fields as text, indexed by their row number in the file, and the separator."""
    text = _normalize_text(text)
    separator, header_index, width = _find_header(
        list(islice(io.StringIO(text), MAX_HEADER_ROW)), label
    )
    options = {"dtype": str, "keep_default_na": False, "skipinitialspace": True}
    layout = {"names": range(width + 1), "skiprows": header_index, "skip_blank_lines": False}
    table = pd.read_csv(io.StringIO(text), sep=separator, **options, **layout)
    table = table.apply(lambda column: column.str.strip()).replace("", None)
    table = table.set_axis(table.index + header_index + 1).dropna(how="all")
    if row_number := table[width].first_valid_index():  # the spare column allows a last separator
        raise ValueError(f"Row {row_number} has more fields than the header. Quote its values.")
    table = table.dropna(how="all", axis="columns")
    names = [f"Unnamed: {i}" if pd.isna(name) else name for i, name in table.iloc[0].items()]
    if label not in names:
        key = _normalize_text(label).strip().casefold()
        names = [label if name.casefold() == key else name for name in names]
    table = table.iloc[1:].set_axis(names, axis="columns")
    if repeated := list(table.columns[table.columns.duplicated()]):
        raise ValueError(f"The header repeats the names {repeated}. Rename those columns.")
    if table.empty:
        raise ValueError("The file has a header, but no rows.")
    return table, separator


def _describe_first(values: pd.Series) -> str:
    return f"Column {values.name!r} has {values.iloc[0]!r} in row {values.index[0]}"


def _convert_numbers(column: pd.Series, decimal: str) -> pd.Series | None:
    """Return the column as numbers with this decimal mark, or None if a value is no such number."""
    if not column.str.fullmatch(_make_number_pattern(decimal)).all():
        return None
    digits = column.str.replace(f"[^-+0-9eE{decimal}]", "", regex=True)
    return pd.to_numeric(digits.str.replace(",", "."))


def _make_number_pattern(decimal: str) -> str:
    thousands = "[ ',]" if decimal == "." else "[ '.]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{thousands}[0-9]{{3}})+)"
    return rf"[-+]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"


def _parse_numbers(
    columns: dict[str, pd.Series], decimal: str | None, separator: str
) -> dict[str, pd.Series]:
    """Convert the numeric columns. Those that fit only one decimal mark settle the others."""
    readings = {}
    for name, column in columns.items():
        converted = {mark: _convert_numbers(column, mark) for mark in decimal or ".,"}
        readings[name] = {mark: x for mark, x in converted.items() if x is not None}
    certain_marks = {next(iter(by_mark)) for by_mark in readings.values() if len(by_mark) == 1}
    numbers = {}
    for name, by_mark in readings.items():
        if len(by_mark) == 2 and (differs := by_mark["."] != by_mark[","]).any():
            is_plain = separator != ";" and not columns[name].str.contains(",").any()
            marks = certain_marks or ({"."} if is_plain else set())
            if len(marks) != 1:
                raise ValueError(
                    f"{_describe_first(columns[name][differs])}, where the mark may be a decimal "
                    "mark or a thousands separator. Set decimal='.' or decimal=','."
                )
            numbers[name] = by_mark[min(marks)]
        elif by_mark:
            numbers[name] = next(iter(by_mark.values()))
    return numbers


def _parse_dates(column: pd.Series, dayfirst: bool | None) -> pd.Series:
    """Convert a column of dates, with one order of day and month for all its values."""
    first, second = column.str.extract(_DAY_AND_MONTH).astype(float).to_numpy().T
    if dayfirst is None:
        dayfirst, is_ambiguous = (first > 12).any(), abs(first - second) > 0
        if is_ambiguous.any() and not dayfirst and not (second > 12).any():
            raise ValueError(
                f"{_describe_first(column[is_ambiguous])}, and no date there shows whether the "
                "day or the month comes first. Set dayfirst=True or dayfirst=False."
            )
    text = column.str.replace(_DAY_AND_MONTH, r"\2/\1/" if dayfirst else r"\1/\2/", regex=True)
    text = text.replace({"[年月]": "-", "日": ""}, regex=True)
    dates = pd.to_datetime(text, format="mixed", errors="coerce", utc=True).dt.tz_localize(None)
    is_invalid = (
        dates.isna() | ~column.str.fullmatch(_DATE) | ((second if dayfirst else first) > 12)
    )
    if is_invalid.any():
        raise ValueError(
            f"{_describe_first(column[is_invalid])}, which is not a date like the others. Correct "
            "it, add it to na_values, or name the column in text_columns."
        )
    has_unknown_century = ~column.str.contains(r"\d{4}") & (dates > pd.Timestamp.now())
    if has_unknown_century.any():
        raise ValueError(
            f"{_describe_first(column[has_unknown_century])}, whose year is ambiguous. Write the "
            "years with four digits, or name the column in text_columns."
        )
    return dates


def _parse_text(column: pd.Series, is_label: bool) -> pd.Series:
    """Give each value one spelling. Refuse a column of numbers that has a few other values."""
    values = column.drop_duplicates()
    looks_numeric = values.str.fullmatch(r"\W*\d[\d .,']*(?:[eE][-+]?\d+)?\W*")
    if len(values) > MAX_CATEGORY_COUNT and looks_numeric.mean() > MIN_TYPED_SHARE:
        is_number = max((values.str.fullmatch(_make_number_pattern(m)) for m in ".,"), key=sum)
        raise ValueError(
            f"{_describe_first(values if is_number.all() else values[~is_number])}, which is not "
            "a number. Correct it, add it to na_values, check decimal, or name the column in "
            "text_columns."
        )
    keys = column.str.casefold()
    is_code = (keys.str.len() <= 2) & ~keys.isin(["no", "n", "y"])
    codes = column[is_code].drop_duplicates()
    if is_label and (is_repeated := codes.str.casefold().duplicated()).any():
        raise ValueError(
            f"{_describe_first(codes[is_repeated])}, and also in another letter case. Spell each "
            "class in one way or, if they are different classes, name the column in text_columns."
        )
    spellings = column.value_counts().index.to_series()
    most_common = spellings.groupby(spellings.str.casefold()).first()
    return column.where(is_code, keys.map(most_common))
