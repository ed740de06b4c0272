PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/base
	$(BIN)/ptcm demo

test: .venv/test
	$(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/test .venv/lint: .venv/%: .venv/base
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
