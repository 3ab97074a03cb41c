"""Where a git remote lives, read from its URL."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

_SCP_LIKE = re.compile(r"(?:[^@/]+@)?(\[[^\]]+\]|[^:/\\]{2,}):(?!//)(.*)")


@dataclass(frozen=True)
class Address:
    """`host` is empty for a folder. `origin` is the scheme, host and port of an HTTP URL, and otherwise empty."""

    host: str
    origin: str
    path: str

    @classmethod
    def parse(cls, url: str) -> "Address":
        if scp := _SCP_LIKE.fullmatch(url):
            return cls(scp[1].lower(), "", scp[2].strip("/"))
        try:
            parts = urlsplit(url.replace("\\", "/"))
        except ValueError:
            return cls("", "", "")
        place = parts.netloc.rpartition("@")[2].lower()
        usual = {"http": ":80", "https": ":443"}.get(parts.scheme)
        origin = f"{parts.scheme}://{place.removesuffix(usual)}" if usual and place else ""
        return cls(parts.hostname or "", origin, parts.path.strip("/"))

    @property
    def repository(self) -> str:
        return "/".join(self.path.removesuffix(".git").split("/")[-2:])

    @property
    def url(self) -> str:
        """An HTTP URL without its credentials."""
        return f"{self.origin}/{self.path}".rstrip("/")

    def is_served_by(self, api: "Address") -> bool:
        """Whether this is an HTTP remote of the forge that has this API."""
        return bool(self.origin) and api.origin in (self.origin, self.origin.replace("://", "://api."))
