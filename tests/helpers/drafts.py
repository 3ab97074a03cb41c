"""Model-written drafts for some of the shop's skills, and a scripted model that gives them."""

import json

from scripted import speaking
from support import cli

APPROVAL = {"verdict": "valid", "invalid_type": None, "confidence": 0.9, "note": "It fits."}
GOOD = {
    "cancel_order": {
        "use_when": "The customer wants to cancel an order before it has shipped.",
        "not_for": [{"case": "returning goods that already arrived", "use": "request_return"}],
        "paraphrases": [
            "scrap my order, I changed my mind",
            "cancel that purchase before it goes out",
            "I ordered by mistake, please withdraw the order",
            "cancel everything I bought this morning",
        ],
        "triggers": ["scrap the order"],
        "argument_words": [{"argument": "order_id", "words": ["order reference"]}],
        "error_messages": [
            {"code": "CONFLICT", "message": "This order has already shipped, so it cannot be cancelled."}
        ],
        "test_requests": [
            {"request": "kindly cancel ORD-1003 for me", "arguments": [{"name": "order_id", "value": "ORD-1003"}]},
            {"request": "nah, scrap the order I just did", "arguments": []},
        ],
        "near_misses": [
            {"request": "I want to return the kettle from my order", "skill": "request_return"},
            {"request": "cancel my gym membership", "skill": None},
        ],
    },
    "track_shipment": {
        "use_when": "The customer wonders where a parcel is and when the carrier will deliver it.",
        "paraphrases": [
            "has the courier picked up my parcel",
            "follow my parcel on its way",
            "track the package I await",
        ],
    },
    "check_stock": {
        "use_when": "Someone asks whether a product is in stock or sold out.",
        "paraphrases": [
            "is the kettle sold out of stock",
            "units left in the warehouse",
            "check the stock of blue mugs",
        ],
    },
}
NONSENSE = {
    "use_when": "The purple elephant dances under a quiet moon.",
    "not_for": [{"case": "lorem ipsum dolor", "use": "list_orders"}],
    "paraphrases": ["banana telescope whispers", "colourless green ideas sleep", "seven clouds hum", "velvet gravel"],
    "triggers": ["moon"],
    "error_messages": [{"code": "CONFLICT", "message": "The moon is not made of soup."}],
}


def card(prompt):
    """What the model is told of the skill."""
    return json.JSONDecoder().raw_decode(prompt.messages[3]["content"])[0]


def padded_nonsense(prompt):
    """Each text begins with the skill's name, so that search finds the skill by it."""
    name = card(prompt)["skill"].replace("_", " ")
    return NONSENSE | {
        "use_when": f"{name} {NONSENSE['use_when']}",
        "paraphrases": [f"{name} {text}" for text in NONSENSE["paraphrases"]],
    }


def model(drafts=GOOD, check=APPROVAL):
    """`drafts` maps skills to their answers, or is a function of the prompt."""

    def answer(prompt):
        if prompt.task != "SkillDraft":
            return check
        return drafts(prompt) if callable(drafts) else drafts[card(prompt)["skill"]]

    return speaking(answer)


def draft(package, server, *options, skills=tuple(GOOD), llm="scripted"):
    chosen = [part for name in skills for part in ("--skill", name)]
    return cli("draft", package, "--llm", llm, "--llm-url", server.url, *chosen, *options)
