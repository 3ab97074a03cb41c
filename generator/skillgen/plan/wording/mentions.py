"""What an operation's own description says about one of its arguments."""

import re
from functools import cache

from skillgen.plan.wording.argument_text import MAX_WRITTEN, argument_text, plain_sentences
from skillgen.support.prose import join
from skillgen_runtime.language.words import singular, split

_MAX_SENTENCE = 400
_MAX_RULES = 2
_NAME = r"[`*_{]*(?P<name>[A-Za-z$][\w.\[\]-]{0,80}?)[`*_}]{0,6}"
# "- radius: in metres", with the lines indented below it, or a table's row.
_ITEM = re.compile(
    rf"(?m)^(?P<indent> *)(?:[*+-] +|<li>|(?=[`*_])){_NAME}(?: *\([^()\n]*\))?(?: *:[*_]*| +[-–—]) +"
    r"(?P<text>\S.*(?:\n(?P=indent) +\S.*)*)"
)
_ROW = re.compile(rf"(?m)^ *\| *{_NAME} *\|(?:.*\|)?(?P<text>(?=[^|\n]*\w )[^|\n]*+)\| *$")
_ABOUT_REPLY = re.compile(r"(?im)^.*\b(response|returns?|returned|output)\b.*:[*_ ]*$")
_ABOUT_REQUEST = re.compile(r"(?im)^.*\b(request|param\w*|arguments?|input|body)\b.*$")
_QUOTED = re.compile(r"`(\w+)`|\*\*(\w+)\*\*|(?<!/)\{(\w+)\}|[\"'](\w+)[\"'] (?:param|field|arg)")
_RULE = re.compile(
    r"(?i)\b(must|has to|mandatory|required if|either|between|one of|limited to|at (least|most)|defaults? (to|is)"
    r"|precedence|(allowed|valid|possible|supported|accepted) (\w+ ){0,2}(values|types|are))\b"
)
_ALLOWED = "allowed|available|valid|possible|supported|accepted"
_VALUES = re.compile(
    rf"(?i)(?:the )?(?:(?:{_ALLOWED}) (?P<after>[\w ]+?)|(?P<before>[\w ]+?) (?:{_ALLOWED}))(?: are:?|:) \S"
)


@cache
def definitions(description: str) -> dict[str, str]:
    """The entries of a list or a table of parameters, by name. A list of the reply's fields has none."""
    found: dict[str, str] = {}
    description = description[:MAX_WRITTEN].replace("\r\n", "\n")
    if reply := _ABOUT_REPLY.search(description):
        request = _ABOUT_REQUEST.search(description, reply.start())
        description = description[: reply.start()] + (description[request.start() :] if request else "")
    for entry in (*_ITEM.finditer(description), *_ROW.finditer(description)):
        found.setdefault(entry["name"], argument_text(entry["text"]))
    return found


def rules_about(name: str, description: str) -> str:
    """The sentences that quote the argument's name and state a rule, such as "The `key` must be unique"."""
    if name not in _quoted_names(description):
        return ""
    return _rules(re.compile(rf"(?<![\w/])(?<!/\{{){re.escape(name)}(?!\w)"), description)


def rules_of_field(name: str, description: str) -> str:
    """The rules about a field in its object's description. A name that is a plain word must open the sentence."""
    mention = rf"(?i)^{name} (can|must) " if name.isalpha() and name.islower() else rf"\b{re.escape(name)}\b"
    return _rules(re.compile(mention), description)


def _rules(mention: re.Pattern[str], description: str) -> str:
    stated = [one for one in plain_sentences(description) if len(one) <= _MAX_SENTENCE and not one.endswith(":")]
    return join([one for one in stated if mention.search(one) and _RULE.search(one)][:_MAX_RULES])


@cache
def _quoted_names(description: str) -> frozenset[str]:
    return frozenset(map("".join, _QUOTED.findall(description)))


def listed_values(name: str, description: str) -> str:
    """The sentence that lists an argument's values: "Allowed colours are red, blue"."""
    return _value_lists(description).get(tuple(map(singular, split(name))), "")


@cache
def _value_lists(description: str) -> dict[tuple[str, ...], str]:
    lists: dict[tuple[str, ...], str] = {}
    for text in plain_sentences(description) if re.search(_ALLOWED, description.lower()) else ():
        if found := _VALUES.match(text):
            subject = map(singular, split(found["after"] or found["before"]))
            lists.setdefault(tuple(word for word in subject if word not in ("value", "for", "of", "the")), text)
    return lists
