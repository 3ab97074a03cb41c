"""A certificate failure is named, and its remedy works."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import httpx2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from loopback import Reply
from skillgen_runtime import load
from support import document, generate, operation

PEM = serialization.Encoding.PEM


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    scheme = {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token", "scopes": {}}}}
    paths = {"/things": {"post": operation("addThing", security=[{"oauth": []}])}}
    source = document(paths, components={"securitySchemes": {"oauth": scheme}})
    return generate(source, tmp_path_factory.mktemp("certificates"))


@pytest.fixture
def secure(server, tmp_path, monkeypatch):
    """Puts the server behind a certificate that is its own authority, and gives its URL and that PEM file."""

    def serve(address="127.0.0.1", days=1):
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        name = x509.Name.from_rfc4514_string("CN=Private")
        builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(9), now + timedelta(days))
        names = x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))])
        authority, key_file = tmp_path / "authority.pem", tmp_path / "key.pem"
        authority.write_bytes(builder.add_extension(names, False).sign(key, hashes.SHA256()).public_bytes(PEM))
        key_file.write_bytes(key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(authority, key_file)
        server.get_request = lambda: (context.wrap_socket(server.socket.accept()[0], server_side=True), ("", 0))
        return f"https://{server.address}", str(authority)

    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    server.answer(Reply(200, {"access_token": "token-1"}))
    return serve


@pytest.mark.parametrize("credential", ["ready", ("app", "app-secret")], ids=["api", "token server"])
def test_a_private_authority_is_trusted_as_the_hint_says(opened, package, server, secure, monkeypatch, credential):
    url, authority = secure()
    options = {"base_url": url, "credentials": {"oauth": credential}}
    result = opened(package, **options).call("add_thing")
    assert (result.status, result.error_code, server.seen) == ("failed", "NOT_CONFIGURED", [])
    assert "certificate" in result.hint and "SSL_CERT_FILE" in result.hint
    monkeypatch.setenv("SSL_CERT_FILE", authority)
    assert opened(package, **options).call("add_thing").status == "success"


def test_the_remedy_for_a_hosts_own_client_is_its_own(opened, package, secure):
    url, authority = secure()
    with httpx2.Client() as client:
        assert "verify=ssl.create_default" in opened(package, base_url=url, http_client=client).call("add_thing").hint
    with httpx2.Client(verify=ssl.create_default_context(cafile=authority)) as client:
        assert opened(package, base_url=url, http_client=client).call("add_thing").status == "success"


@pytest.mark.parametrize(("fault", "words"), [({"days": -1}, "renew"), ({"address": "127.0.0.2"}, "host name")])
def test_trust_is_not_offered_where_it_would_not_help(opened, package, secure, monkeypatch, fault, words):
    url, authority = secure(**fault)
    monkeypatch.setenv("SSL_CERT_FILE", authority)
    result = opened(package, base_url=url).call("add_thing")
    assert result.error_code == "NOT_CONFIGURED" and words in result.hint and "SSL_CERT_FILE" not in result.hint


@pytest.mark.parametrize("file", ["no-such-file.pem", __file__])
def test_a_certificate_file_that_cannot_be_read_is_named(opened, package, secure, monkeypatch, file):
    url, authority = secure()
    skills = opened(package, base_url=url, credentials={"oauth": "ready"})
    monkeypatch.setenv("SSL_CERT_FILE", file)
    result = skills.call("add_thing", request_id="a")
    assert result.error_code == "NOT_CONFIGURED" and "Check the file in SSL_CERT_FILE" in result.hint
    monkeypatch.setenv("SSL_CERT_FILE", authority)
    assert not skills.unsettled() and skills.call("add_thing", request_id="a").status == "success"


def test_plain_http_reads_no_certificates(package, server, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "no-such-file.pem")
    with load(package, base_url=server.url, credentials={"oauth": "ready"}) as skills:
        assert skills.call("add_thing").status == "success"
