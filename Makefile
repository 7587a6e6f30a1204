PYTHON ?= python3
BIN := .venv/bin
# The editable install also builds the web app, so its sources count too.
WEB := $(shell find web -path web/node_modules -prune -o -type f ! -name '*.tsbuildinfo' -print)

.PHONY: install run test lint bench

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt $(WEB)
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("fewlabels needs Python 3.11 or newer: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@

run: install
	exec $(BIN)/fewlabels up $(ARGS) $(if $(IMAGES),"$(patsubst ~/%,$(HOME)/%,$(IMAGES))")

test: install
	cd web && PATH="$$PATH:$(CURDIR)/$(BIN)" npm test
	$(BIN)/pytest $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd web && export PATH="$$PATH:$(CURDIR)/$(BIN)" && npm run typecheck && npm run lint

bench: install
	$(BIN)/pip install --disable-pip-version-check -q -c constraints.txt -e '.[dev,peers]'
	$(BIN)/python -m benchmarks $(ARGS) "$(or $(DATA),$(FEWLABELS_TEST_DATA))"
