"""The runtime's libraries, and what to say when a feature's are not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

REQUIRED = (
    "httpcore2>=2.18",
    "httpx2>=2.18",
    "jsonschema-rs>=0.66",
    "platformdirs>=4",
    "pydantic>=2.14,<3",
    "simplejson>=3.20",
    "typing-extensions>=4.12",
    "webencodings>=0.6.1",
)
_ROUTING = (
    "bm25s>=0.3",
    "huggingface-hub>=1",
    "numpy>=2",
    "onnxruntime>=1.20",
    "py-rust-stemmers>=0.1.5",
    "tokenizers>=1,<2",
    "tqdm>=4.66",
)
_SCRIPTS = ("cryptography>=42", "pydantic-monty>=1.7,<2")
LIBRARIES = {
    "routing": _ROUTING,
    "models": ("instructor>=1.18", "py-rust-stemmers>=0.1.5", "yaml-rs>=0.1"),
    "aws": ("botocore>=1.35",),
    "jsonpath": ("python-jsonpath[strict]>=2.3,<3",),
    "scripts": _SCRIPTS,
    "mcp": ("mcp>=2.4,<3", "sse-starlette>=3.2", "typer>=0.29", "uvicorn>=0.31", "yaml-rs>=0.1", *_ROUTING, *_SCRIPTS),
    "langchain": ("langchain>=1",),
    "openai-agents": ("openai-agents>=0.28",),
    "pydantic-ai": ("pydantic-ai-slim>=2",),
    "redis": ("redis>=6",),
    "tests": ("hypothesis>=6.177", "pytest>=9", "rstr>=3.2", *_ROUTING),
}


def requirements(extra: str) -> str:
    """An extra's libraries, quoted for a shell. Our own names are not published, so a stranger could take them."""
    return " ".join(f'"{library}"' for library in LIBRARIES[extra])


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Adds the command that installs an extra to a failed import of its libraries."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"No module named {error.name!r}. This needs the {extra} extra: pip install {requirements(extra)}"
        raise ModuleNotFoundError(message, name=error.name) from None
