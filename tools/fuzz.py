"""Fuzzes the parsers that skillgen has of its own, with atheris. It sends nothing, and writes to a temporary folder.

An input is lines of text. A finding is an error that the parser does not declare, a broken promise, or a hang.
"""

import argparse
import subprocess
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import atheris
import httpx2

with atheris.instrument_imports(include=["skillgen", "skillgen_runtime"]):
    from skillgen.plan.identity import clashes, names
    from skillgen.spec.bundle import bundle
    from skillgen.spec.load import DocumentFiles
    from skillgen.spec.normalise import Document, normalise
    from skillgen.spec.refs import Resolver
    from skillgen.spec.select import operations
    from skillgen.support.diagnostics import Diagnostics, InputError
    from skillgen_runtime.common import jsonio
    from skillgen_runtime.common.errors import Refusal
    from skillgen_runtime.engine.call import Call, Caller, LoadedSkill, Progress
    from skillgen_runtime.engine.settings import Settings
    from skillgen_runtime.handlers.http.paging.links import LinkContext
    from skillgen_runtime.handlers.http.paging.next_page import find_next_page
    from skillgen_runtime.handlers.http.request import build_request
    from skillgen_runtime.handlers.workflows.criteria import Criterion
    from skillgen_runtime.handlers.workflows.expressions import evaluate, paths_in
    from skillgen_runtime.v1 import Api, Arg, Endpoint, InputModel, SkillSpec

API = Api(file="", env_prefix="FUZZ")
SETTINGS = Settings(api=API, base_url="http://127.0.0.1:9/base", environ={})
VALUES = {"a": 'it\'s "x"', "n": 2, "f": 1.5, "no": None, "list": [1, {"a": "b"}, []], "x.y": {"~/": True}}
SCOPE = {"statusCode": 200, "inputs": VALUES, "response": {"body": VALUES, "header": {"link": "x"}}}
PAGERS = {
    "integer": ("page", "per_page", "offset", "limit", "start"),
    "string": ("cursor", "after", "before", "page_token", "from"),
    "number": ("skip",),
}


class InMemory(DocumentFiles):
    """A document whose other files are all alike, so that no reference reaches a disk or a host."""

    def __init__(self, root: dict[str, Any], uri: str) -> None:
        self.root, self.name, self.uri = root, "api.json", uri
        self._read, self._follow_anywhere = {uri: root}, False

    def _load(self, uri: str) -> Any:
        if not uri.endswith(".json") or len(self._read) > 5:
            raise InputError("ref-dangling", self.label(uri), "There is no such file.", "")
        return self.root


def read(root: dict[str, Any], uri: str = "file:///specs/api.json") -> Document:
    resolver, report = Resolver(InMemory({"openapi": "3.1.0", **root}, uri)), Diagnostics()
    return normalise(bundle(resolver, list(operations(resolver, report)), report), "api.json", None, report)


def call_of(endpoint: Endpoint, schemas: dict[str, Any], arguments: dict[str, Any]) -> Call:
    spec = SkillSpec(
        **dict.fromkeys(("name", "description", "namespace", "version"), cast(Any, "")),
        effect="read",
        input_schema={"type": "object", "properties": schemas},
        input_model=InputModel,
        output=InputModel,
        handler=endpoint,
    )
    return Call(LoadedSkill(spec, "", SETTINGS), arguments, Caller(""), cast(Any, None), Progress())


def references(schema: str, inner: str, parameter: str, item: str, own_id: str) -> None:
    named = {"$id": own_id, "$anchor": "top", "allOf": [{"$ref": inner}], "properties": {"a/b~c %": {}, "0": True}}
    reply = {"content": {"application/json": {"schema": {"$ref": schema, "discriminator": {"mapping": {"a": inner}}}}}}
    root = {
        "paths": {
            "/a": {"get": {"parameters": [{"$ref": parameter}], "responses": {"200": reply}}},
            "/b": {"$ref": item},
        },
        "components": {"schemas": {"A": named, "B": {}}, "parameters": {"P": {"name": "p", "in": "query"}}},
    }
    for uri in ("file:///specs/api.json", "http://127.0.0.1:9/api.json"):
        with suppress(InputError):
            read(root, uri)


def paths(template: str, value: str, other: str, style: str, _: str) -> None:
    document = read({"paths": {template: {"get": {}}}})
    for entry in document.entries:
        name = clashes.assign_names(document, {}, set())[entry.key]
        assert names.PORTABLE.fullmatch(name) and names.PORTABLE.fullmatch(names.namespace_of(entry)), "a bad name"
        names.resource_of(entry, name)
        holders = [cast(Any, one).name for one in entry.operation.parameters or ()]
        places = {one: Arg("path", one, style=style or None, allow_reserved=style == "reserved") for one in holders}
        endpoint = Endpoint(API, "GET", template, arguments=places)
        given = {one: other if index else value for index, one in enumerate(holders)}
        plain = build_request(endpoint, call_of(endpoint, {}, dict.fromkeys(holders, "zq"))).build().url
        assert plain.raw_path.count(b"zq") >= len(holders), "a value was not sent"
        with suppress(Refusal):
            url = build_request(endpoint, call_of(endpoint, {}, given)).build().url
            assert url.netloc == b"127.0.0.1:9" and url.raw_path.startswith(b"/base"), "the request left the API"
            counts = [(one.raw_path.partition(b"?")[0].count(b"/"), one.query.count(b"&")) for one in (url, plain)]
            assert counts[0] == counts[1], "a value left its place"


def paging(link: str, body: str, declared: str, arguments: str, total: str) -> None:
    schemas = {name: {"type": kind} for kind in PAGERS for name in PAGERS[kind] if name in declared}
    endpoint = Endpoint(API, "GET", "/items", arguments={name: Arg("query", name) for name in schemas})
    spec = call_of(endpoint, schemas, {}).spec
    try:
        data, given = jsonio.loads(body or "[1]"), spec.validator.admit(jsonio.loads(arguments or "{}"))
    except (ValueError, Refusal):
        return
    headers = [(name, value.encode()) for name, value in ((b"Link", link), (b"X-Total-Count", total)) if value]
    sent = build_request(endpoint, call_of(endpoint, schemas, given))
    context = LinkContext(sent, sent, endpoint.path, pinned=(), credential_parameters=(), secrets=())
    page = find_next_page(spec, given, httpx2.Headers(headers), data, continued=False, link_context=lambda: context)
    following = page.arguments
    if following is not None:
        assert following.keys() <= schemas.keys() and spec.validator.passes(following), "the next page is refused"


def expressions(text: str, context: str, *_: str) -> None:
    """What is accepted when a workflow is brought in must not raise when it runs."""
    for kind in ("simple", "regex", "jsonpath"):
        criterion = Criterion.model_validate({"condition": text, "context": context, "type": kind})
        try:
            criterion.paths()
        except ValueError:
            continue
        assert isinstance(criterion.holds(SCOPE), bool), "a criterion is neither true nor false"
    for value in (text, *({"context": context, "selector": text, "type": k} for k in ("jsonpath", "jsonpointer"))):
        try:
            list(paths_in(value))
        except ValueError:
            continue
        jsonio.dumps(evaluate([value], SCOPE)).encode()


SEEDS = {
    references: [
        "#/components/schemas/A\n#/components/schemas/B\n#/components/parameters/P\n#/paths/~1a\nurn:a",
        "a#top\n../b.json#/components/schemas/A/properties/a~1b~0c%20%25\n#/paths/~1a/get/parameters/0\nb.json\na",
        "http://[::1]:9/a.json?b#/components/schemas/A/allOf/0\nB\nfile:///a.json\n//a/b\nhttp://u:p@127.0.0.1:9/b.json",
    ],
    paths: [
        "/api/v1/users/{id}/keys/{key}:revoke\na/b\n..",
        "/{a}.{b}?c={a}&d#e\n%2e\n;\nreserved",
        "/{a}/search\n.\n\nlabel",
    ],
    paging: [
        '<http://a/b?page=2&per_page=1e3#c>; rel="next last", </?before=a>; rel=prev\n\npage per_page after before',
        '\n{"data":[{"id":"a"}],"has_more":true,"meta":{"next_cursor":"b","total_pages":2}}\ncursor after limit',
        '\n{"items":[1],"next":"/?skip=1.5","total":9,"offset":0}\noffset skip start from page_token\n{"offset":1}\n5',
    ],
    expressions: [
        "$statusCode == 200 && !($inputs.list[1].a != 'it''s' || $response.body#/x.y/~0~1 >= -1.5e3) || null",
        "$..list[?@.a == '{$inputs.a}' || match(@, \"a.*\") && length(@) > {$inputs.n}][0:2:1]\n$response.body",
        "^(?<a>\\d{2,}|[a-z])+{$response.header.Link}$ {$steps.a.outputs.b}\n$inputs.a",
    ],
}


def fuzz(name: str, folder: Path, seconds: int) -> None:
    """Each kind of finding is printed once, and the run goes on."""
    target = next(one for one in SEEDS if one.__name__ == name)
    seen = set()

    def attempt(data: bytes) -> None:
        lines = [*data.decode(errors="ignore").split("\n"), *[""] * 4][:5]
        try:
            target(*lines)
        except Exception as error:  # noqa: BLE001
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (kind := f"{type(error).__name__} at {frame.filename}:{frame.lineno}") not in seen:
                seen.add(kind)
                print(f"finding: {kind}: {str(error)[:100]!r}\n  {name}(*{lines!r})", flush=True)
                (folder / "found").touch()

    (corpus := folder / "corpus").mkdir()
    for index, seed in enumerate(SEEDS[target]):
        (corpus / str(index)).write_text(seed, encoding="utf-8")
    options = [f"-max_total_time={seconds}", "-timeout=60", "-max_len=2048", "-print_final_stats=1", "-verbosity=0"]
    atheris.Setup([name, str(corpus), f"-artifact_prefix={folder}/", *options], attempt)
    atheris.Fuzz()


def main() -> int:
    known = [target.__name__ for target in SEEDS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=known, action="append")
    parser.add_argument("--seconds", type=int, default=600, help="for each parser")
    parser.add_argument("--within", type=Path, help=argparse.SUPPRESS)  # libFuzzer ends the process that it runs in
    options, failed = parser.parse_args(), False
    if options.within:
        fuzz(options.only[0], options.within, options.seconds)
    for name in options.only or known:
        print(f"== {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            arguments = ["--only", name, "--seconds", str(options.seconds), "--within", folder]
            done = subprocess.run([sys.executable, __file__, *arguments], check=False)
            failed |= bool(done.returncode) or Path(folder, "found").exists()
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
