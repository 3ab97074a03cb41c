"""State in Redis, which any number of machines can share."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.common.extras import requirements
from skillgen_runtime.state.backend import StateError

try:
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry
except ImportError:
    raise LoadError(f"State in Redis needs its client: pip install {requirements('redis')}") from None

_PREFIX, _SECONDS = "skillgen:", 2
_SWAP = """
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
if ARGV[2] == '' then redis.call('DEL', KEYS[1])
elseif ARGV[3] == '' then redis.call('SET', KEYS[1], ARGV[2])
else redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3]) end
return 1
"""


class RedisStore:
    def __init__(self, url: str) -> None:
        try:
            # A swap that was made but not answered must not be sent again, so the client does not retry.
            self._client: Any = redis.Redis.from_url(
                url,
                decode_responses=True,
                socket_timeout=_SECONDS,
                socket_connect_timeout=_SECONDS,
                retry=Retry(NoBackoff(), 0),
                max_connections=10_000,
            )
            self._client.connection_pool.make_connection()  # opens nothing, but refuses an unknown option
        except (ValueError, TypeError, redis.RedisError):
            raise LoadError("The state's URL is not valid. Write it as redis://:PASSWORD@HOST:PORT/DATABASE.") from None
        self._swap = self._client.register_script(_SWAP)

    def get(self, key: str) -> str | None:
        with _reaching():
            found: str | None = self._client.get(_PREFIX + key)
            return found

    def swap(self, key: str, old: str | None, new: str | None, until: float | None, *, durable: bool) -> bool:
        life = "" if until is None else max(1, round((until - time.time()) * 1000))
        with _reaching():
            return bool(self._swap([_PREFIX + key], [old or "", new or "", life]))

    def scan(self, prefix: str) -> Iterator[tuple[str, str]]:
        with _reaching():
            found = self._client.scan_iter(re.sub(r"[*?\[\]\\]", r"\\\g<0>", _PREFIX + prefix) + "*", count=1000)
            while keys := list(islice(found, 200)):
                pairs = zip(keys, self._client.mget(keys), strict=True)
                yield from ((key.removeprefix(_PREFIX), value) for key, value in pairs if value)

    def purge(self) -> None:
        """Redis rewrites its own files, when its operator says."""

    def close(self) -> None:
        self._client.close()


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (redis.RedisError, OSError, ValueError) as error:  # its text may quote a part of the URL
        raise StateError(f"Redis failed with {type(error).__name__}.") from None
