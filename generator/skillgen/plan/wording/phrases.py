"""The sentences that skillgen writes itself, in each language that it writes."""

import re
from collections.abc import Sequence

from skillgen.support.prose import CJK, one_line, sentences
from skillgen_runtime.language import Language
from skillgen_runtime.language.words import split

_PHRASES = {
    "returns": ("Returns the fields {fields}.", "返回 {fields}。", "{fields} を返します。"),
    "returns some": ("Returns fields such as {fields}.", "返回 {fields} 等字段。", "{fields} などを返します。"),
    "returns list": (
        "Returns a list of items with the fields {fields}.",
        "返回每一项的 {fields}。",
        "各項目の {fields} を返します。",
    ),
    "returns list some": (
        "Returns a list of items with fields such as {fields}.",
        "返回每一项的 {fields} 等字段。",
        "各項目の {fields} などを返します。",
    ),
    "returns file": ("Returns a file.", "返回一个文件。", "ファイルを返します。"),
    "filter": (
        "Use when you need to find them by {fields}.",
        "需要按{fields}查找时使用。",
        "{fields}で絞り込みたいときに使います。",
    ),
    "change": (
        "Use when the user wants to change the {fields}.",
        "用户要修改{fields}时使用。",
        "{fields}を変更したいときに使います。",
    ),
    "change some": (
        "Use when the user wants to change fields such as {fields}.",
        "用户要修改{fields}等内容时使用。",
        "{fields}などを変更したいときに使います。",
    ),
    "asked": (
        "Use only when the user has clearly asked for it.",
        "仅在用户明确要求时使用。",
        "ユーザーが明確に求めた場合にのみ使います。",
    ),
    "one of": ("Give {fields}.", "须提供{fields}。", "{fields}を指定します。"),
    "use when": ("Use when: {text}", "适用于：{text}", "用途：{text}"),
    "not for": ("Not for {text}", "不适用于：{text}", "対象外：{text}"),
    "instead": ("{case} (use {name})", "{case}（请用 {name}）", "{case}（{name} を使用）"),
    "in part": (
        "To change only some fields, use {name}.",
        "只修改部分字段时请用 {name}。",
        "一部の項目だけを変更するには {name} を使います。",
    ),
    "supplied": ("Get it from {names}.", "可用 {names} 查到。", "{names} で取得できます。"),
    "deprecated": ("Deprecated.", "已弃用。", "非推奨。"),
    "successor": ("Use {name} instead.", "请改用 {name}。", "代わりに {name} を使います。"),
    "not found": ("I could not find that {label}.", "没有找到该{label}。", "該当する{label}が見つかりませんでした。"),
    "exists": (
        "That already exists, or is already in use.",
        "该内容已存在或已被使用。",
        "すでに存在するか、使用されています。",
    ),
    "conflict": (
        "That cannot be done to this {label} as it stands now.",
        "该{label}当前的状态不允许这项操作。",
        "この{label}の現在の状態では実行できません。",
    ),
    "standard": ("A standard call", "常规调用", "通常の呼び出し"),
    "nothing found": ("Nothing is found", "没有找到", "見つからない場合"),
    "missing": ("A required argument is missing", "缺少必填参数", "必須の引数がない場合"),
    "refused": ("An argument is refused", "参数被拒绝", "引数が不正な場合"),
}
_COLUMN = {"en": 0, "zh": 1, "ja": 2}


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
