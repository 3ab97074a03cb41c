"""What search knows of a registered skill, which has no `routing.json`."""

import re

from skillgen_runtime._routing.entries import Entry
from skillgen_runtime._spec import SkillSpec

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_TURNS_AWAY = re.compile(r"(?i)\b(instead|not for|(do not|don.t|never) use)\b|不要用|不适用|不用于|使用しない")


def entry_for(spec: SkillSpec) -> Entry:
    sentences = [text.strip() for text in _SENTENCE_END.split(spec.description) if text.strip()]
    arguments = spec.input_schema["properties"]
    return Entry(
        name=spec.name,
        qualified=spec.name,
        package="",
        namespace=spec.namespace,
        operation="",
        effect=spec.effect,
        description=spec.description,
        headline=sentences[0],
        about=[text for text in sentences[1:] if not _TURNS_AWAY.search(text)],
        use_when=[],
        topic=spec.namespace,
        terms=" ".join((*arguments, *spec.output_model.model_fields)),
        details=" ".join(f"{name} {schema.get('description', '')}" for name, schema in arguments.items()),
        paraphrases=[],
        triggers=[],
        identifiers={},
        suppliers={},
        arguments=len(arguments),
        finds_by_name=False,
        deprecated=False,
    )
