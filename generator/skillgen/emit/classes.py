"""Pydantic source for shapes, from datamodel-code-generator.

Each class goes to it alone, with stand-ins for the classes that it uses. So classes that look alike are generated
once, the work splits evenly over the cores, and no name comes from a counter.
"""

import ast
import json
import multiprocessing
import os
import re
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import Any

from skillgen.emit.shapes import Shape, Type

_BATCH = 150
_WORTH_A_PROCESS = 4  # batches


def render_classes(shapes: Sequence[Shape], advance: Callable[[float], None]) -> list[str]:
    """The source of each shape. `advance` is told each share of the work as it is done."""
    keys = [json.dumps(_job(shape)) for shape in shapes]
    distinct = list(dict.fromkeys(keys))
    batches = [distinct[start : start + _BATCH] for start in range(0, len(distinct), _BATCH)]
    bodies: dict[str, list[str]] = {}
    for batch, rendered in zip(batches, _in_parallel(batches), strict=True):
        bodies |= dict(zip(batch, rendered, strict=True))
        advance(1 / len(batches))
    return [_source(shape, bodies[key]) for shape, key in zip(shapes, keys, strict=True)]


def _job(shape: Shape) -> dict[str, Any]:
    def schema(members: Type) -> Any:
        found = [
            {"$ref": f"#/$defs/Used{shape.uses.index(member['class'])}Class"}
            if "class" in member
            else member | {key: schema(member[key]) for key in ("items", "additionalProperties") if key in member}
            for member in members
        ]
        return {"anyOf": found} if len(found) > 1 else found[0] if found else {}

    names = shape.field_names()
    return {
        "schema": {
            "type": "object",
            "properties": {wire: schema(found) for wire, found in shape.fields.items()},
            "required": shape.required,
        },
        "names": names,
        "uses": len(shape.uses),
    }


def _in_parallel(batches: list[list[str]]) -> Iterator[list[list[str]]]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(batches) // _WORTH_A_PROCESS + 1, 8)
    if workers < 2:
        yield from map(_generate, batches)
        return
    pool, done = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker), 0
    try:
        for rendered in pool.map(_generate, batches):
            done += 1
            yield rendered
    except BrokenProcessPool:  # a worker was killed, perhaps for want of memory
        yield from map(_generate, batches[done:])
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """Ctrl-C is the parent's to handle, and a worker must not outlive it."""

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


def _generate(batch: list[str]) -> list[list[str]]:
    """The body of each class, as pieces of source that alternate with the numbers of the classes that it uses."""
    from datamodel_code_generator import DataModelType, InputFileType, LiteralType, PythonVersion, generate

    jobs = [json.loads(key) for key in batch]
    stand_in = {"type": "object", "properties": {"value": {"type": "string"}}}
    definitions = {f"Used{number}Class": stand_in for number in range(max(1, *(job["uses"] for job in jobs)))}
    definitions |= {f"Job{number}Class": job["schema"] for number, job in enumerate(jobs) if job["names"]}
    source = generate(
        {"$defs": definitions},
        input_file_type=InputFileType.JsonSchema,
        output_model_type=DataModelType.PydanticV2BaseModel,
        target_python_version=PythonVersion.PY_311,
        aliases={
            f"Job{number}Class.{wire}": name
            for number, job in enumerate(jobs)
            for wire, name in job["names"].items()
            if wire != name
        },
        enum_field_as_literal=LiteralType.All,
        strict_nullable=True,
        use_default_kwarg=True,
        skip_root_model=True,
        untrusted_input=True,
        allow_remote_refs=False,
        disable_timestamp=True,
        formatters=[],
    )
    classes = {node.name: node for node in ast.parse(str(source)).body if isinstance(node, ast.ClassDef)}
    return [_pieces(classes[f"Job{number}Class"]) if job["names"] else [""] for number, job in enumerate(jobs)]


def _pieces(node: ast.ClassDef) -> list[str]:
    for name in ast.walk(node):
        if isinstance(name, ast.Name) and (used := re.fullmatch(r"Used(\d+)Class", name.id)):
            name.id = f"\0{used[1]}\0"  # a string literal never holds a bare NUL, so document text cannot forge this
    return "".join(f"    {ast.unparse(line)}\n" for line in node.body).split("\0")


def _source(shape: Shape, pieces: list[str]) -> str:
    body = "".join(shape.uses[int(piece)] if index % 2 else piece for index, piece in enumerate(pieces))
    return f"class {shape.name}({shape.base}):\n" + (body or '    """This skill takes no arguments."""\n')
