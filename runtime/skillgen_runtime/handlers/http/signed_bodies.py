"""Adding a credential to a body that is already encoded, so that no draft of a request holds it."""

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.media import kind_of
from skillgen_runtime.contract import Body
from skillgen_runtime.engine.transport.request import UnsignedRequest
from skillgen_runtime.handlers.http.bodies import encode_body, form_text
from skillgen_runtime.handlers.http.styles import escape


def add_field(draft: UnsignedRequest, name: str, secret: str, content_type: str) -> None:
    """The body is a JSON object, a form or multipart. `content_type` is for a request that has none yet."""
    kind = kind_of(content_type)
    if not draft.content:
        draft.headers["Content-Type"], draft.content = encode_body(Body(content_type), {name: secret}, ())
    elif kind == "json":
        fields = jsonio.loads(draft.content) or {}
        draft.content = jsonio.dumps(fields | {name: secret}).encode()
    elif kind == "form":
        pairs = [pair for pair in draft.content.decode().split("&") if pair.partition("=")[0] != escape(name)]
        draft.content = "&".join([*pairs, form_text({name: secret}, {})]).encode()
    else:
        boundary = draft.headers["Content-Type"].partition("boundary=")[2]
        part = f'--{boundary}\r\nContent-Disposition: form-data; name="{escape(name)}"\r\n\r\n{secret}\r\n'
        draft.content = part.encode() + draft.content
