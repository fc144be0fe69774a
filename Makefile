BIN := .venv/bin
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadgroup

.PHONY: example lint test test-all docs

example: .venv/.installed
	$(BIN)/tgdga summarize examples/chat.txt

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

test: lint
	$(PYTEST) -m "not (slow or subprocess or browser or trained)"

test-all: test docs
	$(PYTEST) -m "(slow or subprocess or browser) and not trained"
	$(BIN)/pytest -m trained

docs: .venv/.installed
	$(BIN)/mkdocs build --strict

$(BIN)/pip:
	python3 -m venv .venv

.venv/.installed: setup.py | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
