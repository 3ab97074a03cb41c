"""Digest and AWS Signature V4, each checked by a server's own computation."""

import hashlib
import hmac
import logging
import re
import sys
from urllib.parse import quote, unquote

import httpx2
import pytest

from loopback import DROP, Reply
from support import STRING, document, failing_tests, generate, obj, operation, parameter

SCHEMES = {
    "digest": {"type": "http", "scheme": "digest"},
    "aws": {"type": "apiKey", "in": "header", "name": "Authorization", "x-amazon-apigateway-authtype": "awsSigv4"},
}
LOGIN = {"digest": ("ann", "pass:word")}
KEYS = {"access_key_id": "AKIDTEST", "secret_access_key": "s3cret/key", "session_token": "s3cret-session"}
THING = {"name": "a b:é", "tag": "x y,z+~", "text": "é"}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    given = (parameter("name", "path"), parameter("tag"))
    paths = {
        f"/{name}/{{name}}": {"post": operation(f"add_{name}", *given, body=obj(text=STRING), security=[{name: []}])}
        for name in SCHEMES
    }
    servers = [{"url": "http://things.{region}.amazonaws.com", "variables": {"region": {"default": "eu-west-1"}}}]
    source = document(paths, servers=servers, components={"securitySchemes": SCHEMES})
    return generate(source, tmp_path_factory.mktemp("signing"))


def test_the_generated_tests_pass(package):
    assert failing_tests(package) == {}


def challenge(algorithm="MD5"):
    return Reply(401, headers={"WWW-Authenticate": f'Digest realm="r", nonce="n", qop="auth", algorithm={algorithm}'})


def digest_server(algorithm):
    def hashed(*parts):
        return hashlib.new(algorithm.replace("-", ""), ":".join(parts).encode()).hexdigest()

    def answer(seen):
        sent = dict(re.findall(r'(\w+)="?([^",]*)', seen.headers["Authorization"] or "nc=, cnonce=, response="))
        login, request = hashed("ann", "r", "pass:word"), hashed(seen.method, seen.target)
        is_right = sent["response"] == hashed(login, "n", sent["nc"], sent["cnonce"], "auth", request)
        return Reply() if is_right else challenge(algorithm)

    return answer


@pytest.mark.parametrize("algorithm", ["MD5", "SHA-256"])
def test_a_digest_challenge_is_answered(opened, package, server, algorithm):
    server.answer(digest_server(algorithm))
    assert opened(package, credentials=LOGIN).call("add_digest", THING).status == "success"
    assert len(server.seen) == 2 and server.seen[0].body == server.seen[1].body


@pytest.mark.parametrize(
    ("replies", "code"), [((challenge(),), "UNAUTHENTICATED"), ((challenge("ROT13"),), "NOT_CONFIGURED")]
)
def test_a_challenge_is_no_sent_write(opened, package, server, replies, code):
    server.answer(*replies)
    skills = opened(package, credentials=LOGIN)
    assert skills.call("add_digest", THING, request_id="one").error_code == code
    server.answer(digest_server("MD5"))
    assert skills.call("add_digest", THING, request_id="one").status == "success"


def test_an_answered_challenge_whose_reply_is_lost_is_in_doubt(opened, package, server):
    server.answer(challenge(), DROP)
    result = opened(package, credentials=LOGIN).call("add_digest", THING)
    assert (result.error_code, len(server.seen)) == ("OUTCOME_UNKNOWN", 2)


def verified_scope(seen):
    """Works the signature out as AWS describes it, and gives the region and service that it is for."""
    sent = dict(re.findall(r"(\w+)=([^,]+)", seen.headers["Authorization"]))
    key_id, *scope = sent["Credential"].split("/")
    path = quote(unquote(seen.path) if scope[2] == "s3" else seen.path)
    query = "&".join(f"{quote(name, safe='')}={quote(value, safe='')}" for name, value in sorted(seen.query))
    headers = "".join(f"{name}:{seen.headers[name]}\n" for name in sent["SignedHeaders"].split(";"))
    request = [seen.method, path, query, headers, sent["SignedHeaders"], hashlib.sha256(seen.body).hexdigest()]
    request_hash = hashlib.sha256("\n".join(request).encode()).hexdigest()
    text = "\n".join(["AWS4-HMAC-SHA256", seen.headers["X-Amz-Date"], "/".join(scope), request_hash])
    signature = b"AWS4s3cret/key"
    for part in (*scope, text):
        signature = hmac.digest(signature, part.encode(), "sha256")
    assert (key_id, sent["Signature"]) == ("AKIDTEST", signature.hex()) and "host:" in headers
    return tuple(scope[1:3])


@pytest.mark.parametrize(
    ("credential", "scope"),
    [
        (KEYS, ("eu-west-1", "things")),
        ("AKIDTEST:s3cret/key", ("eu-west-1", "things")),
        (KEYS | {"region": "ap-south-1", "service": "s3"}, ("ap-south-1", "s3")),
    ],
)
def test_a_request_is_signed_for_aws(opened, package, server, caplog, credential, scope):
    caplog.set_level(logging.DEBUG)
    server.answer(lambda seen: Reply(403, {"message": f"Expected {seen.headers['X-Amz-Security-Token']}"}))
    result = opened(package, credentials={"aws": credential}).call("add_aws", THING)
    assert verified_scope(server.only) == scope and "s3cret" not in caplog.text + result.model_dump_json()


def test_the_packages_variables_are_read_and_no_others(opened, package, server, monkeypatch):
    for key, value in KEYS.items():
        monkeypatch.setenv(f"AWS_{key.upper()}", value)
    opened(package).call("add_aws", THING)
    for key, value in KEYS.items():
        assert f"`DEMO_AWS_{key.upper()}`" in (package / "README.md").read_text()
        monkeypatch.setenv(f"DEMO_AWS_{key.upper()}", value)
    opened(package, server_variables={"region": "us-west-2"}).call("add_aws", THING)
    unsigned, signed = server.seen
    assert unsigned.headers["Authorization"] is None and verified_scope(signed) == ("us-west-2", "things")
    assert signed.headers["X-Amz-Security-Token"] == KEYS["session_token"]


def test_a_signed_request_to_aws_itself_uses_tls_and_the_hosts_region(opened, package):
    sent = []
    transport = httpx2.MockTransport(lambda request: sent.append(request) or httpx2.Response(200))
    with httpx2.Client(transport=transport, trust_env=False) as client:
        url = "http://things.us-gov-east-1.amazonaws.com"
        opened(package, base_url=url, http_client=client, credentials={"aws": KEYS}).call("add_aws", THING)
    assert sent[0].url.scheme == "https" and "/us-gov-east-1/things/" in sent[0].headers["Authorization"]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_nothing_is_signed_for_another_origin(opened, package, server, other_server, scheme):
    server.answer(Reply(307, headers={"Location": "/moved"}), Reply(307, headers={"Location": other_server.url}))
    opened(package, credentials=LOGIN | {"aws": KEYS}).call(f"add_{scheme}", THING)
    assert (len(server.seen), other_server.seen) == (2, [])
    assert scheme == "digest" or verified_scope(server.seen[1])


def test_a_missing_extra_is_named(opened, package, server, monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore.auth", None)
    result = opened(package, credentials={"aws": KEYS}).call("add_aws", THING)
    assert (result.error_code, server.seen) == ("NOT_CONFIGURED", []) and "aws extra" in result.hint
