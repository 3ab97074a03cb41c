"""An HTTP request before it is signed."""

from dataclasses import dataclass, field

import httpx2

from skillgen_runtime.common.errors import Refusal


@dataclass
class UnsignedRequest:
    """A request that credentials can still be added to. `query` and `cookies` hold encoded pairs."""

    method: str
    url: str
    query: list[str] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    cookies: list[str] = field(default_factory=list)
    content: bytes | None = None
    path: str = ""  # the end of `url`, past the base URL
    base_query: str = ""  # the start of `query`, from the base URL

    def build(self) -> httpx2.Request:
        headers = {"User-Agent": "skillgen", "Accept-Encoding": "gzip, deflate", **self.headers}
        if self.cookies:
            given = [headers.pop(name) for name in list(headers) if name.lower() == "cookie"]
            headers["Cookie"] = "; ".join(filter(None, (*given, *self.cookies)))
        encoded = {name.lower().encode(): value.encode() for name, value in headers.items()}
        try:
            url = httpx2.URL(self.url + ("?" + "&".join(self.query) if self.query else ""))
        except httpx2.InvalidURL:
            raise Refusal("INVALID_ARGUMENTS", "The arguments are too long for a URL. Shorten them.") from None
        host = url.netloc
        if self.method != "GET" or self.content is not None or b"host" in encoded or b"%" in host:  # an IPv6 zone
            return httpx2.Request(self.method, url, headers=encoded, content=self.content)
        # Given a stream, httpx2 works out no headers, and a plain GET lacks only its Host.
        request = httpx2.Request("GET", url, headers={b"Host": host, **encoded}, stream=httpx2.ByteStream(b""))
        request.read()
        return request
