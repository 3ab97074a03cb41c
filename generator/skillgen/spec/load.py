"""Fetches a document, and the files that its references lead to."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urldefrag, urljoin, urlsplit
from urllib.request import url2pathname

import httpx2

from skillgen.spec.login import NO_LOGIN, Login
from skillgen.spec.parse import parse, text_of
from skillgen.support.diagnostics import InputError
from skillgen_runtime.common.parsing import MAX_BYTES

MAX_FILES = 50_000
_MAX_REDIRECTS = 10
_MAX_SECONDS = 300


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def public_url(url: str) -> str:
    """The URL without the places where credentials ride: the user part and the query."""
    scheme, _, rest = url.partition("://")
    host, slash, path = rest.partition("#")[0].partition("?")[0].partition("/")
    return f"{scheme}://{host.rpartition('@')[2]}{slash}{path}"


def read_file(path: Path, name: str | None = None, limit: int = MAX_BYTES, spent: int = 0) -> bytes:
    """Reads a file, which messages call `name`. `spent` is what the document's other files took of the limit."""
    name = str(path) if name is None else name
    try:
        if path.stat().st_size <= limit - spent:
            with path.open("rb") as file:
                content = file.read(path.stat().st_size or limit + 1)  # a pipe has no size
            if len(content) <= limit - spent:
                return content
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError("unreadable", name, f"The file cannot be read: {cause}.", "Check the path.") from None
    raise _too_big(name, limit)


def _too_big(name: str, limit: int = MAX_BYTES) -> InputError:
    message = f"The document is larger than the size limit of {limit >> 20} MB."
    return InputError("too-big", name, message, "Split it into several documents.")


class DocumentFiles:
    """The files of one document, each read once. `uri` is the root's address and `root` its content."""

    def __init__(
        self, location: str, *, follow_anywhere: bool = False, root: Any = None, login: Login = NO_LOGIN
    ) -> None:
        """Loads the main file, unless its content is given as `root`."""
        self._follow_anywhere = follow_anywhere
        self.login = login
        self._spent = 0
        self.name = public_url(location) if is_url(location) else location
        self.uri = location if is_url(location) else Path(os.path.abspath(location)).as_uri()
        self.root = self._load_root(location) if root is None else root
        self._read: dict[str, Any] = {self.uri: self.root}

    def _load_root(self, location: str) -> Any:
        if is_url(location):
            content, self.uri = self._fetch(urldefrag(location).url, any_host=True)
        else:
            content = read_file(Path(location), location)
        self._spent, text = len(content), text_of(content, self.name)
        del content  # it may be large
        self.may_be_cut = not re.match(r"\s*\{", text)  # YAML has no closing brace
        self.ends_mid_line = not text.endswith("\n")
        return parse(text, self.name)

    def label(self, uri: str) -> str:
        """How messages name a file."""
        if uri == self.uri:
            return self.name
        if uri.startswith("file:") and not is_url(self.uri):
            with suppress(ValueError, OSError):  # it has no path, or lies on another drive
                file, root = (url2pathname(urlsplit(one).path) for one in (uri, self.uri))
                return os.path.normpath(Path(self.name).parent / os.path.relpath(file, Path(root).parent))
        return public_url(uri) if is_url(uri) else uri

    @property
    def count(self) -> int:
        """The number of files that were asked for so far."""
        return len(self._read)

    def check_allowed(self, reference: str, base: str, place: str) -> None:
        """A fetched file never reads a local one; an absolute path or another host needs the user's consent."""
        uri = urljoin(base, reference)
        if is_url(uri):
            allowed = self._follow_anywhere or _origin(uri) == _origin(self.uri)
        elif not uri.startswith("file:") or urlsplit(uri).netloc or is_url(base):
            message = f"The reference {reference} leads to no file that this document may read."
            raise InputError("ref-refused", place, message, "Use a relative reference.")
        else:
            absolute = urlsplit(reference).scheme or reference.startswith(("/", "\\"))
            allowed = self._follow_anywhere or not absolute
        if not allowed:
            shown = public_url(reference) if is_url(reference) else reference
            message = f"The reference {shown} leads to an absolute path or another host."
            raise InputError("ref-refused", place, message, "If you trust it, pass --follow-remote-refs.")

    def get(self, uri: str) -> Any:
        if uri not in self._read:
            try:
                self._read[uri] = self._load(uri)
            except InputError as problem:
                self._read[uri] = problem
        if isinstance(self._read[uri], InputError):
            raise self._read[uri]
        return self._read[uri]

    def _load(self, uri: str) -> Any:
        name = self.label(uri)
        if len(self._read) >= MAX_FILES:
            raise InputError("too-big", name, f"The document has more than {MAX_FILES:,} files.", "Bundle it first.")
        if is_url(uri):
            content = self._fetch(uri, any_host=self._follow_anywhere)[0]
        else:
            path = Path(url2pathname(urlsplit(uri).path))
            if not os.path.isfile(path):
                message = "A reference leads here, and there is no such file."
                raise InputError("ref-dangling", name, message, "Mend the $ref.")
            content = read_file(path, name, spent=self._spent)
        self._spent += len(content)
        return parse(content, name)

    def _fetch(self, url: str, *, any_host: bool) -> tuple[bytes, str]:
        name, start = public_url(url), url
        try:
            for _ in range(_MAX_REDIRECTS):
                with httpx2.stream("GET", url, headers=self.login.headers_for(url), timeout=30) as response:
                    if response.has_redirect_location:
                        url = urljoin(url, response.headers["Location"])
                        if is_url(url) and (any_host or _origin(url) == _origin(start)):
                            continue
                    if response.status_code in (401, 403):
                        message = f"The document cannot be fetched: the server answered {response.status_code}."
                        raise InputError("login-needed", name, message, self.login.remedy_for(url))
                    if not response.is_success:
                        cause = f"the server answered {response.status_code}"
                        break
                    return self._content(response, name), url
            else:
                cause = "it redirects too often"
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, OverflowError) as error:
            cause = type(error).__name__
        remedy = "Check the address, or download the file and give its path."
        raise InputError("unreadable", name, f"The document cannot be fetched: {cause}.", remedy)

    def _content(self, response: httpx2.Response, name: str) -> bytes:
        content, deadline = bytearray(), time.monotonic() + _MAX_SECONDS
        declared = response.headers.get("Content-Length", "")
        if declared.isdecimal() and self._spent + int(declared) > MAX_BYTES:
            raise _too_big(name)
        for chunk in response.iter_bytes():
            content += chunk
            if self._spent + len(content) > MAX_BYTES:
                raise _too_big(name)
            if time.monotonic() > deadline:
                message = f"The download takes longer than the limit of {_MAX_SECONDS} seconds."
                raise InputError("unreadable", name, message, "Download the file, and give its path.")
        return self.login.redacted(bytes(content))


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.rpartition("@")[2].lower()
