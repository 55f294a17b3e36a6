PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test test-all lint docs

demo: .venv/has-core
	$(BIN)/cbr demo

test: .venv/has-test
	$(BIN)/pytest -q -n auto -m "not full"

# The tests that need a browser, a broker or PyTorch.
test-all: .venv/has-test-all
	$(BIN)/pytest -q -n auto

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/has-core
	$(BIN)/python -m cbr.cli.reference > docs/commands.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-core: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable ".[$*]"
	touch $@
