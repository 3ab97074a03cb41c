"""What search knows of a hand-written skill or a workflow, which has no `routing.json`."""

import re

from skillgen_runtime.contract.spec import SkillSpec
from skillgen_runtime.language.terms import id_prefix
from skillgen_runtime.routing.entries import SearchEntry

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
USE_WHEN = re.compile(r"(?i)\buse\b|\bwhen\b|时使用|用于|適用|場合")
_TURNS_AWAY = re.compile(r"(?i)\b(instead|not for|(do not|don.t|never) use)\b|不要用|不适用|不用于|使用しない")


def entry_for(spec: SkillSpec) -> SearchEntry:
    sentences = [text.strip() for text in _SENTENCE_END.split(spec.description) if text.strip()]
    arguments, wanted = (
        spec.input_schema["properties"],
        [text for text in sentences[1:] if not _TURNS_AWAY.search(text)],
    )
    return SearchEntry(
        name=spec.name,
        qualified=spec.name,
        package="",
        namespace=spec.namespace,
        operation="",
        effect=spec.effect,
        description=spec.description,
        headline=sentences[0],
        about=[text for text in wanted if not USE_WHEN.search(text)],
        use_when=[text for text in wanted if USE_WHEN.search(text)],
        topic=" ".join((spec.namespace, *spec.tags)),
        terms=" ".join((*arguments, *spec.output_model.model_fields)),
        details=" ".join(f"{name} {schema.get('description', '')}" for name, schema in arguments.items()),
        paraphrases=[],
        triggers=list(spec.triggers),
        identifiers={
            prefix: name.removesuffix("_id").replace("_", " ")
            for example in spec.examples
            for name, value in example.arguments.items()
            if isinstance(value, str) and (prefix := id_prefix(value))
        },
        suppliers={},
        arguments=len(arguments),
        finds_by_name=False,
        deprecated=False,
    )
