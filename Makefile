PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test lint bench setup

# The demo, or with SITE=https://... a crawl of that site.
run: $(READY)
ifdef SITE
	$(BIN)/recrawl run '$(SITE)'
else
	$(BIN)/recrawl demo
endif

test: $(READY)
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs nginx and a quiet machine. BENCH='--only sweep --scale 0.1' makes a short trial.
bench: $(READY)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[bench]'
	$(BIN)/python -m benchmarks.speed $(BENCH)

setup: $(READY)

$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "recrawl needs Python 3.11 or later: name one with PYTHON=")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@
