PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --editable
PYTEST := $(BIN)/pytest -q -n auto --maxprocesses 8 --dist worksteal

.PHONY: run serve test test-slow lint bench

# The demo, or with SITE=https://... a crawl of that site.
run: .venv/.base
ifdef SITE
	$(BIN)/recrawl run '$(SITE)'
else
	$(BIN)/recrawl demo
endif

# The demo in the web interface.
serve: .venv/.web
	$(BIN)/python -c 'import recrawl; recrawl.make_demo()'
	$(BIN)/recrawl serve --data demo-data

test: .venv/.dev
	$(PYTEST)

# Those that take over a second or so: the soak, the notebooks, browsers, kills and the demo.
test-slow: .venv/.dev
	$(PYTEST) -m slow

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs nginx and a quiet machine. BENCH='--only sweep --scale 0.1' makes a short trial.
bench: .venv/.bench
	$(BIN)/python -m benchmarks.speed $(BENCH)

.venv/.base: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "recrawl needs Python 3.11 or later: name one with PYTHON=")'
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	@touch $@

.venv/.dev .venv/.bench .venv/.web: .venv/.%: .venv/.base
	$(INSTALL) '.[$*]'
	@touch $@
