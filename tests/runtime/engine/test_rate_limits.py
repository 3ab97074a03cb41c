"""A rate limit is known by its status, headers or words, and only a stated wait is waited for."""

import time
from datetime import UTC, datetime

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import document, generate, operation


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return generate(document({"/things": {"get": operation("listThings")}}), tmp_path_factory.mktemp("limits"))


@pytest.fixture
def answered(package, server):
    def call(*replies):
        server.answer(*replies)
        return skills.call("list_things")

    with load(package, base_url=server.url) as skills:
        yield call


def google(reason):
    return {"error": {"code": 403, "message": "No.", "errors": [{"domain": "usageLimits", "reason": reason}]}}


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ({"message": "You have exceeded a secondary rate limit."}, "RATE_LIMITED"),
        ({"message": "API rate limit exceeded for user 1."}, "RATE_LIMITED"),
        ({"message": "You have triggered an abuse detection mechanism."}, "RATE_LIMITED"),
        (google("userRateLimitExceeded"), "RATE_LIMITED"),
        (google("quotaExceeded"), "RATE_LIMITED"),
        ([{"errorCode": "REQUEST_LIMIT_EXCEEDED"}], "RATE_LIMITED"),
        (b"<html><h1>Too Many Requests</h1></html>", "RATE_LIMITED"),
        ({"message": "No access.", "user": {"rate_limited": False, "throttled": None}}, "FORBIDDEN"),
        ({"message": "You are not rate limited, but lack a scope."}, "FORBIDDEN"),
        ({"throttled": True}, "RATE_LIMITED"),
        (google("storageQuotaExceeded"), "FORBIDDEN"),
        ({"message": "Only an admin may edit rate limits.", "docs": "/rate-limits"}, "FORBIDDEN"),
    ],
)
def test_a_403_is_a_rate_limit_by_its_words(answered, server, body, code):
    # The hourly quota is not the one that was passed, so its reset is no wait.
    result = answered(Reply(403, body, {"X-RateLimit-Remaining": "4999", "X-RateLimit-Reset": "1"}))
    assert (result.error_code, result.meta.retry_after, len(server.seen)) == (code, None, 1)


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "soon"}, {"X-RateLimit-Reset": "1000000000"}])
def test_a_429_with_no_stated_wait_is_not_tried_again(answered, server, headers):
    result = answered(Reply(429, headers=headers), Reply())
    assert (result.status, result.meta.retry_after, len(server.seen)) == ("retryable", None, 1)
    assert "a minute" in result.hint


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("Retry-After", "{gmt:%a %b %d %H:%M:%S %Y}"),
        ("Retry-After", "{gmt:%A, %d-%b-%y %H:%M:%S} GMT"),
        ("Retry-After", "{gmt:%a, %d %b %Y %H:%M:%S} GMT"),
        ("Retry-After", "5, 600"),
        ("X-RateLimit-Retry-After", "600"),
        ("retry-after-ms", "600000"),
        ("RateLimit-Reset", "600"),
        ("RateLimit", '"day";r=9;t=80000, "burst";r=0;t=600'),
        ("RateLimit", "limit=10, remaining=0, reset=600"),
        ("X-RateLimit-Reset", "{epoch}"),
        ("X-Rate-Limit-Reset", "{epoch}000"),
        ("X-RateLimit-Reset", "{gmt:%Y-%m-%dT%H:%M:%S}Z"),
        ("X-RateLimit-Reset-After", "599.5"),
        ("X-RateLimit-Reset-Requests", "9m59.5s"),
    ],
)
def test_a_stated_wait_is_read(answered, server, name, value):
    epoch = int(time.time()) + 600
    headers = {name: value.format(epoch=epoch, gmt=datetime.fromtimestamp(epoch, UTC))}
    assert 500 < answered(Reply(429, headers=headers)).meta.retry_after <= 600 and server.only


def test_a_short_stated_wait_is_waited_for(answered):
    assert answered(Reply(429, headers={"retry-after-ms": "5"}), Reply()).status == "success"


def test_a_reset_beside_another_error_is_no_wait(answered):
    assert answered(Reply(404, headers={"RateLimit-Reset": "600"})).meta.retry_after is None
