"""All that skillgen writes can be checked out on Windows and macOS, whatever the document calls things."""

import re

from support import STRING, cli, document, generate, obj, operation, ref, write

DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
LONG = "very_" * 70 + "long"
NAMES = [
    *("con", "CON", "Nul", "aux.txt", "com1", "LPT9", "prn ", "pet", "Pet", "PET", "p-e-t", "a.", 'a<b>:"|?*'),
    *("caf\xe9", "cafe\u0301", "stra\xdfe", "\u212aey", "key", "订单", "..", "Models", "README", LONG, f"{LONG}er"),
]
OWN = """
from pydantic import BaseModel
from skillgen_runtime import skill

class Nothing(BaseModel):
    pass

def nothing(given: Nothing) -> Nothing:
    "Do nothing."

a, b, c, d = (skill(name=name, effect="read")(nothing) for name in ("Find", "find", "PRN", "all-skills"))
"""


def check(folder):
    paths = [path.relative_to(folder) for path in folder.rglob("*") if "__pycache__" not in path.parts]
    assert len({str(path).lower() for path in paths}) == len(paths) > len(NAMES)
    for path in paths:
        assert re.fullmatch(r"[\w.-]*[\w-]", path.name, re.ASCII) and not DEVICE.fullmatch(path.name), path
        assert len(str(path)) <= 150, path


def test_awkward_names_give_portable_paths(tmp_path):
    schemas = {name: obj(**{LONG: obj(a=STRING)}) for name in NAMES}
    paths = {
        f"/{index}": {"post": operation(name, body=obj(a=ref(name)), reply=ref(name), tags=[name])}
        for index, name in enumerate(NAMES)
    }
    for verb in ("con", "import", "2"):  # a name that is cut leaves its verb alone
        paths[f"/x/{verb}"] = {"post": operation(f"{verb}_{'x' * 70}", summary=f"{verb} a thing")}
    paths["/time"] = {"get": operation("getTime")}
    package = generate(document(paths, components={"schemas": schemas}), tmp_path)
    assert not list(package.glob("*/import.py")) and all(one.stem.isidentifier() for one in package.rglob("*.py"))

    flows = [{"workflowId": name, "steps": [{"stepId": "a", "operationId": "getTime"}]} for name in NAMES]
    arazzo = write(tmp_path / "flows.json", {"arazzo": "1.0.0", "workflows": flows})
    assert cli("from-arazzo", arazzo, package, "--strict").exit_code == 0
    check(package)

    write(package / "custom/own.py", OWN)
    assert cli("export", package, "--format", "agent-skills", "--out", tmp_path / "agent").exit_code == 0
    check(tmp_path / "agent")
    page = tmp_path / "agent/demo-custom/SKILL.md"
    links = re.findall(r"\]\((.*?)\)", page.read_text(encoding="utf-8"))
    assert len(set(links)) == 4 and all((page.parent / link).is_file() for link in links)
