"""A few words of an argument's description, where its name and type would let a caller guess wrong."""

import re

from skillgen_runtime.language.encodings import BASE64, says_base64
from skillgen_runtime.language.text import clip, split_sentences
from skillgen_runtime.language.words import split
from skillgen_runtime.schema import Schema

_MAX_NOTE, _MAX_VALUES, _MAX_OBSCURE_NAME = 56, 8, 2
_FORM = re.compile(
    r"(?i)\b((comma|space)[ -](separated|delimited)|separated by|cents|(milli)?seconds|unix|epoch|yyyy|iso.?8601)\b"
)
_SEPARATED = re.compile(r"(?i)(comma|space)[ -](separated|delimited) |,? separated by (an? )?\w+")
_REFERENCE = re.compile(r"(?i)\b(ids?|names|slugs?|sha)\b")
_LISTS_VALUES = re.compile(r"(?i)\b(values|one of|either|options|can be|supported)\b")
_JSON = re.compile(r"(?i)\bjson[ -](encoded|string|serialized|formatted|object|array)\b")
_EXAMPLE = re.compile(r'[{\[].*".*[}\]]')
_QUOTED = re.compile(r"""(?<!\w)["'`]([\w.:+-]{1,30})["'`]""")
_FILLER = re.compile(r"(?i)^(\(?optional\)?[.:,]? )?(is )?((the|an?) )?((list|array) of )?")


def note_on(name: str, schema: Schema, *, required: bool) -> str:
    """Empty for most arguments."""
    about = one_line(schema.get("description", ""))
    if not about or schema.keys() & {"enum", "const", "properties"} or schema.get("type") == "boolean":
        return ""
    if schema.get("type") == "string" and says_base64(about):  # its type says so
        return ""
    if schema.get("type") == "string" and _JSON.search(about):
        example = _EXAMPLE.search(about)
        return f"JSON text, as {clip(example[0], _MAX_NOTE)}" if example else "JSON text"
    if schema.get("type") == "array":  # the skill joins the items itself
        about = _SEPARATED.sub("", about) or about
    sentences, words = split_sentences(about), {*split(name)}
    values = list(dict.fromkeys(_QUOTED.findall(next(filter(_LISTS_VALUES.search, sentences), ""))))
    if len(values) > 1 and schema.get("type") == "string":
        return "|".join(values[:_MAX_VALUES] + ["…"] * (len(values) > _MAX_VALUES))
    if "format" not in schema or schema.get("type") != "string":
        for sentence in sentences:
            if found := _FORM.search(sentence) or BASE64.search(sentence):
                return _short(sentence if found.end() < _MAX_NOTE else sentence[found.start() :], name)
    first = sentences[0]
    refers = any(word.lower().removesuffix("s") not in name.lower() for word in _REFERENCE.findall(first))
    is_obscure = len(name) <= _MAX_OBSCURE_NAME and name not in ("id", "q")
    is_unlike = required and not any(word[:4] in first.lower() for word in words)
    return _short(first, name) if refers or is_obscure or is_unlike else ""


def one_line(text: str) -> str:
    """Text that cannot pass for another line of an answer."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def _short(sentence: str, name: str) -> str:
    text = _FILLER.sub("", re.sub(rf"(?i)^{re.escape(name)} (?=is |\()", "", sentence)).rstrip(".。")
    text = re.sub(r"[()`]", "", text)
    if len(text) <= _MAX_NOTE:
        return text
    return f"{text[:_MAX_NOTE].rsplit(' ', 1)[0]}…"
