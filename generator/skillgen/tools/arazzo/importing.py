"""An Arazzo file's workflows, each as a file for the package's `custom/`."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillgen.emit.writer import locked
from skillgen.spec.dialect import Dialect
from skillgen.spec.load import read_file
from skillgen.spec.parse import parse
from skillgen.support.diagnostics import Diagnostics, InputError
from skillgen.support.module_names import is_device
from skillgen.support.prose import brief, finish, one_line
from skillgen.tools.arazzo.document import WorkflowObject, read_workflow
from skillgen.tools.arazzo.references import check_references
from skillgen.tools.arazzo.steps import Operations, StepConverter
from skillgen_runtime import Result, SkillSpec
from skillgen_runtime.client.custom import WORKFLOW_FILES
from skillgen_runtime.client.dry_run import dry_run
from skillgen_runtime.client.package import Package
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.contract import success
from skillgen_runtime.handlers.workflows.script import FORMAT, Script
from skillgen_runtime.handlers.workflows.stored import Stored
from skillgen_runtime.handlers.workflows.stored import read_workflow as read_stored
from skillgen_runtime.language import nearest
from skillgen_runtime.language.words import shorten, split
from skillgen_runtime.schema import Definitions, Schema, references
from skillgen_runtime.schema.flatten import flatten
from skillgen_runtime.schema.samples import NoSample, Sampler

_MAX_BYTES = 5 * 1024 * 1024


def import_workflows(file: Path, folder: Path, report: Diagnostics) -> dict[Path, str]:
    """Return each workflow's file and text, and write nothing. One that cannot be a skill is reported and left out."""
    content = parse(read_file(file, str(file), _MAX_BYTES), str(file))
    version, listed = (content.get(key) if isinstance(content, dict) else None for key in ("arazzo", "workflows"))
    if not re.fullmatch(r"1\.[01](\.\d+)?", str(version)):
        message = f"Arazzo {str(version)[:20]} is not supported." if version else "This is not an Arazzo document."
        raise InputError("not-arazzo", file, message, "Give a file with `arazzo: 1.0.x` or `1.1.x`.")
    listed = listed if isinstance(listed, list) else []
    ids = [str(one.get("workflowId", "")) for one in listed if isinstance(one, dict)]
    if not ids or not all(ids) or len({*ids}) != len(listed):
        raise InputError("not-arazzo", file, "It needs workflows, each with a workflowId of its own.", "Mend the file.")
    importer, files = _Importer(content, Package(folder), report, str(file)), {}
    for name in ids:
        try:
            script = importer.script(name)
        except ValueError as error:
            problem = InputError("bad-workflow", file, str(error), "Mend it, or the API's document.")
            report.skip(f"the workflow {name}", problem)
            continue
        stored = {"format": FORMAT} | script.model_dump(by_alias=True, exclude_defaults=True)
        files[folder / "custom" / f"{script.name}.workflow.json"] = jsonio.dumps(stored, indent=2) + "\n"
    return files


def save_workflow(package: Path, file: Path, text: str) -> None:
    with locked(package):
        file.parent.mkdir(exist_ok=True)
        scratch = file.with_suffix(".part")
        scratch.write_text(text, encoding="utf-8", newline="\n")
        scratch.replace(file)


def other_workflows(package: Path, written: Collection[Path]) -> list[Path]:
    return sorted(file for file in (package / "custom").glob(WORKFLOW_FILES) if file not in written)


def workflow_names(files: Collection[Path]) -> str:
    return ", ".join(Path(file.stem).stem for file in files)


class _Importer:
    def __init__(self, content: dict[str, Any], package: Package, report: Diagnostics, place: str) -> None:
        self._given = {str(one["workflowId"]): one for one in content["workflows"]}
        self._components = content["components"] if isinstance(content.get("components"), dict) else {}
        self._package, self._operations, self._place = package, Operations(package), place
        self._dialect = Dialect(siblings_apply=True, report=report)
        self._scripts: dict[str, Script] = {}
        self._specs: dict[str, SkillSpec] = {}
        self._open: list[str] = []

    def script(self, name: str) -> Script:
        if name not in self._given:
            raise ValueError(f"There is no workflow {name[:80]!r}.{nearest(name, self._given)}")
        if name in self._open or len(self._open) >= 8:
            raise ValueError(f"Workflows call one another in a cycle, or too deep: {', '.join((*self._open, name))}.")
        if name not in self._scripts:
            self._open.append(name)
            try:
                self._scripts[name] = self._make(read_workflow(self._given[name], self._components))
            except ValueError as error:
                raise ValueError(f"The workflow {name} is refused. {error}" if self._open[1:] else error) from None
            finally:
                self._open.pop()
        return self._scripts[name]

    def _make(self, workflow: WorkflowObject) -> Script:
        schema, names = self._inputs(workflow.inputs)
        inputs = [names.get(name, name) for name in schema["properties"]]
        summary = one_line(workflow.summary) or _in_words(workflow.workflow_id)
        sentences = dict.fromkeys(filter(None, (finish(summary[:200]), brief(workflow.description, 380))))
        script = Script(
            name=self._name(workflow.workflow_id),
            id=workflow.workflow_id,
            description=" ".join(sentences),
            inputs=schema,
            names=names,
            steps=StepConverter(workflow, self._operations, self.script, inputs).convert(),
            outputs=workflow.outputs,
        )
        check_references(script, inputs, {other.name: other.outputs for other in self._scripts.values()})
        spec = self._bound(script)
        owners = (self._resolve(name).owner for name in getattr(spec.handler, "skills", ()))
        script.owner = next(filter(None, owners), None)
        script.examples = self._examples(script, spec)
        self._specs[script.name] = self._bound(script)
        return script

    def _resolve(self, name: str) -> SkillSpec:
        return self._specs.get(name) or self._package.spec(name)

    def _bound(self, script: Script) -> SkillSpec:
        return Stored(script, self._package).bind(self._resolve)

    def _name(self, workflow_id: str) -> str:
        """Choose a name that no other skill has. A workflow that was imported before keeps its own."""
        words, suffix = split(workflow_id), short_digest(workflow_id, 6)
        base = shorten(words if words and words[0][0].isalpha() else ["run", *(words or [suffix])], 55)
        for name in (base, f"{base}_workflow", f"{base}_{suffix}"):
            file = self._package.folder / "custom" / f"{name}.workflow.json"
            if name in self._specs:
                continue
            if file.exists():
                free = read_stored(file, self._package).script.id == workflow_id
            else:
                free = not is_device(name) and name not in {*self._package.entries, *self._package.broken}
            if free:
                return name
        raise ValueError(f"There is already a skill {base}.")

    def _inputs(self, given: Any) -> tuple[Schema, dict[str, str]]:
        """Make the inputs a flat, closed object. One that a provider could not name gets another name."""
        raw = self._components["inputs"] if isinstance(self._components.get("inputs"), dict) else {}
        shared = {str(name): self._dialect.convert(one, self._place) for name, one in raw.items()}
        root = self._dialect.convert(given, self._place)
        if missing := set[str]().union(*map(references, (root, *shared.values()))) - shared.keys():
            name = min(missing)
            raise ValueError(f"Only a reference into components.inputs is supported, and that has no {name[:80]!r}.")
        flat = flatten(root, shared)
        if flat.get("type", "object") != "object" or flat.keys() & {"oneOf", "anyOf"}:
            raise ValueError("Inputs that are not one object are not supported.")
        properties: Schema = {}
        names = {}
        for name, one in flat.get("properties", {}).items():
            key = re.sub(r"^(?![A-Za-z_])|[^A-Za-z0-9_]", "_", name)[:55]
            key = f"{key}_{short_digest(name, 6)}" if key != name and key in (*properties, *flat["properties"]) else key
            plain = flatten(one, shared)
            field = plain if one is not False and not references(plain) else {"allOf": [one]}
            about = brief(plain.get("description"), 300) or finish(_in_words(name))
            properties[key], names[key] = field | {"description": about}, name
        required = [key for key in properties if names[key] in flat.get("required", ())]
        schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
        return Definitions(shared).attach(schema), {key: name for key, name in names.items() if key != name}

    def _examples(self, script: Script, spec: SkillSpec) -> list[dict[str, Any]]:
        """Make two examples. An input that goes straight into a step takes its value from that step's example."""
        sampler, arguments = Sampler(Definitions(script.inputs.get("$defs", {}))), {}
        for name, schema in script.inputs["properties"].items():
            with suppress(NoSample):
                arguments[name] = sampler.sample(schema, name)
        samples = dict(arguments)
        for call in reversed(dry_run(self._package, spec, arguments, *self._specs.values())[1]):
            for key, value in call.spec.examples[0].arguments.items() if call.spec.examples else ():
                alike = [name for name, sample in samples.items() if sample == call.arguments.get(key)]
                name = key if key in alike else alike[0] if len(alike) == 1 else ""
                if name and sampler.fits(script.inputs["properties"][name], value):
                    arguments[name] = value
        result, _ = dry_run(self._package, spec, arguments, *self._specs.values())
        if result.status != "success":
            result = success(dict.fromkeys(script.outputs), self._package.api.language, reads=spec.effect == "read")
        wrong = {} if script.inputs["required"] else {"unknown_argument": 1}
        return [
            *([_example("A standard call", arguments, result)] if spec.validator.passes(arguments) else []),
            _example("A refused call", wrong, dry_run(self._package, spec, wrong)[0]),
        ]


def _example(title: str, arguments: dict[str, Any], result: Result) -> dict[str, Any]:
    envelope = result.model_dump(exclude={"meta"}, exclude_defaults=True)
    return {"title": title, "arguments": arguments, "result": envelope}


def _in_words(name: str) -> str:
    return " ".join(split(name)).capitalize() or name
