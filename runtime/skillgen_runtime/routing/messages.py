"""What routing says to the user."""

import re

from skillgen_runtime.language import Language

_MESSAGES = {
    "unfit": {
        "en": "That is not something I can do here.",
        "zh": "抱歉，这件事我在这里办不了。",
        "ja": "申し訳ありませんが、そのご依頼には対応できません。",
    },
    "unsure": {
        "en": "I am not sure what you would like me to do. Could you put it another way?",
        "zh": "我不太确定您想做什么，可以换个说法吗？",
        "ja": "ご用件を判断できませんでした。別の言い方で教えていただけますか？",
    },
    "empty": {
        "en": "Please tell me in words what you would like to do.",
        "zh": "请用文字告诉我您想做什么。",
        "ja": "ご用件を文章で教えてください。",
    },
    "long": {
        "en": "That is too long for me to act on. Please say it in a sentence or two.",
        "zh": "内容太长了，请用一两句话说明。",
        "ja": "内容が長すぎます。一、二文でお知らせください。",
    },
    "proposal": {"en": "Do you mean {}?", "zh": "您说的是 {} 吗？", "ja": "{} のことですか？"},
    "dropped": {
        "en": "All right, I have not done that.",
        "zh": "好的，没有执行。",
        "ja": "承知しました。実行していません。",
    },
    "unasked": {
        "en": "Do you mean “{}”? If so, please ask for it in those words.",
        "zh": "您是要“{}”吗？如果是，请直接这样说。",
        "ja": "「{}」でよろしいですか？その場合は、そのとおりにご指示ください。",
    },
    "close": {
        "en": "Which do you mean: “{}” or “{}”?",
        "zh": "您是要“{}”还是“{}”？",
        "ja": "「{}」と「{}」のどちらですか？",
    },
}


def message_for(key: str, language: Language, request: object) -> str:
    return _MESSAGES[key][reply_language(language, request)]


def reply_language(language: Language, request: object) -> Language:
    """The package's language, or the request's own where that is Chinese or Japanese."""
    return script_language(request[:200]) if language == "en" and isinstance(request, str) else language


def script_language(text: str) -> Language:
    """Japanese for text with kana, Chinese for other text with Han characters, and otherwise English."""
    if re.search("[\u3040-\u30ff]", text):
        return "ja"
    return "zh" if re.search("[\u3400-\u9fff]", text) else "en"
