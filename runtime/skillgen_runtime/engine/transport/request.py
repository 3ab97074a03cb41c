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
        url = self.url + ("?" + "&".join(self.query) if self.query else "")
        encoded = {name.lower().encode(): value.encode() for name, value in headers.items()}
        try:
            return httpx2.Request(self.method, url, headers=encoded, content=self.content)
        except httpx2.InvalidURL:
            raise Refusal("INVALID_ARGUMENTS", "The arguments are too long for a URL. Shorten them.") from None
