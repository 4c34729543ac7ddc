PYTHON ?= python3
BIN := .venv/bin
PAGE := backend/passlens_server/static/index.html
PAGE_SOURCES := $(shell find frontend -path frontend/node_modules -prune -o -type f -print)

.PHONY: run install browser services lint test test-fast format wheel bench

run: install
	$(BIN)/passlens serve $(ARGS)

install: .venv/installed $(PAGE)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

frontend/node_modules/installed: frontend/package-lock.json
	npm ci --prefix frontend
	touch $@

$(PAGE): frontend/node_modules/installed $(PAGE_SOURCES)
	npm run --prefix frontend build

# Debian's Chromium where we may install packages; Playwright's own everywhere else.
browser: .venv/installed
	@command -v chromium chromium-browser google-chrome >/dev/null || test -n "$$PASSLENS_CHROMIUM" || \
	if [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; \
	then apt-get update -qq && apt-get install -y -qq chromium fonts-dejavu-core; \
	else $(BIN)/playwright install chromium; fi

# Where they are missing and cannot be installed, the tests that need them skip.
services:
	@if [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null && \
	! { ls /usr/lib/postgresql/*/bin/initdb && command -v docker-compose; } >/dev/null 2>&1; \
	then apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
	--no-install-recommends postgresql docker-compose; fi

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --prefix frontend lint

# tests/conftest.py says which tests share a worker.
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder --quiet

test: lint browser services
	npm run --prefix frontend test
	$(PYTEST) --durations=15

test-fast: install
	$(PYTEST) -m 'not (slow or browser or samples)'

wheel: install
	$(BIN)/python -m build --wheel

format: install
	$(BIN)/python -m passlens_server.web.openapi > docs/openapi.json
	$(BIN)/ruff check --fix --exit-zero --quiet .
	$(BIN)/ruff format --quiet .
	npm run --prefix frontend format

# Each runs even if an earlier one was over its limit. ARGS='--nodes 5000' makes them short.
BENCHMARKS ?= viewer jumping pipeline wide dump_reading debugging read_latency listing fidelity fixes \
	explaining optimum numerics memory picture_engine
bench: install browser
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	@status=0; for name in $(BENCHMARKS); do echo; echo "== $$name"; \
	$(BIN)/python -m benchmarks.$$name $(ARGS) || status=1; done; exit $$status
