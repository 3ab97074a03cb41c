"""A small API with writes and secrets. `released/state-1.sql` is what 72c8a7e stored of calls to it."""

from pydantic import BaseModel

from skillgen_runtime import Step, workflow
from support import STRING, document, obj, operation, parameter

NOTE = obj(text=STRING, password=STRING)
SCHEMES = {
    "key": {"type": "apiKey", "in": "header", "name": "X-Key"},
    "oauth": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token", "scopes": {}}}},
}
PAYMENT = operation("createPayment", parameter("Idempotency-Key", "header"), body=obj(amount={"type": "number"}))
DOCUMENT = document(
    {
        "/notes": {"post": operation("addNote", body=NOTE), "get": operation("listNotes")},
        "/tags": {"post": operation("addTag", body=NOTE)},
        "/title": {"put": operation("setTitle", body=NOTE), "patch": operation("editTitle", body=NOTE)},
        "/payments": {"post": PAYMENT},
    },
    security=[{"key": []}, {"oauth": []}],
    components={"securitySchemes": SCHEMES},
)


class Nothing(BaseModel):
    pass


def job(first="add_note", field="id"):
    """A workflow that makes a tag of a field in its first step's reply."""
    steps = [
        Step("first", first, {"text": "job"} if first == "add_note" else {}),
        Step("tag", "add_tag", lambda known: {"text": f"of {known['first'][field]}"}, needs=["first"]),
    ]
    models = {"input_model": Nothing, "output_model": Nothing}
    return workflow(name="job", description="Tag a note.", steps=steps, outputs=lambda _: {}, **models)
