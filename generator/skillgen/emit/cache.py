"""The cache that goes with a package, in the user's cache folder. A missing or damaged one only costs time.

It is named after the package's content and the generator's code, so it serves a copy of the package too, and no
other version of either. It holds pickles, so it is signed with a key that lies outside that folder, and only a file
with the right signature is loaded.
"""

import hashlib
import hmac
import marshal
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

import skillgen
import skillgen_templates
from skillgen.project.manifest import Manifest
from skillgen.support.build_cache import BuildCache
from skillgen_runtime import common
from skillgen_runtime.common.cache import cache_folder
from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.common.keys import stored_key

MIN_PATHS = 50  # a smaller document is done too quickly to be worth a file
MAX_BYTES = 256 * 1024 * 1024
_LIBRARIES = (
    "openapi-skillgen datamodel-code-generator ruff jinja2 jsonschema-rs openapi-pydantic py-rust-stemmers pydantic "
    "python-jsonpath rstr simplejson yaml-rs"
)
_DIGEST_SIZE = hashlib.sha256().digest_size


def open_cache(previous: Manifest | None) -> BuildCache:
    """Opens the cache that goes with this package. It is off if there is none."""
    if previous:
        with suppress(OSError):
            content = memoryview((file := _file(previous)).read_bytes())
            if hmac.compare_digest(content[:_DIGEST_SIZE], _signature(file, content[_DIGEST_SIZE:])):
                with suppress(OSError):
                    os.utime(file)
                return BuildCache(marshal.loads(content[_DIGEST_SIZE:]))
    return BuildCache()


def enabled_if_large(cache: BuildCache, source: Mapping[str, Any]) -> BuildCache:
    """Starts an empty cache in place of one that is off, if the document is large enough."""
    return BuildCache({}) if not cache.is_on and len(source["paths"]) >= MIN_PATHS else cache


def save_cache(cache: BuildCache, manifest: Manifest) -> None:
    """Saves the cache, and makes room for it by removing those that were used longest ago."""
    if not cache.is_on:
        return
    with suppress(OSError):
        file, content = _file(manifest), marshal.dumps(cache.kept)
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        signature = _signature(file, content)
        file.unlink(missing_ok=True)
        with file.open("xb") as stream:  # which follows no link that someone else has put there
            stream.write(signature + content)
        others = [(other.stat(), other) for other in file.parent.glob("*.memo") if other != file]
        room = MAX_BYTES - len(content)
        for stat, other in sorted(others, key=lambda pair: -pair[0].st_mtime):
            if (room := room - stat.st_size) < 0:
                other.unlink()


def _signature(file: Path, content: bytes | memoryview) -> bytes:
    """Signs the content and the name, so that one package's cache cannot be passed off as another's."""
    folder = user_state_path("skillgen")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    signer = hmac.new(stored_key(folder / "cache.key"), file.name.encode(), "sha256")
    signer.update(content)
    return signer.digest()


def _file(manifest: Manifest) -> Path:
    name = short_digest(_generator() + manifest.comparable_json().encode(), 32)
    return cache_folder() / "generation" / f"{name}.memo"


@lru_cache
def _generator() -> bytes:
    """A digest of all the code that has a say in the output."""
    digest = hashlib.sha256(repr([sys.version, *map(version, _LIBRARIES.split())]).encode())
    for root in (Path(skillgen.__path__[0]), Path(common.__path__[0]).parent, Path(skillgen_templates.__path__[0])):
        for file in sorted(file for file in root.rglob("*.*") if file.suffix in (".py", ".jinja")):
            digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.digest()
