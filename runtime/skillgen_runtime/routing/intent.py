"""What a request wants done, by its verbs: to read, create, update or delete."""

import re

from skillgen_runtime.language.terms import CJK

# A verb may stand under several intents. An underscore joins a verb to a particle that follows it anywhere.
_ENGLISH = {
    "read": "show list get find search look lookup see view check fetch display pull read browse count download "
    "recommend track",
    "create": "create add make new start open file post send set_up spin_up kick_off submit upload register invite "
    "book schedule issue generate build write put attach log record save provision launch sign leave place order",
    "update": "update change edit rename modify set move switch mark turn make fix bump adjust resize increase raise "
    "lower assign reassign swap replace push extend close reopen enable disable",
    "delete": "delete remove drop wipe erase destroy kill cancel clear purge trash revoke get_rid take_off take_out "
    "take_down tear_down call_off nuke scrap kick stop discard",
}
_CJK = {
    "read": "查|看|哪|什么|啥|多少|几|列出|搜|找|获取|列表|吗|谁|怎么样|咋样|有没有|"
    "見|教え|確認|一覧|取得|知り|いくら|表示|調べ|検索|何|ど[れのう]",
    "create": "新建|创建|添加|新增|加|开|建|上传|作成|登録|追加|作っ|保存|アップロード",
    "update": "修改|更新|改|换|调|设|编辑|停用|启用|重置|変更|変え|修正|直し",
    "delete": "删|移除|去掉|清|取消|撤销|削除|消して|取り消",
}
_POLITE = re.compile(
    r"^((please|hey|hi|ok|okay|so|um|uh|just|quick one|(can|could|would|will) (you|we|i)|(i|we) "
    r"(want|need|would like) to|i['’]d like to|let['’]s|go ahead and|help me)[ ,:]+)+"
)
_QUESTION = re.compile(
    r"(what|whats|which|who|whose|when|where|why|how|is|are|was|were|did|does|do|has|any|anything|am)\b"
    r"|have (i|we|you|they|any|there)\b"
)
_HOW_TO = re.compile(r"\b(how to|way to|possible to|(how do|can|could|should) (i|we|you))\b")
_KIND_OF_VERB = {
    verb: kind
    for kind, verbs in {
        "create": "create add insert post register upload send place submit invite generate issue start",
        "update": "update edit modify change patch set put replace rename adjust move",
        "delete": "delete remove destroy cancel revoke purge clear void",
    }.items()
    for verb in verbs.split()
}
KINDS = ("read", "create", "update", "delete", "other")


def kind_of_skill(name: str, operation: str, effect: str) -> str:
    if effect == "read":
        return "read"
    return "delete" if operation.startswith("DELETE ") else _KIND_OF_VERB.get(name.partition("_")[0], "other")


def is_verb(word: str) -> bool:
    return any(word in verbs.split() for verbs in _ENGLISH.values())


def without_courtesy(text: str) -> str:
    return _POLITE.sub("", text.lower().strip())


def is_question(text: str) -> bool:
    return bool(_QUESTION.match(without_courtesy(text)))


def asks_about_things(text: str) -> bool:
    """Whether it is a question about how things stand, and not one about how to do something."""
    return is_question(text) and not _HOW_TO.search(text.lower())


def intents(request: str) -> set[str]:
    text = request.lower().strip()
    if CJK.search(text) and not re.match("[a-z]+ [a-z]", text):
        found = {kind for kind, pattern in _CJK.items() if re.search(pattern, text)}
        return found or ({"read"} if text.endswith(("?", "？")) else set())
    text = _POLITE.sub("", text)
    if _QUESTION.match(text):
        return {"read"}
    return {kind for clause in re.split(r"[,;:.] | and | then ", text) for kind in _of_clause(clause)}


def _of_clause(clause: str) -> set[str]:
    verb, *rest = re.findall("[a-z]+", clause) or [""]
    if re.match(r"(give|tell|get|show) (me|us)\b(?! (out|off|in)\b)", clause):
        return {"read"}
    phrasal = {kind for kind, verbs in _ENGLISH.items() if {f"{verb}_{word}" for word in rest} & {*verbs.split()}}
    if phrasal or (verb in ("get", "pull") and {"to", "into", "out", "off"} & {*rest}):
        return phrasal
    return {kind for kind, verbs in _ENGLISH.items() if verb in verbs.split()}


def fit(wanted: set[str], kind: str) -> float:
    """How well a kind of skill serves these intents. A request with no known verb is more often a command."""
    if not wanted:
        return {"read": 0, "delete": 1.0, "other": 2.6}.get(kind, 2.1)
    if kind == "read":
        return 2.7 if wanted == {"read"} else 1.5 * ("read" in wanted)
    commands = 1.8 * ("read" not in wanted)
    return commands + (1.5 if kind in wanted else {"delete": -1.1, "other": 0.55 * (wanted != {"read"})}.get(kind, 0))
