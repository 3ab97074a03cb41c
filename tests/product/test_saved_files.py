"""Every kind of file that users bring reads the same, however an editor or a shell saved it."""

import json
import re
import shutil

import pytest

from skillgen.project.folder import load_drafts, load_overrides
from skillgen.spec.parse import parse
from skillgen.spec.read import read_bundle
from skillgen.support.diagnostics import Diagnostics
from skillgen.tools.arazzo.importing import import_workflows
from skillgen_runtime import LoadError
from skillgen_runtime.agents.judging.files import read_scenarios
from skillgen_runtime.cli.inputs import read_grants
from skillgen_runtime.client.package import Package
from skillgen_runtime.common.decoding import decode, encode_like
from skillgen_runtime.testing.evaluation.cases import read_cases
from support import cli, document, generate, operation, write

WORDS = "Café 订单 заказ طلب 🙂"
YAML = {
    "api.yaml": f"""openapi: 3.1.0
info:
  title: {WORDS}
  version: 2024-01-31
paths:
  /notes:
    get:
      description: |
        {WORDS}
        and more
      responses:
        200:
          description: OK
""",
    "overlay.yaml": f"overlay: 1.1.0\nactions:\n  - target: $.info\n    update:\n      title: 2024-01-31 {WORDS}\n",
    "overrides.yaml": f"skills:\n  list_notes:\n    reviewed: 2024-01-31\n    use_when: >\n      {WORDS}\n      too\n",
    "drafts.yaml": f"skills:\n  list_notes:\n    paraphrases:\n      - {WORDS}\n      - 2024-01-31\n",
    "scenarios.yaml": f"scenarios:\n  tone:\n    instructions: {WORDS}\n    labels:\n      late: 2024-01-31\n",
    "grants.yaml": f"{WORDS}: ['order:*']\n7: ['order:read']\n'007': []\n2024-01-31: []\n",
    "flows.yaml": f"""arazzo: 1.0.1
workflows:
  - workflowId: look
    summary: {WORDS}
    steps:
      - stepId: a
        operationId: listNotes
        outputs:
          day: 2024-01-31
""",
}
CASES = f'{{"format": 1}}\n{{"request": "{WORDS}\u2028", "skill": "list_notes"}}\n{{"request": "a", "skill": null}}\n'
FORMS = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: f"\n \n{text}\n\t\n\n",
    "no last line break": str.rstrip,
    "joined": lambda text: "\ufeff" + re.sub(r"\n(?=\S)", "\n\ufeff", text),
    "tabs": lambda text: text.replace(": ", ":\t"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-le"),
}
YAML_FORMS = {
    "markers": lambda text: f"# 注释\n---\n{text}---\n",
    "json": lambda text: json.dumps(parse(text, "a.yaml"), indent="\t", ensure_ascii=False),
}


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    return generate(document({"/notes": {"get": operation("listNotes")}}), tmp_path_factory.mktemp("notes"))


def readings(package, form, cases):
    files = {name: write(package / name, form(text)) for name, text in YAML.items()}
    write(package / "custom/mine.jsonl", cases)
    api, overlays = str(files["api.yaml"]), [str(files["overlay.yaml"])]
    return [
        read_bundle(api, (), (), overlays=overlays, follow_anywhere=False, report=Diagnostics()).normalised(
            Diagnostics()
        )[0],
        load_overrides(package),
        load_drafts(package),
        read_scenarios(files["scenarios.yaml"]),
        read_grants(files["grants.yaml"]),
        import_workflows(files["flows.yaml"], package, Diagnostics()),
        read_cases(Package(package))["user"],
    ]


@pytest.mark.parametrize("name", FORMS | YAML_FORMS)
def test_a_file_reads_as_its_clean_form(notes, name):
    clean = readings(notes, str, CASES)
    assert all(WORDS in str(one) for one in clean)
    assert readings(notes, (FORMS | YAML_FORMS)[name], FORMS.get(name, str)(CASES)) == clean


@pytest.mark.parametrize("name", ["bom", "powershell", "utf-16 big", "utf-16 unmarked"])
def test_what_is_appended_takes_the_encoding_of_the_file(tmp_path, name):
    held = write(tmp_path / "a", FORMS[name](CASES)).read_bytes()
    assert decode(held + encode_like(held, WORDS)) == decode(held) + WORDS


def test_an_empty_overrides_file_is_no_fault_in_any_encoding(notes, tmp_path):
    package = shutil.copytree(notes, tmp_path / "demo")
    write(package / "overrides.yaml", "\r\n".encode("utf-16"))
    assert load_overrides(package).skills == {}


def test_piped_arguments_may_be_utf16(notes, server):
    result = cli("call", notes, "list_notes", "--base-url", server.url, "--args", "-", stdin="{}\r\n".encode("utf-16"))
    assert result.exit_code == 0


@pytest.mark.parametrize("user", ["007", "1.10", "1_0", "0x1f"])
def test_an_id_that_yaml_would_change_grants_nothing_to_another_user(tmp_path, user):
    with pytest.raises(LoadError, match="Put it in quotes"):
        read_grants(write(tmp_path / "grants.yaml", f"{user}: ['*']\n"))
