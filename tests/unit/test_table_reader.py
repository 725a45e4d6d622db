"""`read_table` gives one table for every spelling of a file, or an error that names the setting."""

import numpy as np
import pandas as pd
import pytest

from vrsel._table_reader import read_table

CLEAN = """\
visit,dose,city,cured
2024-01-31,1.5,São Paulo,yes
2024-02-01,,Köln,yes
2023-12-05,-1200.25,,no
2024-03-04,3,Köln,
2024-03-05,4,Köln,yes
2024-03-06,5,Köln,yes
"""
DATES = ["2024-01-31", "2024-02-01", "2023-12-05", "2024-03-04", "2024-03-05", "2024-03-06"]
EXPECTED = pd.DataFrame(
    {
        "visit": pd.to_datetime(DATES),
        "dose": [1.5, np.nan, -1200.25, 3, 4, 5],
        "city": ["São Paulo", "Köln", None, "Köln", "Köln", "Köln"],
        "cured": ["yes", "yes", "no", None, "yes", "yes"],
    }
)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read_text(tmp_path):
    def write_and_read(text, label="cured", saved_as="utf-8", **options):
        path = tmp_path / "my table.csv"
        path.write_bytes(text.encode(saved_as))
        return read_table(path, label, **options)

    return write_and_read


def make_file(values, separator=";"):
    return "".join(f"{value}{separator}cured\n" for value in ["x", *values])


SPELLINGS = {
    "clean": CLEAN,
    "semicolons, decimal commas and a byte-order mark": "\ufeff" + SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces around the separator": CLEAN.replace(",", " , "),
    "question marks": CLEAN.replace(",,", ",?,").replace(",\n", ",?\n"),
    "N/A": CLEAN.replace(",,", ",N/A,").replace(",\n", ",N/A\n"),
    "a space as a missing value": CLEAN.replace(",,", ", ,").replace(",\n", ", \n"),
    "letter case": CLEAN.replace("Paulo,yes", "Paulo,YES").replace("4,Köln,yes", "4,KÖLN,Yes"),
    "a title": "Who was cured, 2024\n\n" + SEMICOLONS,
    "a title that is the label": "cured,,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("no\n", "no\n\n,,,\n  \n") + ",,,\n",
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "a separator after each row": CLEAN.replace("\n", ",\n").replace("cured,", "cured"),
    "the label in capitals": CLEAN.replace("cured", "CURED"),
    "thousands commas": CLEAN.replace("-1200.25", '"-1,200.25"'),
    "thousands points": SEMICOLONS.replace("-1200", "\u22121.200"),
    "decomposed accents": CLEAN.replace("ö", "o\u0308", 1),
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_table(read_text, text):
    pd.testing.assert_frame_equal(read_text(text), EXPECTED)


@pytest.mark.parametrize(
    "date_format",
    [
        *["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y", "%Y/%m/%d", "%Y年%m月%d日"],
        *["%d %b %Y", "%d-%b-%y", "%d%b%Y", "%B %d, %Y", "%A, %d %B %Y", "%d/%m/%Y 00:00"],
        "%Y-%m-%dT01:00:00+01:00",
    ],
)
def test_common_date_formats(read_text, date_format):
    table = read_text(make_file(EXPECTED["visit"].dt.strftime(date_format)))
    assert table["x"].tolist() == EXPECTED["visit"].tolist()


@pytest.mark.parametrize(
    ("values", "message", "options", "expected"),
    [
        (["01/02/2024"], "'01/02/2024' in row 2.*dayfirst", {"dayfirst": True}, "2024-02-01"),
        (["01/02/2024"], "dayfirst", {"dayfirst": False}, "2024-01-02"),
        (["1,234", "7"], "'1,234' in row 2.*decimal", {"decimal": ","}, 1.234),
        (["1.234", "7"], "decimal", {"decimal": ","}, 1234),
        ([*range(20), "none"], "'none' in row 22.*na_values", {"na_values": ["none"]}, 0),
        ([f"${n}" for n in range(20)], "text_columns", {"text_columns": ["x"]}, "$0"),
        (["31/01/2024", "01/31/2024"], "row 3.*not a date", {"text_columns": ["x"]}, "31/01/2024"),
        ([*DATES, "soon"], "'soon'.*na_values", {"na_values": ["soon"]}, DATES[0]),
    ],
)
def test_an_ambiguous_column_names_the_setting(read_text, values, message, options, expected):
    with pytest.raises(ValueError, match=f"Column 'x'.*{message}"):
        read_text(make_file(values))
    actual = read_text(make_file(values), **options)["x"][0]
    assert (str(actual.date()) if isinstance(actual, pd.Timestamp) else actual) == expected


def test_a_two_digit_year_is_not_put_in_the_future(read_text):
    year = (pd.Timestamp.now().year + 20) % 100
    with pytest.raises(ValueError, match="year is ambiguous"):
        read_text(make_file([f"31/01/{year:02}"]))


def test_another_column_settles_the_decimal_mark(read_text):
    assert read_text("a;b;cured\n1.234;0,5;no\n")["a"][0] == 1234
    assert read_text("a;b;cured\n1.234;0.5;no\n")["a"][0] == 1.234
    assert read_text("a,cured\n1.234,no\n")["a"][0] == 1.234


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(read_text, encoding):
    with pytest.raises(ValueError, match=r"encoding='utf-8'.*set encoding"):
        read_text(CLEAN, saved_as=encoding)
    pd.testing.assert_frame_equal(read_text(CLEAN, saved_as=encoding, encoding=encoding), EXPECTED)


@pytest.mark.parametrize("values", [["AA", "Aa", "aa"], ["None", "mild"], ["0", "1", "3+"]])
def test_categories_stay_as_written(read_text, values):
    assert read_text(make_file(values))["x"].tolist() == values


def test_short_labels_in_two_letter_cases_are_ambiguous(read_text):
    text = make_file(["M", "F", "m", "NA"])
    with pytest.raises(ValueError, match=r"'m' in row 4.*text_columns"):
        read_text(text, "x")
    assert read_text(text, "x", text_columns=["x"])["x"].tolist() == ["M", "F", "m", "NA"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "No header has a column label='cured'"),
        ("a,b\n1,2\n", r"label='cured'.*\['a,b', '1,2'\]"),
        ("a,cured\n", "no rows"),
        ("a,a,cured\n1,2,no\n", r"repeats the names \['a'\]"),
        ("a,cured\n1,no\n2,5,no\n", "Row 3 has more fields"),
        ("a,cured\n2,5,no\n1,no\n", "Row 2 has more fields than the header"),
    ],
)
def test_a_broken_file_is_refused(read_text, text, message):
    with pytest.raises(ValueError, match=message):
        read_text(text)
