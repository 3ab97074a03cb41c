"""A token that a real Gitea makes for a model reaches neither the model nor anything that is kept."""

import re

import httpx2
import pytest

from gitea import USER
from mcp_clients import Person, on_stdio, talk
from serving import names_by_operation

pytestmark = pytest.mark.servers

# The command, with every logger writing all that it has to the file in LOG.
LOGGING = "import logging, os; logging.basicConfig(filename=os.environ['LOG'], level=logging.DEBUG); "


def test_a_token_made_over_mcp_is_in_no_reply_trace_audit_record_state_or_log(gitea, gitea_package, tmp_path):
    kept = tmp_path / "kept"
    kept.mkdir()
    skill = names_by_operation(gitea_package)["POST /users/{username}/tokens"]
    served = on_stdio(
        gitea_package,
        *("--base-url", gitea.api, "--mode", "list"),
        SERVED_BASIC_AUTH=f"{USER}:{gitea.password}",
        SKILLGEN_TRACE=str(kept / "trace.jsonl"),
        SKILLGEN_AUDIT=str(kept / "audit.jsonl"),
        SKILLGEN_STATE=str(kept / "state.sqlite"),
        LOG=str(kept / "debug.log"),
    )
    served.args[1] = LOGGING + served.args[1]
    call = (skill, {"username": USER, "name": "for-a-model", "scopes": ["read:user"]})

    async def script(client):
        return [await client.call_tool(*call, meta={"skillgen/request_id": "one"}) for _ in range(2)]

    results = talk(served, script, Person("accept", "accept"))
    listed = httpx2.get(f"{gitea.api}/users/{USER}/tokens", auth=(USER, gitea.password)).json()

    # Gitea keeps only the end of a token, which is enough to know it by.
    (end,) = [token["token_last_eight"] for token in listed if token["name"] == "for-a-model"]
    shown = [result.structured_content["data"] for result in results]
    assert [(data["sha1"], data["token_last_eight"]) for data in shown] == [("***", end)] * 2
    texts = {file.name: file.read_bytes().decode("latin-1") for file in kept.iterdir()}
    assert all(texts[name] for name in ("trace.jsonl", "audit.jsonl", "state.sqlite", "debug.log"))
    texts["replies"] = "".join(result.model_dump_json() for result in results)
    secret = re.compile(f"[0-9a-f]{{32}}{end}|{gitea.password}")
    assert [name for name, text in texts.items() if secret.search(text)] == []
