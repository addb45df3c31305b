PYTHON ?= python3
BIN := .venv/bin
PYTHON_VERSION := $(shell cat .python-version)
CHECK_VERSION := -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(PYTHON_VERSION)")'
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt
# An empty, offline model cache makes any test fail that loads a model without being marked.
FAST_PYTEST := HF_HUB_OFFLINE=1 HF_HUB_CACHE=.venv/no-models OPENBLAS_NUM_THREADS=1 \
	$(BIN)/pytest --quiet -m "not model and not slow"

.PHONY: run test test-browser test-rest test-install lint bench demo
.PHONY: test-fast test-fast-datasets test-fast-rest

run: .venv/installed
	$(BIN)/composites app

# Browser tests mostly wait, so the others run beside them, which slows their pages.
# BLAS threads crawl on shared cores.
test: .venv/installed-dev
	COMPOSITES_TEST_TIMEOUT=45 $(MAKE) --jobs 2 --keep-going test-browser test-rest

test-fast: .venv/installed-dev
	$(MAKE) --jobs 2 --keep-going test-fast-datasets test-fast-rest

test-fast-datasets: .venv/installed-dev
	$(FAST_PYTEST) tests/datasets tests/selection

test-fast-rest: .venv/installed-dev
	$(FAST_PYTEST) --ignore tests/datasets --ignore tests/selection --ignore tests/browser

test-browser: .venv/installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --quiet tests/browser -m "not installs"

test-rest: .venv/installed-dev
	$(BIN)/pytest --quiet --ignore tests/browser

# It downloads every dependency again, into an environment of its own.
test-install: .venv/installed-dev
	$(BIN)/pytest --quiet tests/browser -m installs

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks

demo: .venv/installed
	$(BIN)/python -m benchmarks.ready_made --write

# An environment of another Python, or without pip, is replaced. A new one is removed on failure.
.venv/installed: .python-version constraints.txt requirements.txt pyproject.toml
	@if $(BIN)/python $(CHECK_VERSION) 2>/dev/null && $(BIN)/python -c "import pip" 2>/dev/null; then \
		$(INSTALL) --editable .; \
	elif $(PYTHON) $(CHECK_VERSION); then \
		$(PYTHON) -m venv --clear .venv && $(INSTALL) --editable . || { rm -rf .venv; exit 1; }; \
	else \
		echo "Python $(PYTHON_VERSION) is required, and $(PYTHON) is: $$($(PYTHON) --version 2>&1)." >&2; \
		echo "Install it, then run: make $(MAKECMDGOALS) PYTHON=python$(PYTHON_VERSION)" >&2; \
		exit 1; \
	fi
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(INSTALL) --quiet --requirement requirements-dev.txt
	@# Its own list of dependencies would replace our build of OpenCV with another.
	$(INSTALL) --quiet --no-deps tidecv
	touch $@
