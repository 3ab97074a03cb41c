"""Count the fact check's catches and false alarms on labelled replies.

A file is a YAML list of scenes. A scene has a `package`, what the user `said`, the `calls` that
were made, and replies that are `right` or `wrong`. A call is [skill, arguments, HTTP status, the API's reply]. The
skill `judge` stands for a typed judgment, and its status is null.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx2
import yaml
from pydantic import BaseModel, ConfigDict

from skillgen_runtime import Contradiction, Conversation, load


class Anything(BaseModel):
    model_config = ConfigDict(extra="allow")
    content: str = ""


def staged(scene: dict[str, Any], package: Path) -> Conversation:
    status: Any = None
    reply: Any = None
    client = httpx2.Client(transport=httpx2.MockTransport(lambda _: httpx2.Response(status, json=reply)))
    skills = load(package, base_url="http://127.0.0.1", http_client=client, timeout=0.2, state=":memory:")
    models: dict[str, Any] = {"input_model": Anything, "output_model": Anything, "effect": "read"}
    skills.register(lambda _: Anything(**reply), name="judge", description="Judge content.", **models)
    talk = Conversation(skills)
    talk.hear(scene["said"])
    for skill, arguments, status, reply in scene["calls"]:  # noqa: B007 - the stand-ins above read `reply`
        result = talk.call(skill, arguments, confirmed=True)
        if result.meta.http_status != status:
            raise SystemExit(f"{skill} was not called as the scene says: {result.hint}")
    return talk


def checked(file: Path, *packages: Path) -> Iterator[tuple[str, str, list[Contradiction]]]:
    """Each reply, with its label and what the check found."""
    for scene in yaml.safe_load(file.read_bytes()):
        talk = staged(scene, {folder.name: folder for folder in packages}[scene["package"]])
        yield from ((label, reply, talk.check(reply)) for label in ("right", "wrong") for reply in scene.get(label, ()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("packages", type=Path, nargs="+", help="The folders of the packages that the scenes name.")
    given = parser.parse_args()
    found = list(checked(given.file, *given.packages))
    for label, reply, contradictions in found:
        if bool(contradictions) != (label == "wrong"):
            print("missed:" if label == "wrong" else "false alarm:", reply, *contradictions)
    for label, word in (("wrong", "caught"), ("right", "false alarms")):
        flagged = [bool(contradictions) for own, _, contradictions in found if own == label]
        print(f"{word}: {sum(flagged)} of {len(flagged)} {label} replies")
