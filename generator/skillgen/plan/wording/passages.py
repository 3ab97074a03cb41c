"""The sentences of an operation's prose that are of use to a caller, in the document's order."""

import re
from functools import cache

from skillgen.support.prose import CJK, direct, says_deprecated, sentences, without_deprecated_label
from skillgen_runtime.language.words import is_command, split

_MAX_SENTENCES = 12
_MAX_LIST = 300
HTTP = re.compile(
    r"^(GET|POST|PUT|PATCH|DELETE|HEAD)\b|://|\.(com|org|io|net)/|(?<![\w)}])/[\w{]"
    r"|\b[1-5]\d\d (OK|[A-Z][a-z]+ [A-Z]|Created|status|response|error)|HTTP (error )?[1-5]\d\d|redirect URL"
    r"|(?i:\b(status code|(request|response) header|(returns?|receive|with|status of) (an? )?[2-5]\d\d\b"
    r"|(wrap|nest) (\w+ ){0,2}(param\w*|attributes|fields) (in|under)))|\[\w+\]\[\w+\]"
)
METHOD = re.compile(r"\b(GET|POST|PUT|PATCH|DELETE|HEAD|HTTP)\b")
REFERS_BACK = re.compile(
    r"(It|Its|This(?! (?i:api|endpoint|method|call|operation|action|request))|They|These|Those|That|Both|Such|Then"
    r"|The value|Otherwise|However|Instead|If (so|not|it)|For (example|instance)|Or|And|But|So|Thus|Therefore|Each of"
    r"|Also|In (this|that|the) (case|example)|In addition|Additionally|Alternatively|Doing (so|this))\b"
)
# What a sentence points to is lost with its link, table or picture.
_POINTS_AWAY = re.compile(
    r"(?i)\b(for (more|further|additional|full|details|information)|(learn|read|find out) (more|about|how)"
    r"|more (info\w*|details)|documentation|docs|(see|shown|listed|described|it) (below|above)|tutorials?"
    r"|(the|this|our) (\w+ ){0,3}guide|this article|(next|subsequent|previous) section"
    r"|click|refer to|this (link|page)|check out (the|our))\b"
    r"|(^|[,;(-] ?|please )(see(?! (wh|how|if|all|your|one|an? |every))|visit|read the|consult)\b"
    r"|\b(here|below|above)\W*$|\b(the following|as follows)\b(?!.*: )|参照|参见|详见"
)
# The runtime signs in, waits and turns pages, so none of this is the caller's concern.
_HANDLED = re.compile(
    r"(?i)\b(oauth ?\w* (scope|app|token)\w*|oauthscopes|token scope|rate.limit\w*|media types?|anonymously"
    r"|(requir\w*|needs?|should have) (\S+ ){0,4}(scopes?|permissions?|api.?keys?|roles?)"
    r"|(permissions?|scopes?|authentication|authorization) (\S+ ){0,2}(required|needed)"
    r"|(requires?|needs?) (\w+ )?(authentication|authorization)|(is|are|supports?) paginat\w+|pagination"
    r"|(authorization|accept|content-type) header|must (use|have) an? (\w+ )?(access )?token)\b"
    r"|^\W*(required|\w+:\w|(\w+ )?(scopes?|permissions?|authorization|authentication|examples?) ?:|todo\b)"
)
_OF_THE_VENDOR = re.compile(r"\b([Ww]e|[Oo]ur|us)\b")
SALES_TALK = re.compile(
    r"(?i)\b(easy|easily|effortless\w*|seamless\w*|powerful|amazing|awesome|robust|handy"
    r"|(great|perfect|ideal) for|(world|best.in).class|(industry|market).leading|state.of.the.art|cutting.edge"
    r"|empower\w*|best way|(quick|fast|simple|convenient) (and|way)"
    r"|contact (us|support|sales)|sign up for|new in version|need only supply)\b"
)
_FRAGMENT = re.compile(
    r"^[(\[*]|^[^(\[]*\)|\([^)]*$|[{\[]\s*[\"'\[{]|</?\w+>.*</|^(E\.g|G\.|v\d+:)|[:：?]$|(?<!\b[2-5]\d\d) = "
    r"|\b(e\.g|i\.e|are|is|the|of|and|or|includes?)\.?$"
)
_TYPE_LABEL = re.compile(r"([A-Z]\w* )+(Schema|Model|Resource|Object)\.?")
_WARNING = re.compile(
    r"(?i)^\W*(warning|caution|important|attention)\b|\b(overwrit\w+|(overrides|replaces) (\w+ )?existing"
    r"|irreversibl\w+|permanent\w*|(cannot|can.t|not) be (undone|reversed|recovered|restored)|invalidat\w+"
    r"|(will|are|is) (also )?(be )?(also )?(deleted|removed|lost|charged|billed|cancell?ed|revoked)|charges?|fees?"
    r"|no longer|asynchronous\w*|at least one|limited (number|amount|to)|(at most|up to|maximum of|more than) \d+)\b"
)
_SPECIAL_CASE = re.compile(r"""\b(order of|takes?) precedence\b|^If the \w+( \w+)? is (set to )?["']\w+["'], """)
_RULE = re.compile(r"(?i)\b(must|required|requires|cannot|can.t|only|not|unless|instead|either|also|too)\b|^\W*note")
_FIRST_HEADING = re.compile(r"\A(#{1,6} [^\n]*|<h[1-6].*?</h[1-6]>)\s*")
_NEXT_SECTION = re.compile(
    r"\n *(?:#{1,6} |```|\||<h[1-6])|<h[1-6]|<table"
    r"|(?<=[.!])\n\n(?=\w[^\n.:]{0,50}\w *\n+ *[*+-] )"  # a list under a bare title
)
_LIST = re.compile(r":[*_ ]*\n(?:[ \t]*\n)*((?: *(?:[*+-]|\d+\.) +[^\n]+(?:\n+|\Z))+)")
_BULLET = re.compile(r"^ *(?:[*+-]|\d+\.) +", re.MULTILINE)
_HTML_ITEM = re.compile(r"\s*<li\b[^<>]*>\s*(?:<p>)?")
_HTML_LIST = re.compile(r"(?:</p>\s*)?<[uo]l\b[^<>]*>|(?:</p>\s*)?</li>")
_CALL_OUT = re.compile(r"^ *> ?", re.MULTILINE)
_LEFT_OVER = re.compile(r"\\(?=[-*.])|(?<!\w)__(?=\S)|(?<=\S)__(?!\w)| ?\((?:[Ss]ee|https?:)[^()]*\)|^[^\w\"'(\[$@{<]+")
_REFERENCE_LINK = re.compile(r"(?<!\w)\[([^\[\]]+)\]\[[^\[\]]*\]")
_LEAD_IN = re.compile(
    r"(?i)^(\w+ endpoint: )?(by passing in [\w ]+, you can|here you can|(call|you can use) this (\w+ )?to|to(?= [^,]+$)"
    r"|(?-i:GET|HEAD|POST|PUT) to|(?-i:([A-Z][a-z]+){2,}) (can be|is) used to"
    r"|this (api )?\w+ (to|is to|helps you( to)?)|this \S+ (api|endpoint|method) will"
    r"|(this|this (GET|POST|PUT|DELETE)[- ]\w+|the \w+ \w+ endpoint)(?= (returns|gets|lists|creates|deletes) )) "
)
# Worth reading in a description, but no help in finding a skill.
_INCIDENTAL = re.compile(
    r"(?i)\b(endpoints?|api|parameters?|responses?|paginat\w+|must (be|have)|empty|(?-i:JSON)|headers?|payload|oauth\w*"
    r"|scopes?|access tokens?|request body|query (param|string)|comma.separated|following|below|above|here|guide"
    r"|to use this|(?<= )see)\b|^\W*note"
)


@cache
def is_warning(sentence: str) -> bool:
    return bool(_WARNING.search(sentence) or _SPECIAL_CASE.search(sentence))


def is_rule(sentence: str) -> bool:
    return bool(_RULE.search(sentence))


def plain(sentence: str) -> str:
    """A sentence that can open a description: no lead-in, and no stray markup or quote."""
    return direct(_LEAD_IN.sub("", _tidied(sentence)))


@cache
def first_section(prose: str | None) -> tuple[str, ...]:
    """The useful sentences before the first heading, table or code."""
    text = (without_deprecated_label(prose) or "").replace("\r\n", "\n").strip()
    start = _NEXT_SECTION.split(_FIRST_HEADING.sub("", text), maxsplit=1)[0]
    kept: list[str] = []
    is_dropped = False
    for sentence in sentences(_with_lists_inline(start))[:_MAX_SENTENCES]:
        sentence = _tidied(sentence) if kept else plain(sentence)
        is_dangling = is_dropped and (REFERS_BACK.match(sentence) or _OF_THE_VENDOR.match(sentence))
        is_dropped = bool(_is_noise(sentence) or is_dangling or (kept and _is_aside(sentence)))
        if not is_dropped:
            kept.append(sentence)
        elif sentence.endswith((":", "：", "?")) or sentence.startswith("Prerequisite"):
            break  # what follows are the items of a list, or the answer to a question
    return tuple(kept)


def warnings_in(prose: str | None) -> list[str]:
    """The warnings and special cases that stand by themselves anywhere in the prose, call-outs included."""
    prose = _CALL_OUT.sub("", prose or "")
    found = map(_tidied, sentences(_with_lists_inline(prose) if "precedence:" in prose else prose))
    found_warnings = (text for text in found if is_warning(text) and text[0].isupper() and len(split(text)) > 4)
    return [
        text
        for text in found_warnings
        if not (_is_noise(text) or _is_aside(text) or REFERS_BACK.match(text))
        and (": " not in text[12:] or "precedence: " in text)
    ]


@cache
def searchable_sentences(description: str | None) -> tuple[str, ...]:
    """The description's opening sentences, less those on transport, access and where to read on."""
    kept, is_dropped = [], False
    for text in map(direct, sentences(description)[:4]):
        if text.endswith((":", "：")) or text.startswith("Prerequisite"):
            break
        is_dropped = not _is_whole(text) or _is_irrelevant(text) or (is_dropped and bool(REFERS_BACK.match(text)))
        kept += [] if is_dropped else [text]
    return tuple(kept)


@cache
def _is_irrelevant(sentence: str) -> bool:
    return any(pattern.search(sentence) for pattern in (_INCIDENTAL, HTTP, METHOD, _POINTS_AWAY, _HANDLED))


def _is_whole(sentence: str) -> bool:
    return len(split(sentence)) > 2 and " " in sentence or len(CJK.findall(sentence)) > 4


@cache
def _is_noise(sentence: str) -> bool:
    if _TYPE_LABEL.fullmatch(sentence) and not is_command(split(sentence)):
        return True
    patterns = (_HANDLED, _POINTS_AWAY, HTTP, SALES_TALK, _FRAGMENT)
    return not _is_whole(sentence) or any(one.search(sentence) for one in patterns) or says_deprecated(sentence)


def _is_aside(sentence: str) -> bool:
    """Whether a later sentence is about HTTP or the vendor, or is a loose item of a list."""
    if re.match(r"(by|to|with|for|in|from|and|or|an?|the) ", sentence):
        return True
    return bool(METHOD.search(sentence) or (_OF_THE_VENDOR.search(sentence) and not is_warning(sentence)))


@cache
def _tidied(sentence: str) -> str:
    text = _LEFT_OVER.sub("", _REFERENCE_LINK.sub(r"\1", sentence))
    if text.count('"') == 1 or (text.count('"') == 2 and text[0] == text[-1] == '"'):
        text = text.strip('"')
    return text.strip()


def _with_lists_inline(text: str) -> str:
    """Makes one sentence of a short list and the words that lead to it."""
    if "<li" in text:
        text = _HTML_LIST.sub("", _HTML_ITEM.sub("\n* ", text))

    def inline(found: re.Match[str]) -> str:
        items = [" ".join(sentences(item)).rstrip(".,; ") for item in _BULLET.split(found[1])]
        line = "; ".join(filter(None, items)).replace(" and; ", " and ").replace(" or; ", " or ")
        return f": {line}.\n\n" if len(line) <= _MAX_LIST and ". " not in line else found[0]

    return _LIST.sub(inline, text[:4000])
