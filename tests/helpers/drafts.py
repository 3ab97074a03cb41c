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
        "keywords": ["scrap the order"],
        "errors": [{"name": "CONFLICT", "text": "This order has already shipped, so it cannot be cancelled."}],
        "tests": [
            {"request": "kindly cancel ORD-1003 for me", "arguments": [{"name": "order_id", "value": "ORD-1003"}]},
            {"request": "nah, scrap the order I just did", "arguments": []},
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
    "keywords": ["moon"],
    "errors": [{"name": "CONFLICT", "text": "The moon is not made of soup."}],
}


def cards(text):
    """What a prompt says of each skill."""
    return [json.loads(line) for line in text.split("\n") if line.startswith('{"skill"')]


def card(prompt):
    """What the model is told of the one skill that it is asked about."""
    [only] = cards(prompt.text)
    return only


def padded_nonsense(card):
    """Each text begins with the skill's name, so that search finds the skill by it."""
    name = card["skill"].replace("_", " ")
    return NONSENSE | {
        "use_when": f"{name} {NONSENSE['use_when']}",
        "paraphrases": [f"{name} {text}" for text in NONSENSE["paraphrases"]],
    }


def answer_to(text, drafts):
    """`drafts` maps skills to their drafts, or is a function of a skill's card. What is no draft is the whole reply."""
    found = {one["skill"]: drafts(one) if callable(drafts) else drafts[one["skill"]] for one in cards(text)}
    for draft in found.values():
        if not isinstance(draft, dict):
            return draft
    return {"drafts": [{"skill": name} | draft for name, draft in found.items()]}


def model(drafts=GOOD, check=APPROVAL):
    return speaking(lambda prompt: answer_to(prompt.text, drafts) if prompt.task == "SkillDrafts" else check)


def draft(package, server, *options, skills=tuple(GOOD), llm="scripted"):
    chosen = [part for name in skills for part in ("--skill", name)]
    return cli("draft", package, "--llm", llm, "--llm-url", server.url, *chosen, *options)
