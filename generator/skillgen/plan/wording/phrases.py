"""The sentences that skillgen writes itself, in each language that it writes."""

import re
from collections.abc import Sequence

from skillgen.support.prose import CJK, one_line, sentences
from skillgen_runtime.contract import Arg
from skillgen_runtime.language import Language
from skillgen_runtime.language.words import split, wordset
from skillgen_runtime.schema import Schema, types_in

_PHRASES = {
    "details": (
        "Use when you need details such as {fields}.",
        "需要了解{fields}等信息时使用。",
        "{fields}などを知りたいときに使います。",
    ),
    "details of": (
        "Use when you have the {have} and need details such as {fields}.",
        "已知{have}，需要了解{fields}等信息时使用。",
        "{have}が分かっていて、{fields}などを知りたいときに使います。",
    ),
    "filter": (
        "Use when you want several, optionally filtered by {fields}.",
        "需要按{fields}查找时使用。",
        "{fields}で絞り込みたいときに使います。",
    ),
    "filter of": (
        "Use when you have the {have}; it can filter by {fields}.",
        "已知{have}时使用，可按{fields}筛选。",
        "{have}が分かっているときに使います。{fields}で絞り込めます。",
    ),
    "change": (
        "Use when the user wants to change the {fields}.",
        "用户要修改{fields}时使用。",
        "{fields}を変更したいときに使います。",
    ),
    "change of": (
        "Use when you have the {have} and the user wants to change the {fields}.",
        "已知{have}，用户要修改{fields}时使用。",
        "{have}が分かっていて、{fields}を変更したいときに使います。",
    ),
    "set": (
        "Use when the user gives details such as the {fields}.",
        "用户给出{fields}等内容时使用。",
        "{fields}などが示されたときに使います。",
    ),
    "set of": (
        "Use when you have the {have}; it can also set the {fields}.",
        "已知{have}时使用，还可设置{fields}。",
        "{have}が分かっているときに使います。{fields}も指定できます。",
    ),
    "have": ("Use when you have the {have}.", "已知{have}时使用。", "{have}が分かっているときに使います。"),
    "asked": (
        "Use only when the user has clearly asked for it.",
        "仅在用户明确要求时使用。",
        "ユーザーが明確に求めた場合にのみ使います。",
    ),
    "asked of": (
        "Use only when the user has clearly asked for it and you have the {have}.",
        "仅在用户明确要求且已知{have}时使用。",
        "ユーザーが明確に求め、{have}が分かっている場合にのみ使います。",
    ),
    "one of": ("Give {fields}.", "须提供{fields}。", "{fields}を指定します。"),
    "use when": ("Use when: {text}", "适用于：{text}", "用途：{text}"),
    "not for": ("Not for {text}", "不适用于：{text}", "対象外：{text}"),
    "instead": ("{case} (use {name})", "{case}（请用 {name}）", "{case}（{name} を使用）"),
    "supplied": (
        "If it is not known, {names} gives it.",
        "不知道时可用 {names} 查到。",
        "不明な場合は {names} で取得できます。",
    ),
    "deprecated": ("Deprecated.", "已弃用。", "非推奨。"),
    "not found": ("I could not find that {label}.", "没有找到该{label}。", "該当する{label}が見つかりませんでした。"),
    "conflict": (
        "That cannot be done to this {label} as it stands now.",
        "该{label}当前的状态不允许这项操作。",
        "この{label}の現在の状態では実行できません。",
    ),
    "standard": ("A standard call", "常规调用", "通常の呼び出し"),
    "nothing found": ("Nothing is found", "没有找到", "見つからない場合"),
    "missing": ("A required argument is missing", "缺少必填参数", "必須の引数がない場合"),
    "refused": ("An argument is refused", "参数被拒绝", "引数が不正な場合"),
    "value": ("The {label}.", "{label} 的值。", "{label} の値。"),
    "value of": ("The {label} of the {resource}.", "{resource} 的 {label}。", "{resource} の {label}。"),
    "fields": ("An object with fields such as {fields}.", "包含 {fields} 等字段。", "{fields} などを含みます。"),
    "flag": ("The {label} setting: on or off.", "是否启用 {label}。", "{label} を有効にするかどうか。"),
    "body": ("The content to send.", "要提交的内容。", "送信する内容。"),
}
_USUAL_MEANINGS = {
    name: meaning
    for names, meaning in {
        "limit|per page|page size|max results": "The most results to return.",
        "page|page number": "Which page of results to return.",
        "offset|skip": "How many results to skip.",
        "cursor|page token": "Where the previous page of results ended.",
        "before": "Only results that come before this one.",
        "after": "Only results that come after this one.",
        "sort|sort by|order by": "What to sort the results by.",
        "q|query|search|keyword": "What to search for.",
    }.items()
    for name in names.split("|")
}
_COLUMN = {"en": 0, "zh": 1, "ja": 2}
_GENERIC = wordset("id ids name key slug sid uuid gid number title description status state type")


def say(key: str, language: Language, **values: str) -> str:
    return _PHRASES[key][_COLUMN[language]].format(**values)


def series(items: Sequence[str], word: str, language: Language) -> str:
    """Joins the items as in "a, b and c". `word` is "and" or "or"."""
    comma, last = (", ", f" {word} ") if language == "en" else ("、", "、")
    if language != "en" and word == "or":
        last = "或" if language == "zh" else "または"
    return last.join(filter(None, (comma.join(items[:-1]), items[-1]))) if items else ""


def is_sayable(name: str) -> bool:
    """Whether a field's name can stand in a sentence: words and their usual joiners, and nothing like markup."""
    return bool(re.fullmatch(r"[$@]?\w[\w .:/\[\]-]{0,63}", name)) and any(map(str.isalpha, name))


def label_of(name: str, description: str | None, language: Language) -> str:
    """What a user would call a field. In Chinese or Japanese, that is the start of its description."""
    opening = re.split(r"[，。,.:：;；（(、\s]", "".join(sentences(description)[:1]))[0]
    opening = re.sub(r"^.+的(?=..)", "", opening) if len(opening) > 8 else opening  # 借书时得到的借阅编号
    if language != "en" and CJK.search(opening) and len(opening) <= 12 and not re.match("是否|只|仅|按", opening):
        return opening
    return (" ".join(split(name)) if language == "en" and name.isascii() else "") or one_line(name)


def describe_argument(arg: Arg, schema: Schema, resource: str, language: Language) -> str:
    """Describes an argument that the document does not: by its usual meaning, its fields, or its name."""
    label = label_of(arg.name or "", None, language) or "value"
    if language == "en" and arg.location == "query" and label in _USUAL_MEANINGS:
        return _USUAL_MEANINGS[label]
    if fields := [name for name in schema.get("properties", ()) if is_sayable(name) and len(name) < 40][:5]:
        return say("fields", language, fields=series(fields, "and", language))
    if arg.name is None:
        return say("body", language)
    if types_in(schema)[:1] == ["boolean"]:
        return say("flag", language, label=label)
    if arg.location == "path" and language == "en" and label == resource:
        return say("value of", language, label="identifier", resource=resource)
    belongs = label.lower() in _GENERIC and arg.location == "path"
    return say("value of" if belongs else "value", language, label=label, resource=resource)
