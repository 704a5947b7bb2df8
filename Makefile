PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test test-quick lint constraints

setup: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

demo: setup
	$(BIN)/tonewright build demo --out out/demo

test: setup
	$(BIN)/pytest

test-quick: setup
	$(BIN)/pytest -m 'not models and not slow'

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins what is installed now. Run it after changing the dependencies.
constraints:
	$(BIN)/python -m pip list --format freeze --exclude tonewright --exclude pip --exclude setuptools > constraints.txt
