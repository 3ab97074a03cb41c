PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
GITEA_VERSION := 1.25.5
PRISM_VERSION := 5.14.2
GITEA := .tools/gitea/.installed-$(GITEA_VERSION)
PRISM := .tools/prism/.installed-$(PRISM_VERSION)

.PHONY: install demo test lint test-servers examples

install: $(INSTALLED)

demo: $(INSTALLED)
	$(BIN)/skillgen from-openapi specs/shop.yaml
	@$(BIN)/python examples/demo.py

test: $(INSTALLED)
	$(BIN)/pytest -n auto

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-servers: $(INSTALLED) $(GITEA) $(PRISM)
	$(BIN)/pytest -m servers -rfEs

examples: $(INSTALLED)
	$(BIN)/skillgen from-openapi specs/shop.yaml
	$(BIN)/skillgen from-openapi specs/library-zh.yaml

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	@touch $@

$(GITEA):
	@command -v micromamba >/dev/null || { echo "Installing Gitea needs micromamba, which is not on PATH." >&2; exit 1; }
	rm -rf $(@D)
	micromamba create --yes --quiet --prefix "$(CURDIR)/$(@D)" --override-channels -c conda-forge gitea=$(GITEA_VERSION)
	@touch $@

$(PRISM):
	@command -v npm >/dev/null || { echo "Installing Prism needs npm (Node.js 20 or newer), which is not on PATH." >&2; exit 1; }
	mkdir -p $(@D)
	npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund --loglevel error @stoplight/prism-cli@$(PRISM_VERSION)
	@touch $@
