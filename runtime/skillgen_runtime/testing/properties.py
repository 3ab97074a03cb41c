"""The seeded properties that every skill has."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import httpx2
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from skillgen_runtime.common import jsonio
from skillgen_runtime.contract import Result, SkillSpec
from skillgen_runtime.contract.document.reader import Json
from skillgen_runtime.schema import plain

Answer = httpx2.Response | httpx2.RequestError

_SETTINGS = settings(
    max_examples=8,
    database=None,
    deadline=None,
    phases=(Phase.generate, Phase.shrink),
    suppress_health_check=list(HealthCheck),
)
_SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=8)
)
_VALUES = _SCALARS | st.lists(_SCALARS, max_size=2) | st.dictionaries(st.text(max_size=4), _SCALARS, max_size=2)
_INDEX = st.integers(0, 10**6)
_EDITS = st.tuples(_INDEX, _INDEX, st.lists(st.tuples(_INDEX, _VALUES), max_size=1))
_ANSWERS = st.tuples(
    st.sampled_from((200, 201, 204, 302, 304, 400, 401, 404, 409, 429, 500, 503)) | st.integers(200, 599),
    st.sampled_from(("application/json", "application/problem+json", "text/html", "image/png", "")),
    _VALUES.map(lambda value: json.dumps(value).encode()) | st.binary(max_size=12),
    st.sampled_from((None, None, None, None, httpx2.ReadTimeout, httpx2.RemoteProtocolError)),
)


def check_agreement(spec: SkillSpec, arguments: Json) -> None:
    allowed = spec.validator.checker.is_valid(arguments)
    try:
        model = spec.input_model.model_validate(arguments)
    except ValidationError as error:
        assert not allowed, f"the schema accepts {arguments!r}, but Input does not: {error}"
    else:
        assert allowed, f"Input accepts {arguments!r}, but the schema does not"
        assert _as_floats(plain(model)) == _as_floats(arguments), "Input changes the arguments"


def _as_floats(value: Any) -> Any:
    """Money is a Decimal in a model and may be a float in the arguments."""
    return json.loads(jsonio.dumps(value), parse_float=float, parse_int=float)


def schema_and_input_agree(spec: SkillSpec, calls: Sequence[Json]) -> None:
    names = [*spec.input_schema["properties"], "an_unknown_argument"]

    @seed(spec.name)
    @_SETTINGS
    @given(_EDITS)
    def holds(edit: tuple[int, int, list[tuple[int, Any]]]) -> None:
        mixed = calls[edit[0] % len(calls)] | calls[edit[1] % len(calls)]
        check_agreement(spec, mixed | {names[index % len(names)]: value for index, value in edit[2]})

    holds()


def any_reply_gives_an_envelope(spec: SkillSpec, call: Callable[[Answer], Result]) -> None:
    @seed(spec.name)
    @_SETTINGS
    @given(_ANSWERS)
    def holds(answer: tuple[int, str, bytes, type[httpx2.RequestError] | None]) -> None:
        status, content_type, content, error = answer
        reply = httpx2.Response(status, headers={"Content-Type": content_type}, content=content)
        result = call(error("lost") if error else reply)
        assert json.loads(result.model_dump_json())["user_message"]
        assert (result.error_code is None) == (result.status == "success")
        if not error and not 300 <= status < 400:
            assert (result.status == "success") == (status < 300)
        if spec.effect != "read" and (error or status >= 500):
            assert result.status == "failed", "a write that may have arrived must not be repeated"
        result.parsed()

    holds()
