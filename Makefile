PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
# The tests start `sayso` hundreds of times, which is slow with no bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint chaos docs bench-retrieval bench-recall bench-scale bench-console bench bench-ingest bench-growth bench-path bench-workers constraints

demo: .venv/installed
	@$(BIN)/sayso demo

# loadgroup deals the tests out one at a time, so the long ones, which come first, go to different workers.
test: lint
	$(BIN)/pytest -q -n 4 --dist loadgroup

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/lint-imports

chaos: .venv/installed-dev
	$(BIN)/python -m tests.chaos.run $(ARGS)

docs: .venv/installed-dev
	$(BIN)/python -m tests.reference

bench-retrieval: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks.retrieval $(DATA)

bench-recall: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks.recall $(DATA)
	$(BIN)/python -m tests.benchmarks.recall_cost $(DATA)

bench-scale: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks.scale $(DATA)

bench: .venv/installed-dev
	$(BIN)/pip install --quiet -c constraints.txt -r tests/benchmarks/peers.txt
	$(BIN)/python -m tests.benchmarks.turns

bench-ingest: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks.ingest

bench-growth: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks.growth

bench-path: .venv/installed-dev
	$(BIN)/pip install --quiet -c constraints.txt -r tests/benchmarks/peers.txt
	$(BIN)/python -m tests.benchmarks.path $(DATA)

bench-workers: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks.workers

bench-console: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks.console

# Pins what is installed now. Names and versions only, so that no download address is recorded.
constraints: .venv/installed-dev
	$(BIN)/pip list --format freeze --exclude sayso --exclude pip --exclude setuptools > constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing sayso into .venv (a minute or two, once)"
	@$(BIN)/pip install --quiet -c constraints.txt -e .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	@touch $@ .venv/installed
