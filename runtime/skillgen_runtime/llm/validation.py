"""Has instructor read a reply into its shape, check it, and ask again with what was wrong."""

import json
import logging
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from skillgen_runtime.llm.providers import Messages, imported

T = TypeVar("T", bound=BaseModel)

_MAX_REPLY = 200_000
_OBJECT = re.compile(r'\{\s*"')


def validated(
    shape: type[T], rules: Callable[[T], Sequence[str]], messages: Messages, send: Callable[[Messages], str], tries: int
) -> T:
    """Raises the last try's ValidationError, or whatever `send` or `rules` raised.

    Each try goes through `send`, since instructor's hooks can neither stop a request nor answer in its place.
    """
    instructor, chat = imported("instructor"), imported("openai.types.chat")
    logging.getLogger("instructor").setLevel(logging.CRITICAL)  # it logs each failure that is handled here

    class Answer(BaseModel, hide_input_in_errors=True):
        """Wraps the shape, because instructor would make every field of it strict, or none."""

        @model_validator(mode="wrap")
        @classmethod
        def check(cls, data: Any, _: Any) -> Any:
            value = shape.model_validate(data)
            if problems := rules(value):
                raise PydanticCustomError("rules", "{problems}", {"problems": " ".join(problems)})
            return value

    def create(messages: Messages, **_: Any) -> Any:
        reply = send(messages)
        text = "(too long to be read)" if len(reply) > _MAX_REPLY else _last_object(reply) or reply
        return chat.ChatCompletion.model_construct(choices=[{"message": {"role": "assistant", "content": text}}])

    ask: Callable[..., T] = instructor.patch(create=create, mode=instructor.Mode.JSON_SCHEMA)
    try:
        # No `context` is passed: with one, instructor would run the messages as templates.
        return ask(response_model=Answer, messages=messages, max_retries=tries - 1)
    except imported("instructor.core").InstructorRetryException as error:
        raise error.__cause__ from None


def describe(error: ValidationError) -> str:
    return " ".join(
        f"{'.'.join(map(str, one['loc']))}: {one['msg']}." if one["loc"] else one["msg"] for one in error.errors()
    )


def _last_object(reply: str) -> str | None:
    """Out of chatter or a code fence. The last, since one before it may be quoted from the prompt.

    instructor's reader would take a part of an object that was cut off, or a [1] in the chatter, for the answer.
    """
    decoder, found, end = json.JSONDecoder(), None, 0
    while start := _OBJECT.search(reply, end):
        try:
            end = decoder.raw_decode(reply, start.start())[1]
            found = reply[start.start() : end]
        except json.JSONDecodeError as error:
            found, end = None, max(error.pos, start.end())
        except (ValueError, RecursionError):
            return None
    return found
