"""Search files for the assignments' solutions, hidden tests and model answers."""

import base64
import html
import io
import re
import zipfile
from pathlib import Path

from nbgrader.utils import is_solution

HIDDEN_REGION = re.compile(r"BEGIN (?:SOLUTION|HIDDEN TESTS)(.*?)### END", re.S)
ARCHIVE_SUFFIXES = (".zip", ".whl")
TEXT_SUFFIXES = (".html", ".ipynb", ".md", ".txt", ".py", ".rst", ".json", ".js", ".csv")


def list_hidden_regions(assignments):
    return [
        region
        for assignment in assignments
        for cell in assignment.source.cells
        for region in HIDDEN_REGION.findall(cell.source)
        or ([cell.source] if is_solution(cell) else [])  # a model answer
    ]


def list_secret_lines(assignments):
    """Return the hidden lines that are long enough to identify their region, normalised."""
    secret_lines = set()
    for region in list_hidden_regions(assignments):
        lines = {normalise_text(line) for line in region.splitlines() if "import " not in line}
        long_lines = {line for line in lines if len(line) >= 30}
        assert long_lines or len(region) < 100, f"no line would identify {region!r}"
        secret_lines |= long_lines
    return secret_lines


def find_leaks(directory, secret_lines):
    leaks = []
    for path in Path(directory).rglob("*"):
        if path.suffix in TEXT_SUFFIXES + ARCHIVE_SUFFIXES and path.is_file():
            text = normalise_text(extract_text(path.name, path.read_bytes()))
            leaks += [(path.name, line) for line in secret_lines if line in text]
    return leaks


def normalise_text(text):
    """Keep letters and digits only, so that wrapping, quoting and markup cannot hide a match."""
    return re.sub(r"[^a-z0-9]", "", text.lower())


def extract_text(name, content):
    """Return a file's text, with what is packed or encoded inside it."""
    if name.endswith(ARCHIVE_SUFFIXES):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return " ".join(extract_text(part, archive.read(part)) for part in archive.namelist())
    text = content.decode(errors="ignore")
    embedded = re.findall(r"data:(?:application|text)/[^,\"]*base64,([\w+/=]+)", text)
    text += " ".join(extract_text("", base64.b64decode(data)) for data in embedded)
    if name.endswith(".html"):
        text = html.unescape(re.sub(r"</?(span|p|em|code|a)\b[^>]*>", "", text))
    return re.sub(r"\\u[0-9a-f]{4}|\\n", " ", text)
