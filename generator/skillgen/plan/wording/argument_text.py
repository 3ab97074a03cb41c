"""A document's text about one argument, as plain sentences that keep its values, rules and examples."""

import re
from functools import cache

from skillgen.support.prose import clip, finish, join, one_line, sentences

MAX_WRITTEN = 8000  # no more of a text is read, which bounds the patterns' time
_MAX_TEXT, _MAX_LISTING_TEXT = 1200, 3600
_MAX_EXAMPLE, _MAX_SHORT_ITEM = 200, 40
_LISTS_VALUES = re.compile(
    r"(?im)\b(allowed|available|valid|possible|supported|accepted) (\w+ )?(values|options|types|fields)\b|\bone of\b"
    r"|(^ *[*+|-] .*\n+){3}|<li>"
)
_PLACEHOLDER = re.compile(
    r"(?i)\W*(automatically added|an enumeration|no description( \w+)?|todo|tbd|n/?a|none|null|undefined|string)\W*"
)
_LAYOUT_TAG = re.compile(r"(?i)</?(section|remarks|para|article|center|label|nobr|blockquote|pre)\b[^<>]*>|(?m:^ *> ?)")
_CODE_BLOCK = re.compile(r"(?s)(?:(?<!\s)\s+)?```(?:\w*\n)?(.*?)```")
_CODE_SPANS = re.compile(r"`([^`\n]+)`( +(?=`))?")
_AS_ENTITIES = {ord(mark): f"&#{ord(mark)};" for mark in "[*_<|"}
_HTML_ITEM = re.compile(r"(?is)(?:(?<!\s)\s+)?<li\b[^<>]*>\s*+((?:(?!</?[uo]l\b|<li\b).)*?)(?<!\s)\s*</li>")
_TABLE = re.compile(r"(?m)^.*\|.*\n[ |:]*-[ |:-]*\n((?:.*\|.*(?:\n|\Z))+)")
_LIST = re.compile(r"(?m)(:?)\s{0,20}((?:^ *[*+-] +.*(?:\n+|\Z)){2,})")
_LINK = re.compile(
    r"(?is)(?<!!)\[(?P<text>[^\[\]]*)\]\((?P<url>[^()\s]*)[^()]*\)"
    r"|<a\s[^<>]*?href=[\"']?(?P<href>[^\"'\s<>]*)[^<>]*>(?P<inner>.*?)</a>"
)
_MARKED_LINK = re.compile(r"⟦(\d+)⟧")
_POINTS = re.compile(r"(?i)\b(see|here|refer|read|visit|check out|consult|found|listed|documented|tutorials?)\b")
_ONLY_POINTS = re.compile(
    r"(?i)\W*((to )?(learn|read|find out) more|for (more|further|additional) (info|detail)|for (information|details)"
    r"|more (info|details?)\b|see also|(please )?(see|refer to|read|visit|check out) .* for (more|further|details))"
)


@cache
def argument_text(written: str) -> str:
    """The whole text within a generous limit, since the part that is cut is often the one that holds the rule."""
    if _PLACEHOLDER.fullmatch(written):
        return ""
    limit = _MAX_LISTING_TEXT if len(written) > _MAX_TEXT and _LISTS_VALUES.search(written) else _MAX_TEXT
    kept: list[str] = []
    room = limit
    for sentence in plain_sentences(written):
        if kept and len(sentence) > room:
            break
        kept.append(clip(sentence, _MAX_LISTING_TEXT))
        room -= len(sentence) + 1
    while len(kept) > 1 and kept[-1].endswith((":", "：")):
        kept.pop()
    text = join(kept)
    return finish(text[:-1]) if text.endswith((":", "：")) else text


@cache
def plain_sentences(written: str) -> tuple[str, ...]:
    """The sentences, with lists, tables and short examples run in. A link keeps its address if the reader needs it."""
    links: list[tuple[str, str]] = []

    def mark(link: re.Match[str]) -> str:
        text = link["text"] or link["inner"] or ""
        links.append((text, link["url"] or link["href"] or ""))
        if link.string.endswith(". ", 0, link.start()) and not link.string.endswith("e.g. ", 0, link.start()):
            text = text[:1].upper() + text[1:]  # it opens a sentence
        return f"{text}⟦{len(links) - 1}⟧"

    text = written[:MAX_WRITTEN].replace("\r\n", "\n").replace("⟦", "[")
    if any(sign in text for sign in ("\n", "<", "`", "](")):
        text = _CODE_SPANS.sub(_literal, _CODE_BLOCK.sub(_example, _LAYOUT_TAG.sub("", text)))
        text = _LINK.sub(mark, text)
        text = _LIST.sub(_short_list, _TABLE.sub(_rows, _HTML_ITEM.sub(r"\n- \1\n", text)))
    found = (_with_links(sentence, links) for sentence in sentences(text))
    return tuple(sentence if sentence.endswith(".)") else finish(sentence) for sentence in found if sentence)


def _example(block: re.Match[str]) -> str:
    code = one_line(block[1])
    return f" {code.translate(_AS_ENTITIES)}\n\n" if len(code) <= _MAX_EXAMPLE else " …\n\n"


def _literal(span: re.Match[str]) -> str:
    """Code that is safe from being read as markup. Values that stand side by side get a comma."""
    return span[1].translate(_AS_ENTITIES) + (", " if span[2] else "")


def _rows(table: re.Match[str]) -> str:
    """A table's rows as the items of a list."""
    rows = ([cell.strip() for cell in row.split("|") if cell.strip()] for row in table[1].splitlines())
    return "".join(f"\n- {row[0]}: {', '.join(row[1:])}".removesuffix(": ") for row in rows if row) + "\n\n"


def _short_list(found: re.Match[str]) -> str:
    """A list of bare values as one sentence. Longer items stay sentences of their own."""
    items = [line.strip()[1:].strip(" ,;").removesuffix(" -") for line in found[2].splitlines() if line.strip()]
    if any(len(item) > _MAX_SHORT_ITEM or item.endswith((".", ":")) for item in items):
        return found[0]
    separator = "; " if any(" " in item for item in items) else ", "
    return (": " if found[1] else "\n\n") + separator.join(items) + "\n\n"


def _with_links(sentence: str, links: list[tuple[str, str]]) -> str:
    """The sentence with the address that it points to, or nothing if it only points to further reading."""
    if not (marks := _MARKED_LINK.findall(sentence)):
        return sentence
    if _ONLY_POINTS.match(sentence):
        return ""
    text, url = links[int(marks[0])]
    bare = _MARKED_LINK.sub("", sentence)
    is_all_link = len(bare.strip(" .")) <= len(text)
    if not (is_all_link or _POINTS.search(bare)) or url in bare:
        return bare
    if url.startswith(("https://", "http://")):
        return _MARKED_LINK.sub("", sentence.replace(f"⟦{marks[0]}⟧", f" ({one_line(url)})"))
    return "" if is_all_link or re.match(r"(?i)(please )?(see|refer|read)\b", bare) else bare
