PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
INSTALL := $(BIN)/uv pip install --quiet
GITEA_VERSION := 1.25.5
PRISM_VERSION := 5.14.2
ACTIONLINT_VERSION := 1.7.12
JUPYTER_VERSION := 2.21.3
FASTAPI_VERSION := 0.170.1
PREFECT_VERSION := 3.9.9
FASTMCP_VERSION := 4.2.10
CONVERTER_VERSION := 7.0.8
REDIS_VERSION := 8
MCP_CLIENT_VERSION := 2.6.0
LLAMA_VERSION := 9222
ATHERIS_VERSION := 3.0.0
FIREFOX_VERSION := 157.0
AXE_VERSION := 4.14.1
LLM_NAME := SmolLM2-360M-Instruct
GITEA := .tools/gitea/.installed-$(GITEA_VERSION)
PRISM := .tools/prism/.installed-$(PRISM_VERSION)
ACTIONLINT := .tools/actionlint/.installed-$(ACTIONLINT_VERSION)
REDIS := .tools/redis/.installed-$(REDIS_VERSION)
FIREFOX := .tools/firefox/.installed-$(FIREFOX_VERSION)
AXE := .tools/axe/.installed-$(AXE_VERSION)
ETCD := .tools/etcd/.installed
JUPYTER := .tools/jupyter/.installed-$(JUPYTER_VERSION)
FASTAPI := .tools/fastapi/.installed-$(FASTAPI_VERSION)
MCP_CLIENT := .tools/mcp/.installed-$(MCP_CLIENT_VERSION)
PREFECT := .tools/prefect/.installed-$(PREFECT_VERSION)
FASTMCP := .tools/fastmcp/.installed-$(FASTMCP_VERSION)
CONVERTER := .tools/swagger2openapi/.installed-$(CONVERTER_VERSION)
PEERS := .tools/peers/.installed
LLAMA := .tools/llama/.installed-$(LLAMA_VERSION)
ATHERIS := .tools/atheris/.installed-$(ATHERIS_VERSION)
LLM := .tools/models/$(LLM_NAME).gguf

.PHONY: install docs demo report bench job-servers test lint servers test-servers test-llm llm fuzz examples

install: $(INSTALLED)

demo: $(INSTALLED)
	$(BIN)/skillgen from-openapi specs/shop.yaml
	@$(BIN)/python examples/demo.py

report: $(INSTALLED)
	$(BIN)/python examples/traffic.py build/traffic
	$(BIN)/skillgen eval build/traffic/stable/shop --embedder lexical --json > build/traffic/eval.json
	$(BIN)/skillgen report build/traffic/calls.jsonl --eval build/traffic/eval.json --package build/traffic/stable/shop --out build/report.html

test: $(INSTALLED)
	$(BIN)/pytest -n auto

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

servers: $(GITEA) $(ETCD) $(JUPYTER) $(FASTAPI) $(REDIS) $(PRISM) $(MCP_CLIENT) $(ACTIONLINT) $(FIREFOX) $(AXE)

test-servers: $(INSTALLED) servers
	$(BIN)/pytest -n auto --dist loadgroup -m servers -rfEs tests/servers

bench: $(INSTALLED) $(PEERS)
	@test -n "$(DOCUMENT)" || { echo "Name an OpenAPI document in JSON: make bench DOCUMENT=github.json" >&2; exit 1; }
	$(BIN)/python benchmarks/peers.py "$(DOCUMENT)" .tools/peers

job-servers: $(INSTALLED) $(GITEA) $(PREFECT) $(FASTMCP) $(CONVERTER)

test-llm: $(INSTALLED) $(LLAMA) $(LLM)
	$(BIN)/pytest -m llm -rfEs tests/llm

llm: $(INSTALLED) $(LLAMA) $(LLM)
	@echo "Use: --llm $(LLM_NAME) --llm-url http://127.0.0.1:18431/v1"
	.tools/llama/bin/llama-server --model $(LLM) --host 127.0.0.1 --port 18431 --ctx-size 8192 --parallel 1 --no-webui

fuzz: $(INSTALLED) $(ATHERIS)
	PYTHONPATH=$(dir $(ATHERIS)) $(BIN)/python tools/fuzz.py $(FUZZ)

docs: $(INSTALLED)
	$(BIN)/python tools/write_reference.py

examples: $(INSTALLED)
	$(BIN)/skillgen from-openapi specs/shop.yaml
	$(BIN)/skillgen from-openapi specs/library-zh.yaml

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt uv
	$(INSTALL) --python .venv -c constraints.txt -e '.[dev]'
	@touch $@

define from_conda_forge
@command -v micromamba >/dev/null || { echo "Installing $(1) needs micromamba, which is not on PATH." >&2; exit 1; }
rm -rf $(@D)
micromamba create --yes --quiet --prefix "$(CURDIR)/$(@D)" --override-channels -c conda-forge $(foreach package,$(1),'$(package)')
@touch $@
endef

$(GITEA):
	$(call from_conda_forge,gitea=$(GITEA_VERSION))

$(REDIS):
	$(call from_conda_forge,redis-server=$(REDIS_VERSION))

$(ACTIONLINT):
	$(call from_conda_forge,actionlint=$(ACTIONLINT_VERSION))

$(FIREFOX):
	$(call from_conda_forge,firefox=$(FIREFOX_VERSION) geckodriver)

$(LLAMA):
	$(call from_conda_forge,llama.cpp=$(LLAMA_VERSION)=cpu*)

# Debian's package holds etcd's own document too. It is only unpacked, with package lists of its own, so no root is needed.
$(ETCD): APT = apt-get -qq -o Dir::State::Lists="$(CURDIR)/$(@D)/lists" -o Dir::Cache="$(CURDIR)/$(@D)/lists"
$(ETCD):
	@command -v apt-get >/dev/null || { echo "Installing etcd needs Debian's apt-get." >&2; exit 1; }
	rm -rf $(@D) && mkdir -p $(@D)/lists/partial
	cd $(@D) && $(APT) update && $(APT) download etcd-server && dpkg -x etcd-server_*.deb . && rm -rf lists *.deb
	@touch $@

$(JUPYTER): | $(INSTALLED)
	$(PYTHON) -m venv --clear --without-pip $(@D)
	$(INSTALL) --python $(@D) jupyter-server==$(JUPYTER_VERSION)
	@touch $@

$(FASTAPI): | $(INSTALLED)
	$(PYTHON) -m venv --clear --without-pip $(@D)
	$(INSTALL) --python $(@D) fastapi==$(FASTAPI_VERSION) fastapi-pagination==0.17.1 pydantic==2.14.4 \
		python-multipart==0.0.37 starlette==1.11.2 uvicorn==0.58.0
	@touch $@

$(PREFECT): | $(INSTALLED)
	$(PYTHON) -m venv --clear --without-pip $(@D)
	$(INSTALL) --python $(@D) prefect==$(PREFECT_VERSION)
	@touch $@

$(FASTMCP): | $(INSTALLED)
	$(PYTHON) -m venv --clear --without-pip $(@D)
	$(INSTALL) --python $(@D) 'fastmcp[code-mode]==$(FASTMCP_VERSION)'
	@touch $@

$(PEERS): | $(INSTALLED)
	$(PYTHON) -m venv --clear --without-pip $(@D)
	$(INSTALL) --python $(@D) --compile-bytecode openapi-python-client==0.29.1 connectorgen==0.9.0 fastmcp==$(FASTMCP_VERSION)
	@touch $@

$(ATHERIS): | $(INSTALLED)
	rm -rf $(@D)
	$(INSTALL) --python .venv --target $(@D) atheris==$(ATHERIS_VERSION)
	@touch $@

$(LLM): tools/convert_model.py | $(INSTALLED)
	$(BIN)/python tools/convert_model.py HuggingFaceTB/$(LLM_NAME) $@

define from_npm
@command -v npm >/dev/null || { echo "Installing $(1) needs npm (Node.js 20 or newer), which is not on PATH." >&2; exit 1; }
mkdir -p $(@D)
npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund --loglevel error $(1)
@touch $@
endef

$(PRISM):
	$(call from_npm,@stoplight/prism-cli@$(PRISM_VERSION))

$(MCP_CLIENT):
	$(call from_npm,@modelcontextprotocol/client@$(MCP_CLIENT_VERSION))

$(AXE):
	$(call from_npm,axe-core@$(AXE_VERSION))

$(CONVERTER):
	$(call from_npm,swagger2openapi@$(CONVERTER_VERSION))
