"""A document's Markdown and HTML as plain sentences."""

import html
import re
from collections.abc import Iterable
from functools import cache

from skillgen_runtime.language import Language

CJK = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_KANA = re.compile(r"[\u3040-\u30ff]")
_TAGS = "a|b|i|u|s|em|strong|code|span|sup|sub|small|font|img|tt|kbd|abbr|note|important|fullname"
_BLOCKS = "p|br|div|ul|ol|li|tr|td|th|table|tbody|thead|blockquote|hr|details|summary|aside|dl|dt|dd"
_UNFINISHED = "a|an|the|of|for|to|in|on|by|with|from|and|or|is|are|your|this|that"
_OPENERS = "This|These|It|If|You|When|There"
_LINE_OPENERS = f"{_OPENERS}|The|An?|Use|Note|Returns?|Only|Must|Can|For|To|All|Each|See|Please|Defaults?|Requires?"
# Each pattern follows the marks of which a match has one, since it is far quicker to look for those.
_MARKUP = [
    (marks, re.compile(pattern, re.DOTALL | re.MULTILINE | re.IGNORECASE), replacement)
    for marks, pattern, replacement in (
        ("<", r"(?<=\w )<(\w+ ?/?)>(?= (tags?|elements?)\b(?!.*</\1>))", r"&lt;\1&gt;"),  # "with a <br/> tag"
        ("<", r"<(?!hr |br )((\w+)(?: \w+){1,3})>(?!.*</\2>)", r"&lt;\1&gt;"),  # a placeholder, such as <Table code>
        # A short line before a capital was ended on purpose, and not wrapped.
        ("\n", rf"^(?![^\n]*\b(?:{_UNFINISHED}) *$)([^\n]{{1,55}}[a-z]) *\n(?= *(?-i:[A-Z][a-z]+ [a-z\d]))", r"\1\n\n"),
        ("\n", r"(?:(?<=[^\s,:])  |\\)\n(?= *(?-i:[A-Z][a-z]))", "\n\n"),  # Markdown's hard break
        ("\n", rf"(?<![,:])\n(?= *(?-i:(?:{_LINE_OPENERS}) [a-z`]))", "\n\n"),
        (("```", "<"), r"```.*?(```|\Z)|<(pre|h[1-6]|script|style|table)\b.*?(</\2>|\Z)|<!--.*?-->", "\n\n"),
        (">#|", r"^ *(>|#{1,6} |\|)[^\n]*", "\n"),  # call-outs, headings and tables
        ("<", rf"</?({_BLOCKS})\b[^<>]*>", "\n\n"),
        ("<", rf"</?({_TAGS})(\s[^<>]*)?/?>", ""),
        ("[", r"!?\[([^\[\]]*)\]\([^()]*(\([^()]*\)[^()]*)?\)", r"\1"),
        ("\n", r"\n(?= *\w+( \w+)?: )", "\n\n"),  # a labelled line, such as "Scopes: read"
        (" ", r"^ *([*+-]|\d+\.) +", "\n"),
        ("*`_", r"\*\*|`|(?<!\w)[*_](?=\w[^*_\n]*[*_](?!\w))([^*_\n]+)[*_]", r"\1"),
        ("\\", r"\\(?=_)", ""),
    )
]
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\b(?:vs|ex|eg|ie)\.)(?<!\bincl\.)\s+(?=[^a-z])|(?<=[。！？])|(?<=[!?])\."
    rf"|(?<=[a-z]{{2}}\.)(?=(?:{_LINE_OPENERS}) [a-z])"  # a lost line break
    rf"|(?<=[a-z]{{3}})(?<!\b(?:for|the|and|are))(?<!\b(?:from|with|your)) (?=(?:{_OPENERS}) [a-z])"
)

_POINTS_AWAY = re.compile(r"(Learn|Read) more|For (more )?(information|details)|See (also|here|the .*(doc|guide))")
_LETS_YOU = r"(allows?|enables|lets) (you( to)?|(the |an? )?(user|caller|client|developer)s? to)"
_PREAMBLE = re.compile(
    rf"^(use (this (api )?(\w+ )?)?to|((api|endpoint|method) )?used to|(api|endpoint|method) to|{_LETS_YOU}|simply"
    r"|(the method \w+|(?-i:(Get|List|Create|Update|Delete|Replace|Set)([A-Z][a-z]+)+))(?= \w+s )"
    r"|(this|the \S+) (api )?(endpoint|api|method|operation|call|route|service|function|feature) "
    rf"({_LETS_YOU}|lets users?|(is|can be) used to|will|(?=(?!is|has|was|does|requires)\w+s )))\b\s*",
    re.IGNORECASE,
)

_THIS_OPERATION = r"this (api )?(endpoint|api|method|operation|call|route|resource|service)"
# A label such as "DEPRECATED." or "[Deprecated]" that opens a text, or one in brackets that closes it.
_DEPRECATED_LABEL = re.compile(
    r"(?i)\A[\W_]*(deprecated|obsolete)(?:[*_]* ?[-–.:,!\])]+[*_]*|[*_]* *(?:\n|\Z)|[*_]+|(?-i:(?<=ED) ))\s*"
    r"| ?[(\[]deprecated[)\]]\.?\s*\Z"
)
_IS_DEPRECATED = re.compile(
    rf"(?i){_THIS_OPERATION} (is|has been) (now )?[*_]*(deprecated|obsolete)(?! (for|when|if)\b)"
    r"|\A\W*deprecated (since|as of|in favou?r)"
)


def says_deprecated(text: str | None) -> bool:
    """Whether a summary or a description calls its own operation deprecated, and not just a part of it."""
    if not text or not any(word in text.lower() for word in ("deprecated", "obsolete")):
        return False
    label = _DEPRECATED_LABEL.search(text)
    return bool((label and (label.start() == 0 or len(sentences(text)) == 1)) or _IS_DEPRECATED.search(text))


def without_deprecated_label(text: str | None) -> str | None:
    return _DEPRECATED_LABEL.sub("", text or "") if says_deprecated(text) else text


def language_of(texts: Iterable[str]) -> Language:
    written = [text for text in texts if text.strip()]
    asian = [text for text in written if CJK.search(text)]
    if len(asian) <= 0.3 * len(written):
        return "en"
    return "ja" if sum(bool(_KANA.search(text)) for text in asian) > 0.2 * len(asian) else "zh"


@cache
def sentences(text: str | None) -> tuple[str, ...]:
    text = (text or "")[:4000].replace("\r\n", "\n")
    if re.search(r"[<>`*_\[|#\n]", text):
        for marks, pattern, replacement in _MARKUP:
            if any(map(text.__contains__, marks)):
                text = pattern.sub(replacement, text)
    blocks = (one_line(html.unescape(block) if ";" in block else block) for block in re.split(r"\n\s*\n", text))
    return tuple(found.strip() for block in blocks for found in _SENTENCE_END.split(block) if re.search(r"\w", found))


def direct(sentence: str) -> str:
    """The sentence without a lead-in such as "This endpoint lets you"."""
    text = without_me(_PREAMBLE.sub("", sentence))
    return text[:1].upper() + text[1:]


def without_me(sentence: str) -> str:
    """The sentence with "Show me the bill" as "Show the bill", and "Give me the bill" as "Get the bill"."""
    text = re.sub(r"^[Ss]how me (?=\w)", "Show ", sentence)
    return re.sub(r"^([Gg]ive|[Tt]ell) me (?=\w)", "Get ", text)


def opening(text: str | None) -> str:
    return direct("".join(sentences(text)[:1]))


def one_line(text: str) -> str:
    """Control and direction characters would hide text from a reviewer."""
    line = " ".join(text.split())
    return line if line.isprintable() else "".join(filter(str.isprintable, line))


def finish(sentence: str) -> str:
    sentence = sentence.rstrip(" ,;，；")
    if not sentence or sentence.endswith((".", "!", "?", "。", "！", "？", "…", ":", "：")):
        return sentence
    return sentence + ("。" if 8 * len(CJK.findall(sentence)) > len(sentence) else ".")


def join(parts: Iterable[str]) -> str:
    text = " ".join(filter(None, parts))
    return text if text.isascii() else re.sub(r"(?<=[。！？]) ", "", text)


def clip(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    cut = text[: limit - 1]
    return (cut if CJK.search(cut) or " " not in cut else cut.rpartition(" ")[0]).rstrip(" ,;:") + "…"


@cache
def brief(text: str | None, limit: int) -> str:
    """As many whole sentences as fit. The first may run to twice the limit, since half a sentence misleads."""
    kept: list[str] = []
    for sentence in map(finish, sentences(text)):
        if kept and len(join([*kept, sentence])) > limit:
            break
        kept.append(clip(sentence, 2 * limit))
    while len(kept) > 1 and (kept[-1].endswith((":", "：")) or _POINTS_AWAY.match(kept[-1])):
        kept.pop()
    return finish(join(kept).rstrip(":："))
