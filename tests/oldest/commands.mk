.PHONY: test-oldest

OLDEST := _build/oldest
# The other tests compare with results stored under the pinned libraries, or need the book's tools.
PACKAGE_TESTS := tests/unit $(addprefix tests/integration/test_,caller_state.py data_frames.py dask.py scoring_regressions.py)

# The package's tests, with each library at the lowest version that pyproject.toml allows.
test-oldest: $(OLDEST)/.installed
	$(OLDEST)/bin/pytest -n 2 -p no:cacheprovider $(PACKAGE_TESTS) tests/oldest/test_resampling.py

$(OLDEST)/.installed: pyproject.toml requirements.txt tests/oldest/floors.py
	$(PYTHON) -m venv --clear $(OLDEST)
	$(OLDEST)/bin/python tests/oldest/floors.py > $(OLDEST)/floors.txt
	$(OLDEST)/bin/pip install --quiet --disable-pip-version-check -r $(OLDEST)/floors.txt -e .
	touch $@
