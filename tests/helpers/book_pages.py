"""Where the built book is, and which pages it has."""

from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
SITE = ROOT / "_build" / "html"
TOC = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
PAGES = [TOC["root"], *(page["file"] for part in TOC["parts"] for page in part["chapters"])]
SOURCES = {page: path.read_text("utf-8") for page in PAGES for path in ROOT.glob(f"{page}.md")}
PAGES_WITH_CODE = [page for page, text in SOURCES.items() if "\nkernelspec:" in text[:400]]
