"""Fills the Jinja templates."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from skillgen.emit.literals import code_span, comment, docstring, literal, markdown


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("skillgen_templates", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters |= {"literal": literal, "docstring": docstring, "markdown": markdown, "code": code_span}
    environment.filters["comment"] = comment
    return environment


def fill(template: str, **values: Any) -> str:
    return _templates().get_template(f"{template}.jinja").render(**values)
