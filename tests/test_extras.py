"""With `skillgen-runtime` alone, each feature that needs an extra names it."""

import re
import sys
import tomllib

import pytest

from support import ROOT, run

EXTRAS = tomllib.loads((ROOT / "runtime/pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
SLIM = """
import sys
installed = {
    "skillgen_runtime", "annotated_types", "anyio", "h11", "httpcore2", "httpx2", "idna", "jsonschema_rs", "pydantic",
    "pydantic_core", "simplejson", "truststore", "typing_extensions", "typing_inspection", *sys.stdlib_module_names,
}
from importlib.metadata import packages_distributions
sys.modules |= dict.fromkeys({"skillgen", *packages_distributions()} - installed)

from skillgen_runtime import *
shop, url, *uses = sys.argv[1:]
skills = load(shop, base_url=url)
assert skills.tools("anthropic") and skills.call("list_orders").status == "success"
for use in uses:
    try:
        exec(use)
        print("no error")
    except Exception as error:
        print(error)
"""
USES = {
    "skills.search('refund')": "routing",
    "skills.route('refund')": "routing",
    "skills.tools('anthropic', 'refund')": "routing",
    "Conversation(skills)": "routing",
    "Judge(LanguageModel('openai/m', url=url)).judge('Hello', 'content_review')": "models",
    "Judge(LanguageModel('openai/m', url=url), scenarios='examples/judging/scenarios.yaml')": "models",
    "load(shop, state=url.replace('http', 'redis'))": "redis",
    "from skillgen_runtime._workflows.expressions import query; query('$.a', {})": "jsonpath",
    "import skillgen_runtime.testing": "tests",
    "import skillgen_runtime.adapters.mcp": "mcp",
    "import skillgen_runtime.adapters.langchain": "langchain",
    "import skillgen_runtime.adapters.openai_agents": "openai-agents",
    "import skillgen_runtime.adapters.pydantic_ai": "pydantic-ai",
}


def test_every_name_imports_and_each_feature_names_its_extra(shop, server):
    done = run(sys.executable, "-c", SLIM, shop, server.url, *USES, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    named = [re.sub(r".*pip install 'skillgen-runtime\[(.*)\]'.*", r"\1", line) for line in done.stdout.splitlines()]
    assert dict(zip(USES, named, strict=True)) == USES


def test_every_extra_is_tried_and_documented():
    page = (ROOT / "docs/calling.md").read_text("utf-8")
    assert {extra for extra in USES.values() if f"`{extra}`" in page} == set(EXTRAS)


def test_a_whole_install_is_not_told_to_add_the_slim_one(monkeypatch):
    monkeypatch.setitem(sys.modules, "agents", None)
    monkeypatch.delitem(sys.modules, "skillgen_runtime.adapters.openai_agents", raising=False)
    with pytest.raises(ModuleNotFoundError, match=r"pip install 'openapi-skillgen\[openai-agents\]'"):
        import skillgen_runtime.adapters.openai_agents  # noqa: F401
