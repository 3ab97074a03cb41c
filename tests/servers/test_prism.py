"""Prism, a validator that shares no code with skillgen, judges the request of every skill's standard example."""

import json
import re
from contextlib import contextmanager

import httpx2
import pytest

from serving import ROOT, free_port, generate, serving, tool
from skillgen_runtime import load

pytestmark = pytest.mark.servers

SHOP = ROOT / "specs" / "shop.yaml"
PUBLIC = ROOT.parent / "shared" / "specs"
DOCUMENTS = [
    SHOP,
    *(PUBLIC / name for name in ("petstore-2.0.json", "petstore-3.0.yaml", "petstore-3.1.json", "museum.yaml")),
]


@contextmanager
def prism(document, folder):
    if document.suffix == ".json" and "swagger" in (content := json.loads(document.read_bytes())):
        # Prism refuses every body for a Swagger 2.0 operation with no `consumes`, so its copy names the usual default.
        document = folder / document.name
        document.write_text(json.dumps({"consumes": ["application/json"]} | content))
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    options = ["--errors", "--multiprocess=false", "--host", "127.0.0.1", "--port", str(port)]
    with serving(
        [tool("prism/node_modules/.bin/prism"), "mock", document, *options], ready_url=url, log=folder / "log"
    ):
        yield url


def objections(reply):
    """What Prism holds against a request. Its complaints about its own mock reply do not count."""
    violations = json.loads(reply.headers.get("sl-violations", "[]"))
    against_request = [found["message"] for found in violations if found["location"][0] != "response"]
    # The status alone says nothing: where a document declares only errors, Prism mocks one for a good request.
    problem = re.search(r"/prism/errors#(\w+)", reply.text)  # no such path or method, for example
    return against_request + ([problem[1]] if problem and problem[1] != "VIOLATIONS" else [])


def standard_calls(package, url):
    """Each skill's name, with the reply to its standard example. An envelope leaves out the header with the verdict."""
    replies = []
    spy = httpx2.Client(event_hooks={"response": [httpx2.Response.read, replies.append]})
    with load(package, base_url=url) as skills:
        schemes = skills[next(iter(skills))].handler.api.schemes
    # Prism checks only that a credential is there. A ready token also keeps OAuth2 from the document's token URL.
    with spy, load(package, base_url=url, credentials=dict.fromkeys(schemes, "any-secret"), http_client=spy) as skills:
        for name in skills:
            replies.clear()
            result = skills.call(name, skills[name].examples[0].arguments, confirmed=True)
            assert len(replies) == 1, f"{name}: {result}"
            yield name, replies[0]


@pytest.mark.parametrize("document", DOCUMENTS, ids=lambda document: document.stem)
def test_prism_accepts_every_standard_example(document, tmp_path):
    if document != SHOP and not PUBLIC.is_dir():
        pytest.skip("the public documents are read from ../shared/specs, which is not there")
    package = generate(document, tmp_path)
    with prism(document, tmp_path) as url:
        verdicts = {name: objections(reply) for name, reply in standard_calls(package, url)}
    assert verdicts
    assert {name: found for name, found in verdicts.items() if found} == {}


def test_prism_catches_wrong_requests(tmp_path):
    """The control: faults planted in five skills are caught, and no other skill is blamed."""
    faults = {
        "query_order": ('"/orders/{order_id}"', '"/order/{order_id}"', "NO_PATH_MATCHED"),
        "revoke_coupon": ("API.delete(", "API.put(", "NO_METHOD_MATCHED"),
        "check_stock": ("replies=", "auth=[], replies=", "security"),
        "find_orders_by_phone": ("InQuery()", 'InQuery("mobile")', "'phone'"),
        "ship_order": ('Literal["courier", "freight", "postal"]', 'Annotated[str, InBody("courier")]', "'carrier'"),
    }
    package = generate(SHOP, tmp_path)
    for name, (right, wrong, _) in faults.items():
        (module,) = package.glob(f"*/{name}.py")
        assert right in module.read_text()
        module.write_text("from skillgen_runtime.v1 import InBody\n" + module.read_text().replace(right, wrong))

    with prism(SHOP, tmp_path) as url:
        verdicts = {name: objections(reply) for name, reply in standard_calls(package, url)}
    assert {name for name, found in verdicts.items() if found} == set(faults)
    for name, (_, _, reason) in faults.items():
        assert reason in " ".join(verdicts[name])
