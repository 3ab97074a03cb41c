"""Reordering a document, or converting it between YAML and JSON, changes nothing that is generated."""

import json
import random
import shutil

import pytest
import yaml

from skillgen.spec.parse import parse
from skillgen_runtime import load
from support import (
    INTEGER,
    ROOT,
    SPECS,
    STRING,
    as_json,
    document,
    generate,
    listing,
    obj,
    operation,
    parameter,
    snapshot,
    write,
)

SETS = ("parameters", "required", "enum", "type", "consumes", "produces", "schemes")
DATA = ("example", "examples", "default", "const", "enum")
FILE = {"type": "string", "format": "binary"}
# XML elements keep the author's order, and the other one has a reference to a parameter by its index.
ORDER_COUNTS = ("xml-body", "refs-escaped-and-deep")
CASES = [
    file.parent
    for file in sorted((ROOT / "tests/cases").glob("*/expect.json"))
    if "refused" not in json.loads(file.read_bytes()) and file.parent.name not in ORDER_COUNTS
]


def reordered(value, arrange, steps=()):
    """A copy with `arrange` applied to each mapping's keys and each list that is a set."""
    if isinstance(value, dict):
        return {key: reordered(value[key], arrange, (*steps, key)) for key in arrange(list(value))}
    if not isinstance(value, list):
        return value
    items = [reordered(item, arrange, (*steps, None)) for item in value]
    is_set = steps == ("tags",) or (steps and steps[-1] in SETS and not set(steps[:-1]) & set(DATA))
    return arrange(items) if is_set else items


def shuffler(seed):
    chance = random.Random(seed)
    return lambda items: chance.sample(items, len(items))


def backwards(items):
    return items[::-1]


def by_alphabet(items):
    return sorted(items, key=str)


def output(spec, folder, name="demo"):
    return comparable(generate(spec, folder, name=name))


def comparable(package):
    files = {name: content.decode() for name, content in snapshot(package).items()}
    manifest = json.loads(files["manifest.json"])
    del manifest["options"]["spec"]
    return files | {"manifest.json": json.dumps(manifest)}


class QuotingDumper(yaml.SafeDumper):
    """PyYAML writes YAML 1.1, and would leave text such as 1e3 bare, which 1.2 reads as a number."""


QuotingDumper.add_representer(str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, '"'))


def as_yaml(value):
    return yaml.dump(value, Dumper=QuotingDumper, sort_keys=False)


@pytest.mark.parametrize(
    ("arrange", "suffix"), [(shuffler(1), "json"), (shuffler(2), "yaml"), (backwards, "yaml"), (by_alphabet, "json")]
)
def test_the_shop_in_any_order_and_format(arrange, suffix, shop, tmp_path):
    changed = reordered(parse((SPECS / "shop.yaml").read_bytes(), "shop.yaml"), arrange)
    spec = write(tmp_path / f"shop.{suffix}", as_yaml(changed) if suffix == "yaml" else changed)
    assert output(spec, tmp_path, "shop") == comparable(shop)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_each_case_shuffled_and_as_json(case, tmp_path):
    copy = shutil.copytree(case, tmp_path / "shuffled")
    for file in sorted([*copy.rglob("*.yaml"), *copy.rglob("*.json")]):
        write(file, json.dumps(reordered(parse(file.read_bytes(), file.name), shuffler(case.name))))
    assert output(next(copy.glob("openapi.*")), tmp_path / "b") == output(next(case.glob("openapi.*")), tmp_path / "a")


def test_what_yaml_spells_in_its_own_way(tmp_path):
    text = """\
openapi: 3.0
info: {title: Test, version: 2024-01-31}
paths:
  /rates:
    get:
      description: |
        Lists the rates
        of one day.
      parameters:
        - {name: day, in: query, schema: &day {type: string, format: date, example: 2024-01-31}}
        - {name: until, in: query, schema: {<<: *day}}
        - {name: step, in: query, example: 2.0, schema: {type: number, maximum: 1.0e+3, enum: [1.0, 2.0, 2.5]}}
      responses:
        200: {description: Done, content: {application/json: {example: {rate: 3.0}}}}
"""
    day = {"type": "string", "format": "date", "example": "2024-01-31"}
    step = {"name": "step", "example": 2, "schema": {"type": "number", "maximum": 1000, "enum": [1, 2, 2.5]}}
    parameters = [
        one | {"in": "query"} for one in ({"name": "day", "schema": day}, {"name": "until", "schema": day}, step)
    ]
    done = {"description": "Done", "content": {"application/json": {"example": {"rate": 3}}}}
    get = {"description": "Lists the rates\nof one day.\n", "parameters": parameters, "responses": {"200": done}}
    converted = document({"/rates": {"get": get}}, 3, info={"title": "Test", "version": "2024-01-31"})
    assert output(write(tmp_path / "a.yaml", text), tmp_path / "a") == output(converted, tmp_path / "b")


def test_a_number_that_stands_for_its_text_keeps_its_spelling(tmp_path):
    version = parameter("version", schema={"type": "string", "enum": [2.0, 1.0]})
    servers = [{"url": "http://127.0.0.1:9/{v}", "variables": {"v": {"default": 1.0}}}]
    package = generate(document({"/a": {"get": operation("getThing", version)}}, servers=servers), tmp_path)
    assert listing(package)["get_thing"]["input_schema"]["properties"]["version"]["enum"] == ["1.0", "2.0"]
    assert '"1.0"' in (package / "_api.py").read_text()


def test_namesakes_in_other_files_are_named_whichever_is_met_first(tmp_path):
    for folder, schema in (("east", obj(a=STRING)), ("west", obj(b=INTEGER))):
        write(tmp_path / folder / "Site.json", schema)
    body = obj(one={"$ref": "../east/Site.json"}, two={"$ref": "../west/Site.json"})
    source = document({"/trips": {"post": operation("addTrip", body=body)}})
    assert output(source, tmp_path / "a") == output(reordered(source, backwards), tmp_path / "b")


def test_a_reference_by_index_is_named_for_its_parameter(tmp_path):
    def source(names):
        borrowed = {"$ref": f"#/paths/~1a/get/parameters/{names.index('size')}"}
        paths = {"/a": operation("getA", *map(parameter, names)), "/b": operation("getB", borrowed)}
        return document({path: {"get": found} for path, found in paths.items()})

    assert output(source(["size", "hue"]), tmp_path / "a") == output(source(["hue", "size"]), tmp_path / "b")


def test_arguments_read_in_a_natural_order(tmp_path):
    parameters = [parameter("trace", "header"), *map(parameter, ("end_date", "tag", "start_date"))]
    parameters += [parameter("bin", "path"), parameter("shelf", "path")]
    body = obj("weight", zone=STRING, colour={"enum": ["10x", None, "2x"]}, weight=INTEGER, name=STRING)
    package = generate(document({"/{shelf}/{bin}": {"put": operation("updateBin", *parameters, body=body)}}), tmp_path)
    properties = listing(package)["update_bin"]["input_schema"]["properties"]
    assert " ".join(properties) == "shelf bin weight start_date end_date tag trace name colour zone"
    assert properties["colour"]["enum"] == ["2x", "10x", None]


def test_lists_whose_order_has_meaning_keep_it(tmp_path):
    pair = {"type": "array", "prefixItems": [STRING, INTEGER], "examples": [["z", 2], ["a", 1]]}
    level = {"enum": [2, 1], "x-enum-varnames": ["High", "Low"]}
    kept = {"tags": ["z", "a"], "security": [{"z": []}, {"a": []}], "servers": [{"url": "/z"}, {"url": "/a"}]}
    package = generate(document({"/a": {"post": operation("addThing", body=obj(p=pair, n=level), **kept)}}), tmp_path)
    found = json.loads((package / "source.json").read_bytes())["paths"]["/a"]["post"]
    assert {key: found[key] for key in kept} == kept
    assert found["requestBody"]["content"] == as_json(
        obj(p=pair, n={"enum": [1, 2], "x-enum-varnames": ["Low", "High"]})
    )


@pytest.mark.parametrize("swagger", [False, True])
def test_xml_elements_keep_the_authors_order(swagger, server, tmp_path):
    inner = {"$ref": "#/definitions/Size" if swagger else "#/components/schemas/Size"}
    crate, schemas = obj(zone=STRING, size=inner) | {"xml": {"name": "c"}}, {"Size": obj(w=INTEGER, h=INTEGER)}
    if swagger:
        post = operation("addCrate", {"name": "body", "in": "body", "schema": crate}, consumes=["text/xml"])
        source = {"swagger": "2.0", "paths": {"/crates": {"post": post}}, "definitions": schemas}
    else:
        post = operation("addCrate", requestBody={"content": {"text/xml": {"schema": crate}}})
        source = document({"/crates": {"post": post}}, components={"schemas": schemas})
    with load(generate(source, tmp_path), base_url=server.url) as skills:
        skills.call("add_crate", {"size": {"h": 1, "w": 2}, "zone": "z"})
    assert server.only.body.endswith(b"<c><zone>z</zone><size><w>2</w><h>1</h></size></c>")


@pytest.mark.parametrize("arrange", [list, backwards])
@pytest.mark.parametrize(
    ("upload", "arguments"),
    [(obj("file", file=FILE, note=STRING), ["note", "file"]), (obj(file=FILE, note=STRING), ["note", "url"])],
    ids=["a required file", "an optional one"],
)
def test_multipart_is_chosen_by_its_content_and_lists_files_last(upload, arguments, arrange, tmp_path):
    content = {"multipart/form-data": {"schema": upload}} | as_json(obj(url=STRING, note=STRING))
    source = document({"/scans": {"post": operation("addScan", requestBody={"content": content})}})
    assert list(listing(generate(reordered(source, arrange), tmp_path))["add_scan"]["arguments"]) == arguments
