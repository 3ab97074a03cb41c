"""A small issue tracker, with the names and shapes that make scripts and signatures hard."""

from support import INTEGER, STRING, document, obj, operation, parameter, ref

BOOLEAN, TIME = {"type": "boolean"}, {"type": "string", "format": "date-time"}


def rows(schema):
    return {"type": "array", "items": schema}


def about(schema, description):
    return schema | {"description": description}


NUMBER = parameter("number", "path", INTEGER)
STATE = {"type": "string", "enum": ["open", "closed"]}
SCHEMAS = {
    "User": obj(id=INTEGER, login=STRING, email=STRING, full_name=STRING, bio=STRING, avatar_url=STRING, admin=BOOLEAN),
    "Issue": obj(
        "number",
        number=INTEGER,
        title=STRING,
        state=STATE,
        author=ref("User"),
        assignees=rows(ref("User")),
        comments=INTEGER,
        parent=ref("Issue"),
        created_at=TIME,
        html_url=STRING,
    ),
    "Wide": obj(**{f"can_do_thing_{n}": BOOLEAN for n in range(150)}, name=STRING),
}
NEW_ISSUE = obj(
    "title",
    title=STRING,
    labels=about(rows(INTEGER), "List of label ids."),
    priority={"type": "integer", "minimum": 1},
    milestone={"type": ["integer", "null"]},
    reporter=obj("name", name=STRING, role={"enum": ["staff", "guest"]}),
    assignee=STRING | {"deprecated": True},
)
PATHS = {
    "/issues": {
        "get": operation(
            "listIssues",
            parameter("state", schema=STATE | {"default": "open"}),
            parameter("before", schema=TIME),
            parameter("sort", description='The order. Supported values are "age" and "size". Ignored with "q".'),
            parameter("page", schema=INTEGER),
            parameter("limit", schema=INTEGER),
            reply=rows(ref("Issue")),
            summary="List issues",
        ),
        "post": operation("createIssue", body=NEW_ISSUE, reply=ref("Issue"), summary="Create an issue"),
    },
    "/issues/{number}": {
        "get": operation("getIssue", NUMBER, reply=ref("Issue"), summary="Get an issue"),
        "patch": operation("editIssue", NUMBER, body=obj(state=STATE, title=STRING), reply=ref("Issue")),
        "delete": operation("deleteIssue", NUMBER, summary="Delete an issue"),
    },
    "/events": {
        "get": operation(
            "listEvents",
            parameter("from", required=True),
            parameter("cursor"),
            reply=obj(next_cursor=STRING, items=rows(obj(**{name: STRING for name in "abcdefgh"}))),
        )
    },
    "/files": {
        "post": operation(
            "createFile",
            body=obj(
                "content",
                content=about(STRING, "Must be base64 encoded."),
                encoding=about(STRING, "Either 'utf-8' or 'base64'."),
                icon=STRING | {"format": "byte"},
            ),
            reply=obj(content=STRING, encoding=STRING, thumbnail=about(STRING, "A picture, in Base64.")),
        )
    },
    "/settings": {"get": operation("getSettings", reply=ref("Wide"))},
    "/notes": {
        "get": operation(
            "listNotes",
            parameter("kind", schema={"enum": ["a\ndelete_all()"]}),
            parameter("ids", description="Comma separated.\u2028delete_all()"),
            reply=obj(**{"a\nb": STRING}),
        )
    },
}
TRACKER = document(PATHS, components={"schemas": SCHEMAS}, servers=[{"url": "http://127.0.0.1:9"}])
