"""Text as search terms."""

import re
import unicodedata
from collections.abc import Callable, Container, Mapping
from functools import cache, lru_cache

from skillgen_runtime.common.extras import needs

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"  # Thai, kana, Chinese characters, Hangul
CJK = re.compile(f"[{_UNSPACED}]+")
_NOT_LATIN = re.compile("[\u0370-\u1dff\u3040-\ud7a3]")
_WORD = re.compile(rf"[^\W\d_{_UNSPACED}](?:[^\W_{_UNSPACED}]|[\u0900-\u0dff])*")  # the last are Indic vowel signs
_HIRAGANA = re.compile(r"[\u3040-\u309f]+")
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a an the this that these those of in on to for from with at by as is are was were be been it its and or me i "
        "we us you your please can could would do does did have has had there s t d ll re ve m so just some any about "
        "into up out if then than them they their he she his her him what whats which how our my using use when need "
        "want give tell hey hi um uh ok okay thanks thank quick hello now",
    )
)
# Chinese has no spaces to set its stop words apart, so these are the ones that are seldom part of another word.
_CHINESE_FILLER = re.compile("[帮给替]我|帮忙|请问|麻烦|谢谢|我[们想要]?|能不能|可不可以|一下|[这那][个本些]|[吗呢吧]")
# The values in a request: quotations, addresses, paths, anything with a digit, prefixed ids, handles, file names.
_LITERAL = re.compile(
    r""""[^"]*"|“[^”]*”|「[^」]*」|(?<!\w)'[^']*'(?!\w)|https?://[!-~]+|(?<![\w.+-])[\w.+-]+@[\w.-]+"""
    r"|(?<![\w.-])([\w.-]+/[\w./#-]+|[$#]?[A-Za-z_.-]*\d[\w.:%-]*|[#@][\w-]+|[\w-]+\.[a-z]{2,4}\b)",
    re.ASCII,
)
_FILE = re.compile(r"[a-z]\.(pdf|docx?|xlsx?|pptx?|txt|csv|png|jpe?g|gif|zip|gz|mp[34]|json|ya?ml|md|ts|js|py)$")


def fold(text: str) -> str:
    """Text without differences of case, width, punctuation or spacing."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def words(text: str) -> list[str]:
    """The words to search by. In Chinese and Japanese, each character and each pair of them is a word."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", text)).lower()
    found = [word for word in _WORD.findall(text) if word not in _STOP_WORDS]
    for run in CJK.findall(_CHINESE_FILLER.sub(" ", text)):
        pairs = (run[index : index + 2] for index in range(len(run) - 1))
        found += [pair for pair in pairs if not _HIRAGANA.fullmatch(pair)]
        found += [char for char in run if "\u3400" <= char <= "\u9fff" or len(run) == 1 and char >= "\uac00"]
    return found


@cache
def _stemmer() -> Callable[[str], str]:
    with needs("routing"):
        from py_rust_stemmers import SnowballStemmer
    stem_word: Callable[[str], str] = SnowballStemmer("english").stem_word
    return stem_word


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """The stem of an English word, or the start of a word in another alphabet."""
    return word[:5] if _NOT_LATIN.match(word) else _stemmer()(word)


def is_latin(text: str) -> bool:
    return len(_NOT_LATIN.findall(text)) <= len(text) / 4


def gist(text: str) -> str:
    """What is left of a text without its values, filler and inflection."""
    bare = without_values(text, {})
    return " ".join((*(stem(word) for word in words(bare) if not CJK.match(word)), *CJK.findall(bare)))


def id_prefix(value: str) -> str | None:
    """`ord` from ORD-1001, and `cus` from cus_9f3k."""
    found = re.match(r"([A-Za-z]{2,6})[-_](?=[A-Za-z]*\d)", value)
    return found[1].lower() if found else None


def id_prefixes(request: str) -> set[str]:
    return {prefix for value in _LITERAL.finditer(request) if (prefix := id_prefix(value[0]))}


def has_identifier(request: str) -> bool:
    return bool(re.search(r"\d{3}|#\d|[A-Za-z]\d|\w/\w", request))


def has_name(request: str) -> bool:
    """Whether something is named: in quotation marks, or with a capital letter inside a sentence."""
    return bool(re.search(r"""[a-z,] [A-Z][a-z]|(?<!\w)["'“「]\w""", request))


def without_values(request: str, prefixes: Mapping[str, str], known: Container[str] = ()) -> str:
    """The request with each value replaced by what kind of thing it is, or by nothing.

    `known` stems tell "cancel/refund" from a path.
    """

    def kind(found: re.Match[str]) -> str:
        value = found[0]
        if prefix := id_prefix(value):
            return f" {prefixes.get(prefix, prefix)} "
        if re.fullmatch("[a-z]+/[a-z]+", value) and all(stem(half) in known for half in value.split("/")):
            return value
        kinds = {
            "url": value.startswith("http"),
            "email": "@" in value[1:],
            "channel": re.fullmatch(r"#[a-z][\w-]*", value),
            "file": _FILE.search(value),
            "amount": value.startswith("$"),
        }
        return f" {next((name for name, holds in kinds.items() if holds), '')} "

    return " ".join(_LITERAL.sub(kind, unicodedata.normalize("NFKC", request)).split())
