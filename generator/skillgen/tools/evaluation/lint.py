"""The rules that a skill must meet to be admitted."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from skillgen.plan.wording.descriptions import MAX_CHARACTERS, MAX_CJK_CHARACTERS
from skillgen.plan.wording.headlines import EMPTY_WORDS, terms_of
from skillgen.project.folder import load_overrides
from skillgen.project.layers import merged
from skillgen.project.manifest import read_manifest
from skillgen.support.diagnostics import Diagnostic, InputError
from skillgen.tools.evaluation.injection import find_instruction
from skillgen.tools.evaluation.staleness import stale_warnings
from skillgen.tools.operations import declared_operation
from skillgen.tools.origins import layers_by_name
from skillgen.tools.text import listed
from skillgen_runtime import SkillSpec
from skillgen_runtime.client.package import Package
from skillgen_runtime.common.values import leaves
from skillgen_runtime.language import nearest
from skillgen_runtime.language.terms import fold, words
from skillgen_runtime.language.words import singular, split, wordset
from skillgen_runtime.routing.entries import entry_for
from skillgen_runtime.schema import DEFS, Definitions, children
from skillgen_runtime.testing.evaluation.cases import read_cases

RULES: dict[str, tuple[Literal["error", "warning"], str]] = {
    "instruction-in-text": ("error", "Remove it from the document, or waive the rule if it is harmless."),
    "broken-workflow": ("error", "Mend its steps. For one from Arazzo, mend that file and run from-arazzo again."),
    "long-description": ("error", "Shorten use_when or not_for in overrides.yaml."),
    "few-examples": ("error", "Add examples to the document, or to the skill's declaration."),
    "no-use-when": ("warning", "Add use_when in overrides.yaml."),
    "undescribed-argument": ("warning", "Describe it in the document."),
    "cryptic-argument": ("warning", "Give it a fuller name or description in the document."),
    "deep-nesting": ("warning", "Models fill flat arguments best: flatten it in the API, or give a full example."),
    "no-owner": ("warning", "Set owner in overrides.yaml, or where a hand-written skill or workflow is declared."),
    "float-money": ("warning", "Make it an integer of minor units, or a decimal string, in the API."),
    "overlap": ("warning", "Add a not_for that names the other in overrides.yaml, or exclude one of them."),
    "unknown-neighbour": ("warning", "Mend not_for in overrides.yaml."),
    "no-eval-case": ("warning", "Add a case for it in custom/*.jsonl."),
}
_MAX_NESTING = 3
_GETTING = wordset("retrieve fetch read return show view")
_PLAIN_SHORT_WORDS = wordset(
    "id to by at on cc bcc ip os url sms app org all add end api dns ssl tls cpu html pdf http https mfa"
)

Finding = tuple[str, str]


def lint_package(folder: Path) -> tuple[list[Diagnostic], int]:
    """Return the findings, errors first, and the number of others that `overrides.yaml` waives."""
    package = Package(folder)
    overrides = load_overrides(folder)
    holders = (*overrides.skills.values(), *(rule.set for rule in overrides.rules))
    for code in (*overrides.waive, *(code for own in holders for code in own.waive)):
        if code not in RULES:
            message = f"There is no lint rule {code!r} to waive.{nearest(code, RULES)}"
            raise InputError("bad-override", folder / "overrides.yaml", message, f"The rules are {', '.join(RULES)}.")
    stale_warnings(folder)
    routing, source = package.read("routing.json")["skills"], package.read("source.json")
    routing |= {name: _as_routed(spec) for name, spec in package.custom.items()}
    tested = {case.skill for cases in read_cases(package).values() for case in cases}
    overlaps, replies = _overlaps(routing), Definitions(package.read("models/outputs.json"))
    manifest = read_manifest(folder)
    layers = layers_by_name(folder, manifest, overrides) if manifest and any(own.waive for own in holders) else {}
    found = [Diagnostic("broken-workflow", *pair, *RULES["broken-workflow"][::-1]) for pair in package.broken.items()]
    waived = 0
    for name, entry in package.entries.items():
        spec, own = package.spec(name), merged(layers[name]) if name in layers else overrides.of(name)
        named = re.findall(r"(?:use|用) ([a-z0-9]+_[a-z0-9_]+)", routing[name]["not_for"])
        gone = [other for other in named if other not in package.entries]
        declared = declared_operation(source, entry["operation"]) if entry["operation"] else {}
        findings = [
            *_text(spec, routing[name], declared, package.api.language),
            *_arguments(spec, routing[name]["undescribed"], replies),
            *(("overlap", f"It reads like {one}, and neither says when to use the other.") for one in overlaps[name]),
            *([("few-examples", "It has fewer than two examples.")] if len(spec.examples) < 2 else []),
            *(("unknown-neighbour", f"It points to {other}, which is no skill.") for other in gone),
            *([] if spec.owner else [("no-owner", "It has no owner.")]),
            *([] if name in tested else [("no-eval-case", "No eval case expects it.")]),
        ]
        kept = [pair for pair in findings if pair[0] not in (*overrides.waive, *own.waive)]
        waived += len(findings) - len(kept)
        found += [Diagnostic(code, name, message, RULES[code][1], RULES[code][0]) for code, message in kept]
    return sorted(found, key=lambda finding: list(RULES).index(finding.code)), waived


def _as_routed(spec: SkillSpec) -> dict[str, Any]:
    """Return what `routing.json` would hold for a skill in `custom/`."""
    entry, fields = asdict(entry_for(spec)), spec.input_schema["properties"]
    wanted = (entry["headline"], *entry["about"], *entry["use_when"])
    return entry | {
        "not_for": reduce(lambda text, sentence: text.replace(sentence, ""), wanted, spec.description),
        "undescribed": [name for name in fields if not fields[name].get("description")],
    }


def _text(spec: SkillSpec, routing: Mapping[str, Any], declared: Any, language: str) -> Iterator[Finding]:
    limit = MAX_CHARACTERS if language == "en" else MAX_CJK_CHARACTERS
    if len(spec.description) > limit or (spec.description.endswith("…") and len(spec.description) > 0.9 * limit):
        yield "long-description", f"The description runs past {limit} characters."
    if not routing["use_when"] and _repeats_name(spec):
        yield "no-use-when", "Its description only repeats its name, and nothing says when to use it."
    errors = [error.meaning for error in getattr(spec.handler, "errors", {}).values()]
    documented = [declared.get("summary"), declared.get("description")]
    shown = [spec.description, documented, errors, spec.input_schema, [dict(one.arguments) for one in spec.examples]]
    texts = [text for text in leaves(shown) if isinstance(text, str) and len(text) > 6]
    if passage := next(filter(None, map(find_instruction, reversed(texts))), None):
        yield "instruction-in-text", f"This reads like an instruction to a model: “{passage}”."


def _repeats_name(spec: SkillSpec) -> bool:
    return spec.description.isascii() and terms_of(spec.description) - EMPTY_WORDS <= terms_of(spec.name)


def _arguments(spec: SkillSpec, undescribed: list[str], replies: Definitions) -> Iterator[Finding]:
    properties, shared = spec.input_schema["properties"], spec.input_schema.get("$defs", {})
    if undescribed:
        yield "undescribed-argument", f"Nothing describes {_listed(undescribed)}."
    terse = [
        name for name in properties if name in undescribed or len(words(properties[name].get("description", ""))) < 3
    ]
    if cryptic := list(filter(_is_cryptic, terse)):
        yield "cryptic-argument", f"A model cannot tell what is meant by {_listed(cryptic)}."
    depths: dict[str, int] = {}
    if deep := [name for name, schema in properties.items() if _depth(schema, shared, depths) > _MAX_NESTING]:
        yield "deep-nesting", f"Objects nest more than {_MAX_NESTING} deep in {_listed(deep)}."
    outputs = [replies.schemas[name] for name in getattr(spec.handler, "replies", {}).values() if name]
    schemas = (spec.input_schema, *shared.values(), *outputs)
    if money := [name for schema in schemas for name in _fractional_money(schema)]:
        yield "float-money", f"The API carries {_listed(money)} as a floating-point number."


def _listed(names: list[str]) -> str:
    return listed(list(dict.fromkeys(names)), 5)


def _is_cryptic(name: str) -> bool:
    """Whether a name is only letters or abbreviations (q, p1, cstmr_flg), or a numbered stand-in (param1)."""
    parts = [word for word in split(name) if word not in _PLAIN_SHORT_WORDS]
    unreadable = [
        word for word in parts if len(word.rstrip("0123456789")) < 3 or not re.search("[aeiouy]", word[len(word) < 4 :])
    ]
    return 2 * len(unreadable) > len(parts) or bool(re.fullmatch(r"(arg|param|field|var|val|flag|data)_?\d+", name))


def _depth(schema: Any, shared: Mapping[str, Any], known: dict[str, int], above: int = 0) -> int:
    if not isinstance(schema, dict) or above > 20:
        return 0
    if name := schema.get("$ref", "").removeprefix(DEFS):
        if name not in known:
            known[name] = _MAX_NESTING  # what contains itself has no bound
            known[name] = _depth(shared[name], shared, known, above + 1)
        return known[name]
    inner = max((_depth(one, shared, known, above + 1) for one in children(schema)), default=0)
    return ("properties" in schema) + inner


def _fractional_money(schema: Any, name: str = "the reply") -> Iterator[str]:
    if isinstance(schema, dict):
        if schema.get("format") == "decimal" and "number" in schema.get("type", ()):
            yield name
        names = {id(inner): key for key, inner in schema.get("properties", {}).items()}
        for inner in children(schema):
            yield from _fractional_money(inner, names.get(id(inner), name))


def _normalised(headline: str) -> str:
    verb, *rest = [singular(word) for word in words(headline)] or [""]
    return " ".join(("get" if verb in _GETTING else verb, *rest))


def _overlaps(routing: Mapping[str, Any]) -> dict[str, list[str]]:
    """Skills overlap when they share a trigger or a use-when text of the user's, or their headlines' words."""
    alike = defaultdict(list)
    for name, entry in routing.items():
        keys = {*map(fold, (*entry["triggers"], *entry["paraphrases"])), _normalised(entry["headline"])}
        for key in filter(None, keys):
            alike[key].append(name)
    bounded = {name: set(re.findall(r"[a-z][a-z0-9_]*", entry["not_for"])) for name, entry in routing.items()}
    found: dict[str, list[str]] = {name: [] for name in routing}
    for names in alike.values():
        for position, name in enumerate(names):
            later = map(names.__getitem__, range(position + 1, len(names)))
            others = (other for other in later if other not in bounded[name] and name not in bounded[other])
            found[name] = found[name] or list(islice(others, 1))
    return found
