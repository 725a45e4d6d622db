PYTHON ?= python3
BIN := .venv/bin
ENV := .venv/.installed

.DEFAULT_GOAL := book
.PHONY: book lab test lint check-site clean

# --all reads every page again, so an old warning still fails. Unchanged chapters are not rerun.
book: $(ENV)
	$(BIN)/jupyter-book build . --all --warningiserror --keep-going

# Your notebooks are in notebooks/, which `make clean` leaves alone.
lab: $(ENV)
	$(BIN)/python -m book._tools.lab $(LAB_OPTIONS)

test: $(ENV)
	$(BIN)/pytest -n 2

lint: $(ENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Needs `chromium` on the PATH.
check-site: book
	$(BIN)/pytest -n 2 --dist loadgroup -m site tests

clean:
	rm -rf _build

$(ENV): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("vrsel needs Python 3.15 or newer, and this is %d.%d. Name a newer one: make PYTHON=python3.15" % sys.version_info[:2])'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.txt
	touch $@

-include $(wildcard book/*/commands.mk book/_tools/*/commands.mk tests/*/commands.mk)
