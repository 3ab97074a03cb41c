"""Which of a body's media types a skill sends."""

import base64

from loopback import Reply
from support import STRING, document, generate, obj, operation


def posting(name, schema):
    content = {kind: {"schema": schema} for kind in ("application/json", "application/octet-stream")}
    return {"post": operation(name, requestBody={"required": True, "content": content})}


def test_raw_bytes_win_over_json_of_which_nothing_is_said(tmp_path, server, opened):
    paths = {"/images": posting("add_image", {}), "/notes": posting("add_note", obj(text=STRING))}
    skills = opened(generate(document(paths), tmp_path))
    server.answer(Reply(), Reply())
    skills.call("add_image", {"body": {"base64": base64.b64encode(b"\xff\xd8").decode()}}, confirmed=True)
    skills.call("add_note", {"text": "a"}, confirmed=True)
    assert [seen.headers["Content-Type"] for seen in server.seen] == ["application/octet-stream", "application/json"]
    assert server.seen[0].body == b"\xff\xd8"
