"""What a model saw masked or cut cannot replace the real value."""

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import STRING, document, failing_tests, generate, obj, operation, parameter, write

TOKEN = "ghp_" + "a" * 30
PRIVATE_KEY = "-----BEGIN PRIVATE KEY-----\nabcd\n-----END PRIVATE KEY-----"
ROWS = [{"id": number, "text": f"{number:x>100}"} for number in range(500)]
CUSTOM = '''
from pydantic import BaseModel, SecretStr
from skillgen_runtime import skill


class Login(BaseModel):
    password: SecretStr


class Saved(BaseModel):
    saved: bool


@skill(effect="write")
def save_login(given: Login) -> Saved:
    """Save a login."""
    return Saved(saved=True)
'''


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    password = STRING | {"minLength": 8}
    note = obj("pin", pin=STRING | {"examples": ["***"]}, password=password, value={}, stars={"enum": ["*", "***"]})
    paths = {"/note": {"get": operation("getNote", parameter("q")), "put": operation("updateNote", body=note)}}
    package = generate(document(paths), tmp_path_factory.mktemp("marks"))
    assert failing_tests(package) == {}
    write(package / "custom" / "logins.py", CUSTOM)
    return package


@pytest.fixture
def skills(package, server):
    with load(package, base_url=server.url, credentials={"Authorization": "our-own-key"}) as loaded:
        yield loaded


def seen_by_model(skills, server, data):
    server.answer(Reply(200, data))
    shown = skills.call("get_note").for_model().data
    server.answer(Reply())
    return shown


def update(skills, **arguments):
    return skills.call("update_note", {"pin": "1"} | arguments)


@pytest.mark.parametrize(
    "real",
    [
        {"deep": [{"password": "hunter2"}]},
        "HOST=a\nPASSWORD=hunter2\nPORT=1",
        "a?token=abcd&secret=efgh",
        '{"api_key": "abcd"}',
        "<password>abcd</password>",
        "https://me:hunter2@a.example/",
        "Authorization: Bearer abcdefgh",
        f"Use {TOKEN} to sign in.",
        f"{TOKEN} is the token",
        f"令牌是：{TOKEN}。",
        f"The key:\n{PRIVATE_KEY}\nKeep it safe.",
        "xour-own-keyx",
        f"Hotel Roma *** has the key {TOKEN}",
        f"Note: {TOKEN}",
        {"our-own-key": 1},
        "A long line. " * 5000,
        {"id": 1, "members": ROWS},
        {"id": 1, "items": ROWS},
        {"rules": ROWS, "enabled": True},
        {"names": ["x" * 100] * 500},
        [{"id": 1, "members": ROWS}],
        {"id": 1, "labels": {f"k{number}": "x" * 100 for number in range(500)}},
        {f"k{number}": "x" * 100 for number in range(500)},
    ],
    ids=lambda real: ascii(real)[:40],
)
def test_the_view_is_refused_and_the_real_value_is_sent(skills, server, real):
    shown = seen_by_model(skills, server, real)
    edited = f"New start\n{shown}\nand a new end" if isinstance(shown, str) else shown
    for value in (shown, edited):
        result = update(skills, value=value)
        assert (result.error_code, server.seen) == ("INVALID_ARGUMENTS", []) and "ask the user" in result.hint
    assert update(skills, value=real).status == "success"


@pytest.mark.parametrize("text", ["***", "Bearer ***", "password=***", "https://u:***@h", "The token is ***."])
def test_the_mask_is_named_before_any_other_fault(skills, text):
    assert update(skills, password=text).hint.startswith("password holds ***")


@pytest.mark.parametrize(
    "text",
    [
        "a\n***\nb...",
        "a\r\n***\r\nb",
        "***bold*** and ***Note:*** (***more!***)",
        "Note: ***bold** and italic*",
        "这是***重点***内容",
        "*** WARNING ***",
        "/*** a comment ***/",
        "138****1234, f***",
        "Well…",
        "Note: *** IMPORTANT *** read",
        "p < 0.001 ***",
        "Hotel Roma ***",
        "Rating: ***",
        "what the *** is this",
        "<td>***</td>",
        "```\n*** 1,4 ****\n```",
    ],
)
def test_ordinary_text_is_sent(skills, text):
    assert update(skills, value=text).status == "success"


def test_a_listed_value_and_a_read_are_not_refused(skills):
    assert update(skills, stars="***").status == skills.call("get_note", {"q": "***"}).status == "success"


def test_a_hand_written_write_is_refused_too(skills):
    for arguments in ({"password": "***"}, skills["save_login"].input_model(password="***")):
        assert skills.call("save_login", arguments).error_code == "INVALID_ARGUMENTS"
    assert skills.call("save_login", {"password": "real"}).status == "success"


@pytest.mark.parametrize("wrap", [lambda rows: rows, lambda rows: {"orders": rows, "total": 500, "has_more": False}])
def test_the_rows_of_a_list_keep_their_shape(skills, server, wrap):
    shown = seen_by_model(skills, server, wrap(ROWS))
    assert shown in [wrap(ROWS[:count]) for count in range(100, 200)]
