"""Bedrock and Vertex AI: the real SDKs, with dummy credentials and every endpoint on loopback."""

import json
import os
import socket

import pytest
from pydantic import BaseModel

from loopback import Reply
from scripted import Stopped, provider_of, speaking
from skillgen_runtime import LanguageModel, ModelError
from skillgen_runtime.llm.model import Question
from skillgen_runtime.llm.providers import BusyError, RejectedError

MODELS = ["bedrock/amazon.nova-lite-v1:0", "vertex/gemini-x", "vertex/claude-x"]


class Colour(BaseModel):
    name: str


@pytest.fixture(autouse=True)
def _clouds_on_loopback(_own_environment, monkeypatch, server, tmp_path):
    import google.auth
    from google.oauth2.credentials import Credentials

    def only_loopback(host, *rest, **options):
        assert host == "127.0.0.1", host
        return resolve(host, *rest, **options)

    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    for name in list(os.environ):
        if name.startswith(("AWS_", "GOOGLE_", "GEMINI_", "ANTHROPIC_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    for name in ("AWS_ENDPOINT_URL", "GOOGLE_VERTEX_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL"):
        monkeypatch.setenv(name, server.url)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CREDENTIAL_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "empty"))
    (tmp_path / "empty").touch()
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy-id")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret")
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.setenv("SKILLGEN_LLM_KEY", "for-another-server")
    monkeypatch.setattr(google.auth, "default", lambda **_: (Credentials("dummy-token"), "shop"))


def ask(name, **options):
    messages = [{"role": "system", "content": "Keep {{ 1 }}."}, {"role": "user", "content": "Name a colour."}]
    return LanguageModel(name, **options).ask(Question(shape=Colour, messages=messages, max_tokens=50))


@pytest.mark.parametrize(
    ("name", "path", "authorization"),
    [
        (MODELS[0], "/model/amazon.nova-lite-v1", "/eu-west-1/bedrock/aws4_request"),
        (MODELS[1], "/projects/shop/locations/global/publishers/google/models/gemini-x", "Bearer dummy-token"),
        (MODELS[2], "/projects/shop/locations/global/publishers/anthropic/models/claude-x", "Bearer dummy-token"),
    ],
)
def test_a_cloud_is_asked_with_its_own_credentials(server, name, path, authorization):
    server.answer(speaking("Hm.", {"name": "red"}))
    answer = ask(name)
    assert (answer.value, answer.record.tokens) == (Colour(name="red"), 240)
    assert path in server.seen[1].path and authorization in str(server.seen[1].headers)
    assert b"Keep {{ 1 }}." in server.seen[1].body and "another-server" not in str(server.seen[1].headers)


def test_bedrock_takes_an_api_key(server, monkeypatch):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "dummy-key")
    server.answer(speaking({"name": "red"}))
    assert ask(MODELS[0]).value and "Bearer dummy-key" in server.only.headers.values()


@pytest.mark.parametrize("refused", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_a_cut_or_refused_reply_is_paid_for_once(server, name, refused):
    server.answer(speaking(Stopped('{"na', refused)))
    assert ("refused" if refused else "cut off") in ask(name).record.problem
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (Reply(403, {"message": "no"}), ModelError, "refused the credentials"),
        (Reply(400, {"message": "The provided model identifier is invalid."}), ModelError, "model's name"),
        (Reply(400, {"message": "Input is too long."}), RejectedError, "too long"),
        (Reply(429, {"message": "Slow down."}, {"Retry-After": "900"}), BusyError, "900 seconds"),
    ],
)
def test_bedrocks_failures_are_told_apart(server, reply, kind, words):
    server.answer(reply)
    with pytest.raises(ModelError, match=words) as raised:
        ask(MODELS[0])
    assert (raised.type, len(server.seen)) == (kind, 1)


@pytest.mark.parametrize("absent", [["AWS_REGION"], ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]])
def test_missing_aws_settings_are_found_before_any_call(monkeypatch, absent):
    for name in absent:
        monkeypatch.delenv(name)
    with pytest.raises(ModelError, match="Check AWS_REGION, the AWS credentials"):
        LanguageModel(MODELS[0]).prepare()


def test_a_missing_google_project_is_found_before_any_call(monkeypatch):
    monkeypatch.setattr("google.auth.default", lambda **_: (None, None))
    with pytest.raises(ModelError, match=r"No project is set\. Check GOOGLE_CLOUD_PROJECT"):
        LanguageModel(MODELS[1]).prepare()


@pytest.mark.parametrize("name", MODELS[:2])
def test_with_a_url_the_name_is_a_gateways_and_no_cloud_credential_is_sent(other_server, name):
    other_server.answer(speaking({"name": "red"}))
    assert ask(name, url=other_server.url).value
    assert (provider_of(other_server.only), json.loads(other_server.only.body)["model"]) == ("openai", name)
    assert "dummy" not in str(other_server.only.headers)
