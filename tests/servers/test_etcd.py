"""Skills generated from etcd's own document, called against a real etcd."""

import base64
import gzip

import pytest

from serving import data, free_port, generate, names_by_operation, refusal, serving, skillgen, tool, verify
from skillgen_runtime import load
from support import write

pytestmark = pytest.mark.servers

DOCUMENT = "etcd/usr/share/doc/etcd-server/dev-guide/apispec/swagger/rpc.swagger.json.gz"


def encoded(**values):
    return {name: base64.b64encode(value.encode()).decode() for name, value in values.items()}


def keys(result):
    return [base64.b64decode(pair["key"]).decode() for pair in data(result).get("kvs", ())]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """etcd reads by POST, and the next page of a range starts at a key."""
    folder = tmp_path_factory.mktemp("etcd")
    package = generate(write(folder / "rpc.json", gzip.decompress(tool(DOCUMENT).read_bytes())), folder)
    rules = {"effect": "read", "paging": {"cursor": "key", "next": "kvs.key", "more": "more"}}
    write(package / "overrides.yaml", {"skills": {names_by_operation(package)["POST /v3/kv/range"]: rules}})
    skillgen("update", package)
    return package


@pytest.fixture(scope="module")
def names(package):
    return {operation.removeprefix("POST /v3/"): name for operation, name in names_by_operation(package).items()}


@pytest.fixture
def url(tmp_path):
    url, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    command = [tool("etcd/usr/bin/etcd"), "--data-dir", tmp_path / "data", f"--initial-cluster=default={peer}"]
    command += [f"--{kind}-client-urls={url}" for kind in ("listen", "advertise")]
    command += [f"--{kind}-peer-urls={peer}" for kind in ("listen", "initial-advertise")]
    with serving(command, ready_url=f"{url}/health", log=tmp_path / "etcd.log"):
        yield url


@pytest.fixture
def call(package, names, url):
    def call(path, token=None, **arguments):
        with load(package, base_url=url, credentials=token and {"ApiKey": token}) as skills:
            return skills.call(names[path], arguments, confirmed=True)

    for key in ("k1", "k2", "k3"):
        data(call("kv/put", **encoded(key=key, value="v")))
    return call


def test_read_update_and_delete(call, names):
    assert len(names) == 41
    assert (keys(call("kv/range", **encoded(key="k1"))), keys(call("kv/range", **encoded(key="zz")))) == (["k1"], [])
    updated = call("kv/put", **encoded(key="k1", value="w"), prev_kv=True)
    assert (data(updated)["prev_kv"]["value"], updated.meta.warnings) == (encoded(value="v")["value"], [])
    assert data(call("kv/deleterange", **encoded(key="k", range_end="l")))["deleted"] == "3"


def test_page(call, package, names, url):
    after = call("kv/range", **encoded(key="k2\0", range_end="l"), limit="2")
    assert (keys(after), after.meta.next_page) == (["k3"], None)
    with load(package, base_url=url) as skills:
        pages = skills.pages(names["kv/range"], encoded(key="k", range_end="l") | {"limit": "2"})
        assert list(map(keys, pages)) == [["k1", "k2"], ["k2", "k3"]]  # a range includes the key that it starts at


def test_errors(call):
    empty = call("kv/put")
    assert refusal(empty) == ("INVALID_ARGUMENTS", 400) and "key is not provided" in empty.hint
    assert refusal(call("kv/put", key="not base64!"))[0] == "INVALID_ARGUMENTS"
    missing = call("lease/revoke", ID="7")
    assert (missing.error_code.endswith("NOT_FOUND"), missing.meta.http_status, missing.meta.api_code) == (
        True,
        404,
        "5",
    )


def test_signing_in(call):
    data(call("auth/user/add", name="root", password="test-only"))
    data(call("auth/role/add", name="root"))
    data(call("auth/user/grant", user="root", role="root"))
    data(call("auth/enable", body={}))
    assert refusal(call("kv/range", **encoded(key="k1")))[1] == 400
    login = call("auth/authenticate", name="root", password="test-only")
    token = data(login)["token"]
    assert token not in login.for_model().model_dump_json()
    assert keys(call("kv/range", token, **encoded(key="k1"))) == ["k1"]
    assert refusal(call("kv/range", f"Bearer {token}", **encoded(key="k1"))) == ("UNAUTHENTICATED", 401)


def test_verify_sends_a_post_only_when_it_is_named(package, names, url):
    found = verify(package, url, "--also", names["cluster/member/list"])
    assert found.pop("POST /v3/cluster/member/list")["outcome"] == "works"
    assert found and all(row["outcome"] == "unreached" and "--also" in row["detail"] for row in found.values())
