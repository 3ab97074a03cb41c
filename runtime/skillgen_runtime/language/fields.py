"""What a field's name and description say of who gives its value, where its schema is silent."""

import re
from functools import cache

from skillgen_runtime.language.words import split

# A label is a sentence or a bracket of its own, so "Required if ..." and "(required for cards)" are none.
_LABEL = (
    r"(?im)(^|[.(\[]|\bnote:|\s[-–])[\s*_]*({})(\*\*|__|[*_](?!\)))?\s*([.)\]]|(?<=[*_])\s(?=(?-i:[A-Z]))|$|:|\s[-–]\s)"
)
_REQUIRED = re.compile(
    _LABEL.format(
        r"((this|it)( (field|parameter|property|value|header))? is )?(required|mandatory)( field| parameter)?"
    )
    + r"|(^|[(（【\[，。])(必填|必須)([)）】\]，。]|$)"
)
_DEPENDS = re.compile(
    r"(?i)\b(optional(?!ly)|unless|either|one of (the )?(two|these)|otherwise|conditional\w*|defaults?|deprecated"
    r"|not (required|mandatory|set|given|provided|specified)|omitted|(required|mandatory)\W+(if|when|only|no|false)"
    r"|(required|mandatory) (for|with|on|in))\b"
)
_OUTPUT_ONLY = re.compile(
    _LABEL.format(
        r"((this|it)( (field|property|value))? is )?(output[ _-]only|read[ -]?only"
        r"|(assigned|generated|set|populated|computed) by the (server|system|service))( field| property)?"
    )
)
_IGNORED_WHEN_NEW = re.compile(
    r"(?i)\b(ignored|not used) (on|for|when|during|in) (creat|post\b)|\b(auto\w*|server|system)[ -](generated|assigned)"
    r"|\b(generated|assigned) (by the (server|system|service)|automatically)"
)
_MAY_BE_GIVEN = re.compile(
    r"(?i)\b(if|unless|except|or|optional\w*|defaults?|must|may|can|should|specif\w+|provid\w+|suppl\w+|cho(o?se|sen)"
    r"|client|custom|external|your?|overrid\w+|import\w*|whether|required|true|false|no|after|once|write)\b"
)
_STAMP = re.compile(
    r"(date |time )?(last )?(created?|creation|updated?|modified|modification) (at|on|date|time|timestamp|date time)"
    r"|(date |last |date last )(created|updated|modified)"
)
_PLAIN_DATE = re.compile(r"(?is)(?!.*\bhh).*\byyyy-mm-dd\b")
_AUTHOR = re.compile(r"(last )?(created|updated|modified) by( user)?( id| name| email)?")


@cache
def says_required(description: str) -> bool:
    """Whether the description calls the field required, with no condition."""
    return bool(_REQUIRED.search(description)) and not _DEPENDS.search(description)


@cache
def says_output_only(name: str, description: str) -> bool:
    """A field that is itself called `read_only` is a setting."""
    label = _OUTPUT_ONLY.search(description)
    if not label or re.search("readonly|outputonly|^ro$", "".join(split(name))):
        return False
    return "output" in label[0].lower() or not may_be_given(description)


def says_ignored_when_new(description: str) -> bool:
    return bool(_IGNORED_WHEN_NEW.search(description)) and not may_be_given(description)


def says_plain_date(description: str) -> bool:
    """Whether the description asks for a date with no time, whatever the schema's format is."""
    return bool(_PLAIN_DATE.match(description))


def may_be_given(description: str) -> bool:
    return bool(_MAY_BE_GIVEN.search(description))


def is_timestamp(name: str) -> bool:
    """Whether the name is that of the time when a record was made or last changed."""
    return bool(_STAMP.fullmatch(" ".join(split(name))))


def is_author(name: str) -> bool:
    """Whether the name is that of who made a record or last changed it."""
    return bool(_AUTHOR.fullmatch(" ".join(split(name))))


def may_be_set_by_server(name: str, description: str) -> bool:
    """The widest reading. The operation and the field's schema decide whether it is."""
    is_usual = split(name) in (["id"], ["links"]) or is_timestamp(name) or is_author(name)
    return is_usual or bool(_OUTPUT_ONLY.search(description) or _IGNORED_WHEN_NEW.search(description))
