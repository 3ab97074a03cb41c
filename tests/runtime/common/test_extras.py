"""With `skillgen-runtime` alone, each feature that needs an extra names its libraries."""

import re
import shlex
import sys
import tomllib

import pytest
import yaml

from support import ROOT, cli, run, write

EXTRAS = tomllib.loads((ROOT / "runtime/pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
SLIM = """
import sys
installed = {
    "skillgen_runtime", "annotated_types", "anyio", "h11", "httpcore2", "httpx2", "idna", "jsonschema_rs", "pydantic",
    "pydantic_core", "simplejson", "truststore", "typing_extensions", "typing_inspection", "webencodings",
    "platformdirs",
    *sys.stdlib_module_names,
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
    "skills.run('1 + 1')": "scripts",
    "Conversation(skills)": "routing",
    "Judge(LanguageModel('openai/m', url=url)).judge('Hello', 'content_review')": "models",
    "Judge(LanguageModel('openai/m', url=url), scenarios='examples/judging/scenarios.yaml')": "models",
    "load(shop, state=url.replace('http', 'redis'))": "redis",
    "from skillgen_runtime.handlers.workflows.expressions import query; query('$.a', {})": "jsonpath",
    "from skillgen_runtime.handlers.http.aws import sign_for_aws; sign_for_aws(*[None] * 4)": "aws",
    "from skillgen_runtime.testing import Suite": "tests",
    "import skillgen_runtime.adapters.mcp": "mcp",
    "import skillgen_runtime.adapters.langchain": "langchain",
    "import skillgen_runtime.adapters.openai_agents": "openai-agents",
    "import skillgen_runtime.adapters.pydantic_ai": "pydantic-ai",
}


def libraries(extra):
    found = set()
    for one in EXTRAS[extra]:
        included = re.fullmatch(r"skillgen-runtime\[(.+)\]", one)
        found.update(*(map(libraries, included[1].split(",")) if included else [[one]]))
    return found


def test_every_name_imports_and_each_feature_names_its_extra(shop, server):
    done = run(sys.executable, "-c", SLIM, shop, server.url, *USES, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    named = [set(shlex.split(line.partition("pip install ")[2])) for line in done.stdout.splitlines()]
    assert dict(zip(USES, named, strict=True)) == {use: libraries(extra) for use, extra in USES.items()}


def test_every_extra_is_tried_and_documented():
    page = (ROOT / "docs/reference/calling.md").read_text("utf-8")
    assert {extra for extra in USES.values() if f"`{extra}`" in page} == set(EXTRAS)


OUR_NAME = r"(?<![\w./$-])(openapi[-_])?skillgen([-_]runtime)?(?![\w/-])"
INSTALLS = re.compile(
    rf"(\b(pipx?3? install|pipx run|uv add|uv tool (install|run)|uvx|poetry add|must install)\b|"
    rf"additional_dependencies)[^\n#`|]*{OUR_NAME}|{OUR_NAME}(\[[a-z{{]|[=>~]=\d)"
)


@pytest.mark.parametrize(
    "text",
    ["pip install skillgen", "uvx openapi-skillgen", "pip install -U 'skillgen-runtime'", "skillgen-runtime[mcp]"],
)
def test_the_scan_knows_an_install_by_name(text):
    assert INSTALLS.search(text)


def test_nothing_shipped_or_generated_installs_one_of_our_unpublished_names(shop, tmp_path):
    assert cli("export", shop, "--format", "agent-skills", "--out", tmp_path / "export").exit_code == 0
    folders = [ROOT / name for name in ("generator", "runtime/skillgen_runtime", "templates", "docs", "examples")]
    files = [file for folder in (*folders, shop, tmp_path / "export") for file in folder.rglob("*")]
    files += [*ROOT.glob("*.md"), ROOT / ".pre-commit-hooks.yaml", ROOT / "Makefile"]
    texts = {file: file.read_text("utf-8") for file in files if file.is_file() and file.suffix not in (".pyc", ".png")}
    assert {file: found[0] for file, text in texts.items() if (found := INSTALLS.search(text))} == {}


def test_the_ci_example_installs_from_git_and_fails_on_a_stale_package(shop_copy):
    workflow = yaml.safe_load((ROOT / "examples/ci/skills.yml").read_bytes())
    assert workflow["env"]["SKILLGEN_SOURCE"].startswith("git+https://")
    commands = {name: [step["run"] for step in job["steps"] if "run" in step] for name, job in workflow["jobs"].items()}
    assert {steps[0] for steps in commands.values()} == {'pip install "$SKILLGEN_SOURCE"'}
    check = shlex.split(commands["test"][1].replace("$PACKAGE", shop_copy.as_posix()))[1:]
    assert cli("update", shop_copy, "--spec", ROOT / "specs/shop.yaml").exit_code == 0
    assert cli(*check).exit_code == 0
    write(shop_copy / "overrides.yaml", {"skills": {"place_order": {"use_when": "The basket is ready."}}})
    assert cli(*check).exit_code == 1
