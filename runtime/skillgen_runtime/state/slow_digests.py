"""Digests of what may hold a secret. They are salted and slow, so that guessing from a stolen state is costly."""

import hashlib
import os
from functools import lru_cache

_OWN_SALT = os.urandom(8).hex()  # one for the process, which so pays once for each credential


@lru_cache(maxsize=4096)
def slow_digest(fingerprint: str, salt: str = _OWN_SALT) -> str:
    slow = hashlib.scrypt(fingerprint.encode(), salt=salt.encode(), n=2**14, r=8, p=1, dklen=16)
    return f"{salt}${slow.hex()}"


def matches(stored: str, fingerprint: str) -> bool:
    """Whether what is stored is this fingerprint, sealed or not."""
    salt, sealed, _ = stored.partition("$")
    return stored == (slow_digest(fingerprint, salt) if sealed else fingerprint)
