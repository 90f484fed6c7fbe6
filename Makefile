VERSION := $(shell cat .python-version)
PYTHON ?= $(or $(shell command -v python$(VERSION)),python3)
BIN := .venv/bin
UV := $(BIN)/uv --system-certs

.PHONY: demo test test-all compiled faults lint bench lock

demo: .venv/installed
	@exec $(BIN)/hivehub demo

test: .venv/installed-dev compiled
	$(BIN)/pytest

test-all: .venv/installed-dev compiled
	$(BIN)/pytest --matrix

# Where these cannot be built, the tests of Kerberos and LDAP fail and the others still run.
compiled: .venv/installed
	-$(UV) pip install -q --python $(BIN)/python -r requirements-compiled.lock

faults: .venv/installed-dev
	$(BIN)/pytest tests/faults --matrix --every-fault -s

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks

lock: $(BIN)/uv
	$(UV) pip compile -q --universal --python-version $(VERSION) --no-header --no-annotate \
		pyproject.toml -o requirements.lock
	$(UV) pip compile -q --universal --python-version $(VERSION) --no-header --no-annotate \
		pyproject.toml --group dev -c requirements.lock -o requirements-dev.lock
	$(UV) pip compile -q --universal --python-version $(VERSION) --no-header --no-annotate \
		pyproject.toml --extra kerberos --extra ldap -c requirements.lock | grep -vxFf requirements.lock > requirements-compiled.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check "uv>=0.14,<0.15"

.venv/installed: requirements.lock | $(BIN)/uv
	$(UV) pip install --python $(BIN)/python --compile-bytecode -r requirements.lock -e .
	@$(BIN)/python -m compileall -q hivehub accounts connections pipelines
	@touch $@

.venv/installed-dev: requirements-dev.lock .venv/installed
	$(UV) pip install --python $(BIN)/python -r requirements-dev.lock
	@touch $@
