"""Arguments that the gate took before an edit and refuses after it are always reported as a breaking change.

SKILLGEN_DIFF_ROUNDS runs more rounds, each of which edits 120 random operations.
"""

import copy
import json
import os
import random
import re
from collections import Counter, defaultdict
from unittest import mock

import pytest

from skillgen.tools import comparing
from skillgen_runtime.schema import Definitions, children, compile_schema, types_in
from support import STRING, cli, document, obj, operation, parameter, ref, write

NAMES = ["a", "b", "c", "d"]
STRINGS = ["", "a", "b", "ab", "abc", "B7", "abcdef", "2030-01-31", "2030-01-31T09:30:00Z", "me@example.com"]
NUMBERS = [-1, 0, 0.5, 1, 1.5, 2, 3, 4, 6, 10]
SCALARS = [*STRINGS, *NUMBERS, True, False, None]
TYPES = ["string", "integer", "number", "boolean", "array", "object"]


class Author:
    """Writes and edits the schemas of one operation, which has three shared schemas of its own."""

    def __init__(self, seed, prefix):
        self.random, self.shared = random.Random(seed), [f"{prefix}{letter}" for letter in "XYZ"]
        self.pick = self.random.choice

    def some(self, values, least=1, most=3):
        return self.random.sample(values, self.random.randint(least, most))

    def schema(self, depth, kind=None):
        roll = self.random.random()
        if not kind and roll < 0.12:
            return ref(self.pick(self.shared))
        if not kind and roll < 0.3 and depth:
            same = self.pick([None, None, "object", "object", "string", "number"])
            branches = [self.schema(depth - 1, same) for _ in range(self.random.randint(2, 3))]
            return {self.pick(["anyOf", "oneOf", "oneOf", "allOf"] if same else ["anyOf", "oneOf"]): branches}
        if not kind and roll < 0.34:
            names = self.some(self.shared, 2)
            tag = {"propertyName": "a"} | self.pick([{}, {"mapping": dict(zip("ab", names, strict=False))}])
            return {"oneOf": list(map(ref, names)), "discriminator": tag}
        found = {"type": kind or self.pick(TYPES if depth else TYPES[:4])}
        if found["type"] == "object":
            found["properties"] = {name: self.schema(max(depth - 1, 0)) for name in self.some(NAMES)}
            found["required"] = self.some(list(found["properties"]), 0, 1)
        if found["type"] == "array":
            found["items"] = self.schema(max(depth - 1, 0))
        for _ in range(self.pick([0, 0, 1, 2])):
            found |= self.keyword(found["type"], depth)
        return found

    def keyword(self, kind, depth):
        return self.pick(self.makers(kind, depth))()

    def makers(self, kind, depth):
        pick, some = self.pick, self.some

        def inner(kind=None):
            return self.schema(max(depth - 1, 0), kind)

        def needs():
            return {"required": some(NAMES, 1, 2)}

        def test():
            return pick([needs(), {"properties": {pick(NAMES): {"enum": some(SCALARS)}}}])

        makers = {
            "string": [
                lambda: {pick(["minLength", "maxLength"]): pick([0, 1, 2, 3])},
                lambda: {"pattern": pick(["^a", "^[a-z]+$", "b", ".*"])},
                lambda: {"format": pick(["date", "date-time", "email", "other"])},
                lambda: {"enum": some(STRINGS, 1, 4)},
                lambda: {"const": pick(STRINGS)},
                lambda: {"not": pick([{"enum": some(STRINGS)}, inner("string")])},
            ],
            "number": [
                lambda: {pick(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]): pick(NUMBERS)},
                lambda: {"multipleOf": pick([0.5, 1, 2, 3])},
                lambda: {"enum": some([0, 1, 2, 3, 4])},
                lambda: {"not": inner(pick(["number", "integer"]))},
            ],
            "boolean": [lambda: {"const": pick([True, False])}],
            "array": [
                lambda: {pick(["minItems", "maxItems", "minContains"]): pick([0, 1, 2])},
                lambda: {"uniqueItems": True},
                lambda: {pick(["items", "contains", "unevaluatedItems"]): inner()},
                lambda: {"prefixItems": [inner() for _ in range(pick([1, 2]))]},
            ],
            "object": [
                needs,
                lambda: {"additionalProperties": pick([False, True, inner()])},
                lambda: {"unevaluatedProperties": False},
                lambda: {pick(["minProperties", "maxProperties"]): pick([1, 2])},
                lambda: {"patternProperties": {pick(["^a", "^[b-x]"]): inner()}},
                lambda: {"propertyNames": pick([{"enum": some(NAMES, 2, 4)}, {"pattern": "^[a-c]"}])},
                lambda: {"dependentRequired": {pick(NAMES): some(NAMES, 1, 2)}},
                lambda: {"dependentSchemas": {pick(NAMES): test()}},
                lambda: {pick(["anyOf", "oneOf"]): [test(), test()]},
                lambda: {"not": test()},
                lambda: {"if": test(), pick(["then", "else"]): test()},
            ],
        }
        anywhere = [lambda: {"nullable": True}, lambda: {"readOnly": True}]
        return makers.get(kind.replace("integer", "number"), []) * 3 + anywhere

    def broad(self):
        """The parts of a tangled operation, before and after a few edits anywhere."""
        before = self.parts()
        after = copy.deepcopy(before)
        for _ in range(self.pick([1, 1, 2, 3])):
            self.edit(after)
        return before, after

    def focused(self):
        """The same for one keyword of one value, so that no other break hides one that was missed."""
        kind = self.pick(["string", "string", "number", "integer", "array", "object", "object", "object"])
        base = {"type": kind} | ({"properties": {name: {} for name in NAMES}} if kind == "object" else {})
        maker, roll = self.pick(self.makers(kind, 1)), self.random.random()
        pair = [base | maker(), base | maker()]
        if roll < 0.1:
            pair = [base | {"nullable": True}, base]
        elif roll < 0.2 and kind != "object":
            values = self.some(STRINGS, 2, 4)
            pair = [{"enum": values}, {"enum": values[1:]}]
        elif roll < 0.3:
            pair = [{"anyOf": pair}, {"oneOf": pair}]
        elif roll < 0.7:
            pair[0] = base
        outer, inner, other = self.shared
        wrap = self.pick([ref, ref, lambda name: {"allOf": [ref(name)]}, lambda name: obj("a", a=ref(name))])
        shared = {outer: obj("a", a=wrap(inner)), other: obj(a=STRING)}
        parts = {"body": obj("a", a=ref(outer)), "required": True, "parameters": []}
        return [parts | {"shared": shared | {inner: schema}} for schema in pair]

    def edit(self, parts):
        nodes, pending = [], [parts["body"], *(one["schema"] for one in parts["parameters"]), *parts["shared"].values()]
        while pending:
            if isinstance(node := pending.pop(), dict):
                nodes.append(node)
                pending += children(node)
        node, roll = self.pick(nodes), self.random.random()
        lists = [value for key, value in node.items() if isinstance(value, list) and value]
        if roll < 0.06:
            one = self.pick(parts["parameters"])
            one |= self.pick([{"required": not one["required"]}, {"name": one["name"] + "x"}, {"in": "header"}])
        elif roll < 0.1:
            parts["required"] = not parts["required"]
        elif roll < 0.22 and node:
            del node[self.pick(list(node))]
        elif roll < 0.32 and lists:
            self.pick([lambda one: one.pop(), lambda one: one.reverse()])(self.pick(lists))
        elif roll < 0.42 and node.get("properties"):
            name = self.pick(NAMES)
            node["properties"].pop(name) if name in node["properties"] else node["properties"].update(
                {name: self.schema(1)}
            )
        elif roll < 0.6 and (keys := sorted(node.keys() & {"anyOf", "oneOf", "allOf"})):
            added = {keys[0]: [*node[keys[0]], self.schema(1)]}
            node |= added if roll < 0.52 else {self.pick(["anyOf", "oneOf"]): node.pop(keys[0])}
        elif roll < 0.66:
            node["type"] = self.pick([self.pick(TYPES), self.some([*TYPES, "null"], 2)])
        elif roll < 0.74:
            other = self.schema(1, self.pick([None, *types_in(node)[:1]]))
            wrapped = {self.pick(["anyOf", "oneOf", "allOf"]): [dict(node), other]}
            node.clear()
            node |= self.pick([wrapped, wrapped, other])
        else:
            node |= self.keyword(self.pick(types_in(node) or TYPES), 1)

    def parts(self):
        return {
            "body": self.schema(2, self.pick(["object", "object", None])),
            "required": self.pick([True, False]),
            "parameters": [parameter("q", schema=self.schema(0, self.pick(TYPES[:5])))],
            "shared": {name: self.schema(1, "object") for name in self.shared},
        }

    def value(self, schema, shared, depth=0):
        """A value that may well fit. It makes up no name for an object that lists its fields, except x."""
        parts, pending = [], [schema]
        while pending and len(parts) < 12:
            if isinstance(part := pending.pop(), dict):
                parts.append(part)
                pending += [shared[part["$ref"].rpartition("/")[2]]] if "$ref" in part else []
                pending += part.get("allOf", ())
                pending += (self.pick(part[key]) for key in ("anyOf", "oneOf") if key in part)

        def each(key):
            return [part[key] for part in parts if key in part]

        if values := [*each("const"), *(value for found in each("enum") for value in found)]:
            return self.pick(values)
        kind = self.pick(next(filter(None, map(types_in, parts)), [*TYPES, "null"]))
        if kind == "array":
            prefix, rest = self.pick(each("prefixItems") or [[]]), self.pick(each("items") or [{}])
            size = self.pick([0, 1, 1, 2, 3]) * (depth < 4)
            return [self.value([*prefix[n:], rest][0], shared, depth + 1) for n in range(size)]
        if kind == "object":
            fields = {name: inner for found in reversed(each("properties")) for name, inner in found.items()}
            needed, others = [name for found in each("required") for name in found], each("additionalProperties")
            extra = [] if False in others else [*NAMES, "x"] if others or not fields else ["x"]
            names = [name for name in (*fields, *extra) if self.random.random() < 0.4 and depth < 4]
            return {
                name: self.value(fields.get(name, self.pick(others or [{}])), shared, depth + 1)
                for name in (needed * (depth < 6) + names)
            }
        whole = [number for number in NUMBERS if number == int(number)]
        pools = {"string": STRINGS, "number": NUMBERS, "integer": whole, "boolean": [True, False], "null": [None]}
        return self.pick(pools[kind])


def assemble(each):
    paths, shared = {}, {}
    for key, parts in each.items():
        found = operation(f"create{key}", *parts["parameters"], body=parts["body"] or {"title": "Anything"})
        found["requestBody"]["required"] = parts["required"]
        paths[f"/{key}"], shared = {"post": found}, shared | parts["shared"]
    return document(paths, components={"schemas": shared})


def without(value, names, depth=0):
    if isinstance(value, list):
        return [without(item, names, depth + 1) for item in value]
    if isinstance(value, dict):
        return {key: without(item, names, depth + 1) for key, item in value.items() if not depth or key not in names}
    return value


def play(seed, folder):
    """Counts the outcomes of one round, and fails on a break that went unreported."""
    authors = {f"Op{n}": Author(f"{seed} {n}", f"Op{n}") for n in range(120)}
    pairs = {key: author.broad() if n < 60 else author.focused() for n, (key, author) in enumerate(authors.items())}
    before, after = ({key: pair[side] for key, pair in pairs.items()} for side in (0, 1))
    files = [str(write(folder / f"{name}.json", assemble(each))) for name, each in (("old", before), ("new", after))]
    changes = defaultdict(list)
    with mock.patch.object(comparing, "changes_between", wraps=comparing.changes_between) as compared:
        reply = cli("diff", *files, "--json")
    for change in json.loads(reply.stdout):
        changes[change["operation"].removeprefix("POST /")].append(change)
    old, new = (planned.plan for planned in compared.call_args.args[:2])  # planning again takes seconds
    schemas = [
        {one.path[1:]: Definitions(plan.inputs).attach(one.request.schema) for one in plan.skills}
        for plan in (old, new)
    ]
    counts = Counter()
    for key in sorted(schemas[0].keys() & schemas[1].keys()):
        was, now = (compile_schema(found[key]).is_valid for found in schemas)
        calls = [call for _ in range(150) if was(call := authors[key].value(schemas[0][key], old.inputs))]
        refused = [call for call in calls if not now(call)]
        reported = any(change["severity"] == "breaking" for change in changes[key])
        counts[f"{'refused' if refused else 'none refused'}, {'breaking' if reported else 'not breaking'}"] += 1
        if refused and not reported:
            # The documented exception: the call used a name that its object did not list, and now does.
            added = (one["message"] for one in changes[key] if one["kind"] == "input-field-added")
            names = {re.search(r"(\w+) is new", message)[1] for message in added}
            missed = [call for call in refused if was(rest := without(call, names)) and not now(rest)]
            assert not missed, json.dumps([seed, key, min(missed, key=lambda call: len(str(call))), changes[key]])
    return counts


@pytest.mark.parametrize("seed", range(int(os.environ.get("SKILLGEN_DIFF_ROUNDS", "4"))))
def test_arguments_that_passed_and_are_now_refused_are_a_breaking_change(seed, tmp_path):
    counts = play(seed, tmp_path)

    assert counts["refused, breaking"] >= 20
    assert counts["none refused, not breaking"] >= 15
