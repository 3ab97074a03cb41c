"""An operation's errors: their codes, and what the document says that they mean."""

import re
from collections.abc import Sequence
from http.client import responses as status_phrases
from typing import cast

from openapi_pydantic import Parameter

from skillgen.plan.identity.compounds import split_compounds
from skillgen.plan.identity.names import (
    ID_WORDS,
    VERSION,
    bare_path,
    collections_of,
    creates_resource,
    names_a_thing,
    segments,
)
from skillgen.plan.replies import responses_of
from skillgen.plan.wording.phrases import say
from skillgen.spec.normalise import OperationEntry
from skillgen.support.prose import brief, sentences
from skillgen_runtime.contract import Failure, code_for
from skillgen_runtime.language import Language
from skillgen_runtime.language.words import ARTICLES, PREPOSITIONS, VERBS, plural, singular, split, wordset

# A description made only of these says no more than the status does.
_STOCK_WORDS = wordset(
    "bad request unauthorized forbidden not found resource conflict gone error errors internal server service "
    "unavailable too many requests unprocessable entity validation failed response invalid input the was is a an "
    "api apierror apinotfound apiforbiddenerror apivalidationerror format empty requires authentication unexpected "
    "rate limit exceeded http status code related to"
)
_MAX_MEANING = 300
_PLAIN = {401, 429, 500, 502, 503, 504}  # the runtime's own hint says all there is to say
_MISSING = re.compile(
    r"(?i)(?:the |an? )?(?:specified |given |requested )?([a-z][a-z, ]*?)(?: with [\w ]+?)? "
    r"(?:(?:was |is |were )?not found|does(?: not|n't) exists?|(?:could not|cannot) be found)\b"
)
_NO_SUCH = re.compile(
    r"(?i)(?:there is )?(?:no such|no|unknown|(?:could not|cannot|unable to) find(?: the| an?)?) "
    r"([a-z][a-z ]*?)(?: (?:with|by|for|named|matching|matches|exists?|found|is|was|were)\b|\.|$)"
)
_STATE = re.compile(r"(?i)\b(state|status|(is|was|been) already|already been|not yet|no longer|locked)\b")
_EXISTS = re.compile(r"(?i)^(?!.*\bor\b).*\b(already (exists?|in use|taken)|exists already)\b")
_LEAD_IN = re.compile(r"(?i)^(404\W*)?(not found\W+(?=\w))?((returned )?(if|when) )?")
_ANY_THING = _STOCK_WORDS - {"api", "service", "server"} | wordset(
    "object item record data page result url path route endpoint id identifier name key entity element "
    "specified given requested information content match matching value"
)
_NOT_NOUNS = PREPOSITIONS | wordset("if when it this that either one no any such returned")
# A placeholder that ends in one of these holds a value, and identifies nothing that could be missing.
_VALUE_WORDS = wordset(
    "type format mode lang language locale status date time timestamp year month day yyyymmdd size page pageno limit "
    "offset count query term keyword action version lat lon lng latitude longitude from to start end extension"
)
_STRONG_ID_WORDS = wordset("id uuid uid guid gid sid arn slug identifier")
_KEY_WORDS = ID_WORDS | wordset("uid hash index login serial")
_PEOPLE = wordset("user party person")
_NOT_THINGS = _NOT_NOUNS | wordset(
    "info information detail details list all data current latest result results search query lookup status stats "
    "total unique global external history id ids name exists"
)
_IDENTIFIER = "id|uuid|guid|identifier|key|slug|name"
_IDENTIFIES = re.compile(
    rf"(?i)\b(?:{_IDENTIFIER}) (?:of|for) (?:(?:the|an?|your|this) )?(\w+(?: \w+)?)|(\w+)(?:'s)? (?:{_IDENTIFIER})\b"
)


def plan_errors(
    entry: OperationEntry, name: str, resource: Sequence[str], label: str, *, reads: bool, language: Language
) -> dict[int, Failure]:
    """Each declared error, and "not found" for whatever a path names, whether declared or not."""
    responses = responses_of(entry)
    statuses = {int(status) for status in responses if status.isdigit() and status >= "400"}
    errors = {}
    path = bare_path(entry)
    has_placeholder = "{" in path + entry.path.partition("?")[2]
    identified = identified_thing(entry, resource) if "{" in path or reads else []
    is_named = bool(identified) and not creates_resource(entry, name, identified)
    if identified and identified != [*resource]:
        resource, label = identified, " ".join(identified) if language == "en" else ""
    creates = entry.method == "POST" and "201" in responses  # then the conflict may lie with the new thing
    for status in sorted(statuses | ({404} if has_placeholder else set())):
        text = (
            brief(responses[str(status)].description, _MAX_MEANING)
            if status in statuses and status not in _PLAIN
            else ""
        )
        stock = _STOCK_WORDS | {str(status), *resource, *split(status_phrases.get(status, ""))}
        meaning = "" if text.isascii() and set(split(text)) <= stock else text
        code, phrase = code_for(status, reads=reads), None
        thing = label
        missing = _other_missing_things(text, resource, path) if code == "NOT_FOUND" else []
        missing = [one for one in missing if not (reads and _is_listed(one, path))]
        missing = [] if is_named and _deletes_only(entry, resource, missing) else missing
        # At /films/{id} only a film can be missing. A description that says otherwise was copied from elsewhere.
        if missing and not (reads and is_named and re.fullmatch(r"/\w+/\{id\}", path)):
            if len(missing) == 1:  # of several, any may be the one
                code, phrase = "_".join([*split(missing[0]), code]).upper(), "not found"
                thing = missing[0] if language == "en" else ""
        elif code == "NOT_FOUND" and is_named:
            code, phrase = "_".join([*resource, code]).upper(), "not found"
        elif code == "CONFLICT" and has_placeholder and is_named and not creates and _is_about_state(meaning):
            phrase = "conflict"
        message = say(phrase, language, label=thing) if phrase and thing else None  # or the runtime's general one
        if code == "CONFLICT" and _EXISTS.search(meaning) and not reads and entry.method != "DELETE":
            message = say("exists", language)
        errors[status] = Failure(code, message, meaning=meaning)
    return errors


def _deletes_only(entry: OperationEntry, resource: Sequence[str], missing: Sequence[str]) -> bool:
    """Whether a DELETE's summary and path agree on one thing, and lack what is said to be missing."""
    if not missing or entry.method != "DELETE" or entry.path.count("{") != 1:
        return False
    said = {*map(singular, split(entry.operation.summary or ""))}
    return resource[-1] in said and {*said, *split(entry.path)}.isdisjoint(split(" ".join(missing)))


def _is_about_state(meaning: str) -> bool:
    """Whether a conflict may be blamed on the thing's own state. Only English can be told to say otherwise."""
    return not (meaning and meaning.isascii()) or bool(_STATE.search(meaning))


def identified_thing(entry: OperationEntry, resource: Sequence[str]) -> list[str]:
    """The words for the thing that a call asks for by its identifier, or none where the document leaves that open."""
    parts = segments(entry)
    holders = [index for index, part in enumerate(parts) if "{" in part]
    if not holders:
        return [*resource] if _is_asked_by_id(entry, resource) else []
    if collections_of(entry) and names_a_thing(entry, resource):
        return [*resource]
    for index in reversed(holders):
        placeholder = parts[index].partition("{")[2].partition("}")[0]
        words = split_compounds(entry, placeholder)
        thing = _identified_by(placeholder, words, parts[:index], entry)
        if thing:
            return [*resource] if thing[-1] == resource[-1] and _is_noun_phrase(resource) else thing
        if _VALUE_WORDS.isdisjoint(words[-1:]):
            break
    return []


def _identified_by(placeholder: str, words: list[str], before: Sequence[str], entry: OperationEntry) -> list[str]:
    """What one placeholder identifies, by its name, the collection that holds it and its description."""
    if words in (["username"], ["user", "name"]):
        return ["user"]
    own = [singular(word) for word in words if word not in _KEY_WORDS and len(word) > 1]
    literals = _literals(before, words, entry)
    holder = literals[-1] if literals and _is_noun_phrase(literals[-1]) else []
    kind = [*holder[-3:-1], singular(holder[-1])] if holder else []
    is_collection = bool(kind) and kind[-1] != holder[-1]
    if _VALUE_WORDS.intersection(words[-1:]):
        return kind if is_collection and kind[-1] == words[-1] else []
    described = _described_things(placeholder, entry)
    if not own:
        if is_collection or described.intersection(kind[-1:]):
            return kind
        named = [singular(word) for literal in literals for word in literal if singular(word) in described]
        return named[-1:] or (kind if kind and names_a_thing(entry, kind) else [])
    if kind and (kind[-1] in words or "".join(kind).endswith(own[-1]) or (is_collection and own[0] in "".join(kind))):
        return kind
    is_id = not _STRONG_ID_WORDS.isdisjoint(words)
    if is_collection and "{" not in before[-1]:
        # In /invoices/{customer_id}, either might be meant.
        return kind if not is_id or kind[-1] in described or own[-1] in _ANY_THING | _PEOPLE else []
    if "or" in words or set(own) <= _ANY_THING | _VALUE_WORDS or not _is_noun_phrase(own):
        return []
    is_sure = is_id or own[-1] in described or f"/{plural(own[-1])}/" in entry.path.lower()
    return own[-3:] if is_sure or (not before and names_a_thing(entry, own)) else []


def _literals(before: Sequence[str], placeholder: Sequence[str], entry: OperationEntry) -> list[list[str]]:
    """The words of each fixed segment, up to the one that holds the placeholder."""
    spelled = (split_compounds(entry, part) for part in before if "{" not in part)
    literals = [kept for words in spelled if (kept := [word for word in words if not VERSION.fullmatch(word)])]
    while literals and _only_says_how(literals[-1], placeholder):
        literals.pop()
    return literals


def _only_says_how(segment: Sequence[str], placeholder: Sequence[str]) -> bool:
    """Whether a segment only says how a thing is found, as in /variables/name/{name} and /users/by-email/{email}."""
    is_key = (
        set(segment) <= (ID_WORDS - {"key", "alias", "code", "ids"})
        or segment == placeholder == ["email"]
        or segment[-1] == "id"
    )
    return is_key or segment[0] == "by" or segment in (["get"], ["find"], ["show"], ["update"], ["delete"])


def _is_noun_phrase(words: Sequence[str]) -> bool:
    is_command = words[0] in VERBS or words[0].startswith(("get", "find"))
    is_command = is_command and not (len(words) == 1 and words[0] != singular(words[0]))
    is_thing = words[-1] not in _NOT_THINGS and words[-1].isalpha() and len(words[-1]) > 1
    return is_thing and not is_command and PREPOSITIONS.isdisjoint(words)


def _described_things(placeholder: str, entry: OperationEntry) -> set[str]:
    """The nouns in a description such as "The key of the repository" or "Dealer id"."""
    parameters = cast(list[Parameter], entry.operation.parameters or ())
    text = next((one.description for one in parameters if one.name == placeholder), None)
    found = _IDENTIFIES.findall((text or "")[:100].partition(". ")[0])
    return {singular(word) for pair in found for word in split(" ".join(pair))} - ARTICLES - _NOT_THINGS


def _is_asked_by_id(entry: OperationEntry, resource: Sequence[str]) -> bool:
    """Whether a path without placeholders is told which thing by an identifier, or its 404 names the thing."""
    if not names_a_thing(entry, resource):
        return False
    parameters = cast(list[Parameter], entry.operation.parameters or ())
    given = [split(one.name) for one in parameters if one.required]
    missing = responses_of(entry).get("404")
    is_said = bool(missing and resource[-1] in map(singular, split(missing.description or "")))
    has_id = any({*words} - ID_WORDS <= {*resource} and ID_WORDS.intersection(words) for words in given)
    is_rpc = bool(entry.operation.requestBody) and split(bare_path(entry))[-1:] in (["get"], ["read"], ["retrieve"])
    return is_said or has_id or is_rpc


def _is_listed(thing: str, path: str) -> bool:
    """Whether the path lists such things, and so asks for none in particular."""
    last = path.rstrip("/").rpartition("/")[2]
    noun = "".join(split(last)[-1:])
    return "{" not in last and noun != singular(noun) == split(thing)[-1]


def _other_missing_things(text: str, resource: Sequence[str], path: str) -> list[str]:
    """What a 404's description says is missing, unless that is only the resource."""
    text = re.sub(r"(?<=[a-z])(Id|ID|_id)\b", " id", text).replace("and/or", "or")
    stated = (_LEAD_IN.sub("", sentence) for sentence in sentences(text))
    subjects = [found[1] for one in stated if (found := _NO_SUCH.match(one) or _MISSING.match(one))]
    things = list(dict.fromkeys(thing for subject in subjects for thing in _things_in(subject, path)))
    has_other = any(resource[-1] not in split(thing) for thing in things)
    has_own = resource[-1] in map(singular, split(" ".join(subjects)))
    return things if not has_own or (has_other and len(things) > 1) else []


def _things_in(subject: str, path: str) -> list[str]:
    """The things that a phrase such as "kiln or shelf" names, or none if any of them is vague."""
    vague = _ANY_THING | ({"api", "service", "server"} - {*map(singular, split(path))})
    things = []
    for part in re.split(r",? or |,? and |, ", subject):
        words = [word for word in part.split() if word.lower() not in ("id", "name", "username")]
        if not 0 < len(words) < 3 or any(singular(word.lower()) in vague | _NOT_NOUNS for word in words):
            return []
        *first, last = [word if word.isupper() else word.lower() for word in words]
        things.append(" ".join([*first, singular(last)]))
    return things
