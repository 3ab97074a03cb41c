"""A scripted language model, for `server.answer(speaking(...))` with the model's URL set to `server.url`.

It answers in the format of OpenAI, Anthropic, Gemini or Bedrock, whichever the request's path belongs to.
"""

import json
from dataclasses import dataclass

from loopback import Reply


@dataclass
class Prompt:
    """`task` is the name of the response model that was asked for, and `schema` is that model as it was sent."""

    task: str
    messages: list[dict[str, str]]
    schema: dict | None = None

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.messages)


@dataclass
class Stopped:
    """A reply that ends early: at the limit of tokens, or because the model `refused`."""

    text: str
    refused: bool = False


def provider_of(seen):
    endings = {
        ":generateContent": "gemini",
        "/messages": "anthropic",
        ":rawPredict": "anthropic",
        "/converse": "bedrock",
    }
    return next((provider for ending, provider in endings.items() if seen.path.endswith(ending)), "openai")


def read_prompt(seen):
    """The messages are in OpenAI's form, whichever format they came in."""
    body, provider = json.loads(seen.body), provider_of(seen)
    if provider == "openai":
        asked = body["response_format"]["json_schema"]
        return Prompt(asked["name"], body["messages"], asked["schema"])
    if provider == "anthropic":
        schema, system = body["output_config"]["format"]["schema"], body.get("system")
        turns = [(turn["role"], turn["content"]) for turn in body["messages"]]
    else:
        schema, system = body["generationConfig"]["responseSchema"], body.get("systemInstruction", {}).get("parts")
        turns = [({"user": "user", "model": "assistant"}[turn["role"]], turn["parts"]) for turn in body["contents"]]
    turns = [("system", system), *turns] if system else turns
    return Prompt(schema["title"], [{"role": role, "content": _text(parts)} for role, parts in turns], schema)


def _text(parts):
    return parts if isinstance(parts, str) else "".join(part["text"] for part in parts)


def speaking(*answers):
    """Gives these answers in turn, and repeats the last. Each is text, JSON, a Reply, or a function of the Prompt.

    Every reply counts 120 tokens. One that ends early is a Stopped.
    """
    left = list(answers)

    def reply(seen):
        answer = left.pop(0) if len(left) > 1 else left[0]
        answer = answer(read_prompt(seen)) if callable(answer) else answer
        if isinstance(answer, Reply):
            return answer
        if isinstance(answer, Stopped):
            text, ending = answer.text, "refused" if answer.refused else "cut"
        else:
            text, ending = answer if isinstance(answer, str) else json.dumps(answer), "whole"
        writers = {"openai": _openai, "anthropic": _anthropic, "gemini": _gemini, "bedrock": _bedrock}
        return Reply(200, writers[provider_of(seen)](text, ending))

    return reply


def _openai(text, ending):
    message = {"role": "assistant"} | ({"content": None, "refusal": text} if ending == "refused" else {"content": text})
    choice = {"index": 0, "finish_reason": "length" if ending == "cut" else "stop", "message": message}
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    return {"id": "1", "object": "chat.completion", "model": "m", "choices": [choice], "usage": usage}


def _anthropic(text, ending):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [{"type": "text", "text": text}],
        "stop_reason": {"whole": "end_turn", "cut": "max_tokens", "refused": "refusal"}[ending],
        "usage": {"input_tokens": 100, "output_tokens": 20},
    }


def _gemini(text, ending):
    usage = {"usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120}}
    if ending == "refused":
        return usage | {"promptFeedback": {"blockReason": "SAFETY"}}
    content = {"role": "model", "parts": [{"text": text}]}
    return usage | {"candidates": [{"content": content, "finishReason": "MAX_TOKENS" if ending == "cut" else "STOP"}]}


def _bedrock(text, ending):
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": text}]}},
        "stopReason": {"whole": "end_turn", "cut": "max_tokens", "refused": "guardrail_intervened"}[ending],
        "usage": {"inputTokens": 100, "outputTokens": 20, "totalTokens": 120},
    }


def pick(skill, *calls, confidence=0.9):
    filled = [{"arguments": [{"name": name, "value": value} for name, value in call.items()]} for call in calls]
    return {"skill": skill, "calls": filled, "confidence": confidence}
