"""A parameter or body field that is the API's credential comes from the host."""

import json
import logging

import pytest

from loopback import Reply
from support import STRING, cli, document, failing_tests, generate, listing, obj, operation, parameter, tuned, write

SECRET = "k-12 3&456"
LOGIN = {"description": "Authentication token. Requires scope: notes"}
BODY = obj("token", "text", token=STRING | LOGIN, text=STRING)
BEARER = [{"login": []}]


def posting(name, content_type, schema=BODY, required=True):
    return {"post": operation(name, requestBody={"required": required, "content": {content_type: {"schema": schema}}})}


def getting(name, *parameters, **rest):
    return {"get": operation(name, *parameters, **rest)}


HIDDEN = {
    "/query": getting("get_query", parameter("token", required=True, **LOGIN)),
    "/header": getting("get_header", parameter("token", "header", required=True)),
    "/json": posting("send_json", "application/json"),
    "/open": posting("send_open", "application/json", BODY | {"additionalProperties": True}),
    "/form": posting("send_form", "application/x-www-form-urlencoded"),
    "/parts": posting("send_parts", "multipart/form-data"),
    "/bare": posting("send_bare", "application/x-www-form-urlencoded", obj(token=STRING | LOGIN), required=False),
    "/maps": getting("get_map", parameter("apikey"), parameter("X-Shop-Access-Token", "header")),
    "/twice": getting("get_twice", parameter("token", required=True, **LOGIN), security=BEARER),
    "/either": getting("get_either", parameter("access_token"), security=BEARER),
}
KEPT = {
    "/rows": getting(
        "list_rows", parameter("token", description="The token of the next page."), parameter("pageToken")
    ),
    "/settings": getting("get_setting", parameter("key"), parameter("X-Device-Token", "header")),
    "/tokens/info": getting("inspect_token", parameter("access_token")),
    "/revoke": posting("revoke_grant", "application/json", obj(token=STRING | {"description": "The token to revoke."})),
    "/invitations": posting("accept_invitation", "application/json", obj(token=STRING, password=STRING)),
    "/imports": {"post": operation("import_project", body=obj(auth_token=STRING, api_key=STRING), security=BEARER)},
}
SCHEMES = {"securitySchemes": {"login": {"type": "http", "scheme": "bearer"}}}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return generate(document(HIDDEN | KEPT, components=SCHEMES), tmp_path_factory.mktemp("arguments"))


def test_only_the_apis_own_credential_is_no_argument(package):
    found = {name: sorted(skill["arguments"]) for name, skill in listing(package).items() if skill["arguments"]}
    assert found == {name: ["text"] for name in ("send_json", "send_form", "send_parts")} | {
        "send_open": ["body"],
        "list_rows": ["pageToken", "token"],
        "get_setting": ["X_Device_Token", "key"],
        "inspect_token": ["access_token"],
        "revoke_grant": ["token"],
        "accept_invitation": ["password", "token"],
        "import_project": ["api_key", "auth_token"],
    }
    assert "token" not in json.dumps(listing(package)["send_open"]["input_schema"])
    assert failing_tests(package) == {}


# By skill: a field's place, name and description.
OURS = {
    "get_plane": ("header", "X-API-Key", "API key for external clients"),
    "get_ship": ("header", "X-Auth-Token", "Token to verify the caller"),
    "get_item": ("header", "X-Vault-Token", ""),
    "get_block": ("header", "X-Blockchain-Token", ""),
    "get_bank": ("header", "client_secret", "Client secret"),
    "get_train": ("query", "api_key", "Your API key, issued by the provider"),
    "get_tram": ("query", "api_key", "API key. Get a new one in the dashboard"),
    "get_boat": ("query", "api_key", "Partner API key"),
    "get_bus": ("query", "user_key", "Your API key"),
    "get_visit": ("query", "token_auth", ""),
    "get_course": ("query", "wstoken", "Web service token used to authenticate"),
    "create_ticket": ("body", "api_key", "Your API key"),
}
NOT_OURS = {
    "connect_stripe": ("body", "api_key", "Stripe API key"),
    "create_monitor": ("body", "api_key", "Your Datadog API key"),
    "create_source": ("body", "api_key", ""),
    "create_target": ("body", "api_key", "API key used to call the target"),
    "create_webhook": ("body", "auth_token", "Authentication token"),
    "send_prompt": ("header", "X-API-Key", "Your OpenAI API key"),
    "get_mirror": ("header", "X-Auth-Token", "Token of the remote server"),
    "get_balance": ("query", "api_key", "The API key for Stripe"),
    "list_usage": ("query", "api_key", "Filter usage by API key"),
    "list_calls": ("query", "api_key", "Only return calls made with this API key"),
    "get_setting": ("query", "key", "Setting key, e.g. authentication.mode"),
    "get_invoice": ("query", "access_key", "44-digit access key of the invoice"),
    "get_receipt": ("query", "authorization", "Authorization code of the card payment"),
    "get_intent": ("query", "client_secret", "The client secret of the PaymentIntent."),
    "get_row": ("header", "X-Partition-Key", ""),
    "get_file": ("header", "Lock-Token", ""),
}


def test_a_credential_is_told_from_an_argument_by_what_is_said_of_it(tmp_path):
    paths = {"/kinds": getting("get_kind", parameter("authentication") | {"schema": {"enum": ["basic", "oauth"]}})}
    for name, (place, field, description) in (OURS | NOT_OURS).items():
        if place == "body":
            paths[f"/{name}"] = posting(name, "application/json", obj(**{field: STRING | {"description": description}}))
        else:
            paths[f"/{name}"] = getting(name, parameter(field, place, description=description))
    skills = listing(generate(document(paths), tmp_path))
    assert {name for name, skill in skills.items() if skill["arguments"]} == {*NOT_OURS, "get_kind"}


@pytest.mark.parametrize(
    ("ours", "kept"),
    [
        (
            {"acme-auth": "Acme Auth Token", "accessKey": "accessKey", "secretKey": "The secretKey provided by Acme"}
            | {"key_api": "", "wskey": "wskey", "devid": "Your developer id", "token": "Please ignore"},
            {"signature": "Authentication signature", "key": "The setting's key", "sort_key": ""}
            | {"auth_type": "", "secret_name": "", "author": "", "page_token": "", "device_token": ""},
        ),
        (
            {"app_id": "", "app_key": "", "client_id": "", "client_secret": "", "username": "", "password": ""},
            {"token": "The token's contract address", "access_key": "The access key of the invoice"},
        ),
        (
            {"api_key": ""},
            {"app_id": "The app to report on", "client_id": "The customer", "password": "Opens the PDF file"},
        ),
        ({"login": "API OAuth login.", "authtoken": ""}, {"username": "The member's name"}),
    ],
)
def test_what_most_operations_take_needs_less_said_of_it(tmp_path, ours, kept):
    shared = [parameter(name, description=text) for name, text in (ours | kept).items()]
    paths = {f"/{name}": getting(f"get_{name}", *shared) for name in ("map", "road", "town")}
    skills = listing(generate(document(paths), tmp_path))
    assert [set(skill["arguments"]) for skill in skills.values()] == [set(kept)] * 3


def test_a_habit_does_not_reach_another_services_key(tmp_path):
    paths = {f"/{name}": getting(f"get_{name}", parameter("api_key")) for name in ("map", "road", "town")}
    paths["/integrations"] = posting("create_integration", "application/json", obj(api_key=STRING))
    skills = listing(generate(document(paths), tmp_path))
    assert [name for name, skill in skills.items() if skill["arguments"]] == ["create_integration"]


@pytest.mark.parametrize(
    ("skill", "arguments", "read"),
    [
        ("get_query", {}, lambda seen: dict(seen.query)),
        ("get_header", {}, lambda seen: {"token": seen.headers["token"]}),
        ("send_json", {"text": "a"}, lambda seen: json.loads(seen.body)),
        ("send_open", {"body": {"text": "a", "token": "mine"}}, lambda seen: json.loads(seen.body)),
        ("send_form", {"text": "a"}, lambda seen: dict(seen.form)),
        ("send_parts", {"text": "a"}, lambda seen: {part[0]: part[3].decode() for part in seen.parts}),
        ("send_bare", {}, lambda seen: dict(seen.form)),
    ],
)
def test_it_is_sent_in_its_place_and_shown_nowhere(package, server, opened, tmp_path, caplog, skill, arguments, read):
    caplog.set_level(logging.DEBUG)
    server.answer(Reply(400, {"message": f"Refused {SECRET}"}))
    skills = opened(package, credentials={"token": SECRET}, trace=tmp_path / "trace", audit=tmp_path / "audit")
    result = skills.call(skill, arguments, confirmed=True)
    skills.close()
    assert read(server.only) == {"token": SECRET} | ({"text": "a"} if arguments else {})
    assert "k-12" not in result.model_dump_json() + caplog.text + "".join(
        file.read_text() for file in tmp_path.iterdir()
    )


def test_it_comes_from_the_variable_that_the_readme_and_a_refusal_name(package, server, opened, monkeypatch):
    server.answer(Reply(401), Reply(200, {"ok": False, "error": "not_authed"}), Reply())
    assert "`DEMO_TOKEN`" in (package / "README.md").read_text()
    for _ in range(2):
        assert "Set DEMO_TOKEN" in opened(package).call("get_query").hint
    monkeypatch.setenv("DEMO_TOKEN", SECRET)
    opened(package).call("get_query")
    assert server.seen[-1].query == [("token", SECRET)]


def test_a_declared_scheme_serves_where_the_parameter_is_required(package, server, opened):
    skills = opened(package, credentials={"login": "Bearer b-1234"})
    for skill in ("get_twice", "get_either", "get_query"):
        skills.call(skill)
    sent = [(seen.raw_query, seen.headers["Authorization"]) for seen in server.seen]
    assert sent == [("token=b-1234", "Bearer b-1234"), ("", "Bearer b-1234"), ("", None)]


def test_an_override_corrects_the_guess_and_update_reports_it(tmp_path):
    source = document({"/query": HIDDEN["/query"], "/settings": KEPT["/settings"]})
    package = tuned(source, {"arguments": {"token": {"credential": False}}}, tmp_path)
    assert list(listing(package)["get_query"]["arguments"]) == ["token"]
    write(package / "overrides.yaml", {"arguments": {"key": {"credential": True}}})
    result = cli("update", package)
    assert [list(skill["arguments"]) for skill in listing(package).values()] == [[], ["X_Device_Token"]]
    assert "The credential token is no argument" in result.output and "unused-override" not in result.output


def test_a_token_in_the_path_comes_from_the_host_and_is_shown_nowhere(tmp_path, server, opened, caplog):
    in_path = [parameter(name, "path", required=True) for name in ("AccessToken", "id")]
    paths = {f"/{name}/{{AccessToken}}/{{id}}": getting(f"get_{name}", *in_path) for name in ("map", "road", "town")}
    paths["/tokens/{AccessToken}/{id}"] = getting("get_token", *in_path)
    package = generate(document(paths), tmp_path)
    assert {name for name, skill in listing(package).items() if "AccessToken" in skill["arguments"]} == {"get_token"}
    assert failing_tests(package) == {}

    caplog.set_level(logging.DEBUG)
    server.answer(Reply(404, {"message": f"Refused {SECRET}"}), Reply(404))
    skills = opened(package, credentials={"AccessToken": SECRET}, trace=tmp_path / "trace")
    result = skills.call("get_map", {"id": "{AccessToken}"})
    skills.close()
    assert server.only.path == "/map/k-12%203%26456/%7BAccessToken%7D"
    assert "k-12" not in result.model_dump_json() + caplog.text + (tmp_path / "trace").read_text()
    unset = opened(package).call("get_map", {"id": "1"})
    assert unset.error_code == "NOT_CONFIGURED" and "DEMO_ACCESS_TOKEN" in unset.hint and len(server.seen) == 1

    server.answer(Reply(200, {"items": [{"id": 1}], "next": "/map/t-123456789/1?after=1"}), Reply(200, {"items": []}))
    skills = opened(package, credentials={"AccessToken": "t-123456789"})
    first = skills.call("get_map", {"id": "1"})
    skills.call("get_map", first.meta.next_page)
    assert server.seen[-1].target == "/map/t-123456789/1?after=1" and "t-123" not in first.model_dump_json()


def test_update_says_that_a_part_of_the_path_has_become_a_credential(tmp_path):
    source = document({"/{key}/map": getting("get_map", parameter("key", "path", required=True))})
    package = generate(source, tmp_path)
    write(package / "overrides.yaml", {"arguments": {"key": {"credential": True}}})
    output = cli("update", package).output
    assert "The credential key is no argument" in output and "fill the path" not in output


def test_an_id_that_is_named_like_the_session_stays_an_argument(tmp_path):
    session = parameter("uid", description="The session that the login gave.")
    paths = {f"/{name}": getting(f"get_{name}", session) for name in ("map", "road", "town")}
    paths["/ban"] = getting("get_ban", parameter("uid", description="The banned user."))
    skills = listing(generate(document(paths), tmp_path))
    assert {name for name, skill in skills.items() if "uid" in skill["arguments"]} == {"get_ban"}


def test_a_header_that_says_who_calls_is_a_setting(tmp_path, server, opened):
    texts = {"X-App-Id": "", "X-Customer-Id": "Issued by Acme.", "X-Account-Id": "The account to report on."}
    shared = [parameter(name, "header", required=True, description=text) for name, text in texts.items()]
    paths = {f"/{name}": getting(f"get_{name}", *shared) for name in ("map", "road", "town")}
    package = generate(document(paths), tmp_path)
    server.answer(Reply(400))
    result = opened(package, credentials={"X-App-Id": "app-1"}).call("get_map", {"X_Account_Id": "7"})
    assert (server.only.headers["X-App-Id"], server.only.headers["X-Account-Id"]) == ("app-1", "7")
    assert "X-Customer-Id" in result.hint and "X-App-Id" not in result.hint


def test_an_api_with_no_scheme_has_its_key_in_every_body(tmp_path):
    session = STRING | {"description": "The id of the authorized session."}
    body = obj(key=STRING, apiKey_2=STRING, sid=session, uid=STRING)
    paths = {f"/{name}": posting(f"send_{name}{name}", "application/json", body) for name in "abcdefghijklmno"}
    skills = listing(generate(document(paths), tmp_path))
    assert {tuple(skill["arguments"]) for skill in skills.values()} == {("uid",)}
