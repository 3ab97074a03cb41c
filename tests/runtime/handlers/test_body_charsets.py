"""A body is labelled with the charset that it is written in."""

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import STRING, document, generate, obj, operation

# The media type, its schema and the argument that takes the text.
BODIES = {
    "add_note": ("text/plain", STRING, "body"),
    "add_record": ("application/xml", obj(name=STRING) | {"xml": {"name": "record"}}, "name"),
    "add_form": ("application/x-www-form-urlencoded", obj(name=STRING), "name"),
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    paths = {}
    for name, (media, schema, _) in BODIES.items():
        body = {"required": True, "content": {f"{media}; charset=ISO-8859-1": {"schema": schema}}}
        paths[f"/{name}"] = {"post": operation(name, requestBody=body)}
    return generate(document(paths), tmp_path_factory.mktemp("charsets"))


@pytest.mark.parametrize("name", BODIES)
@pytest.mark.parametrize(("text", "charset"), [("Zoe", "ISO-8859-1"), ("Zoë", "utf-8")])
def test_the_label_is_true_of_the_bytes(package, server, name, text, charset):
    media, _, argument = BODIES[name]
    server.answer(Reply())
    with load(package, base_url=server.url) as skills:
        skills.call(name, {argument: text})
    assert server.only.headers["Content-Type"] == f"{media}; charset={charset}"
