"""A scripted language model, for `server.answer(speaking(...))` with the model's URL set to `server.url`."""

import json
from dataclasses import dataclass

from loopback import Reply


@dataclass
class Prompt:
    """`task` is the name of the response model that was asked for."""

    task: str
    messages: list[dict[str, str]]

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.messages)


def read_prompt(seen):
    body = json.loads(seen.body)
    return Prompt(body["response_format"]["json_schema"]["name"], body["messages"])


def speaking(*answers):
    """Gives these answers in turn, and repeats the last. Each is text, JSON, a Reply, or a function of the Prompt."""
    left = list(answers)

    def reply(seen):
        answer = left.pop(0) if len(left) > 1 else left[0]
        answer = answer(read_prompt(seen)) if callable(answer) else answer
        if isinstance(answer, Reply):
            return answer
        message = {"role": "assistant", "content": answer if isinstance(answer, str) else json.dumps(answer)}
        choice = {"index": 0, "finish_reason": "stop", "message": message}
        usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
        return Reply(200, {"id": "1", "object": "chat.completion", "model": "m", "choices": [choice], "usage": usage})

    return reply
