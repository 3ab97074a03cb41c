"""What the generated tests run, and the evaluation of routing that they share with `skillgen eval`.

A test made from the generator's own reading of a document would share its mistakes. So these checks take what they
expect from `source.json`, through `contract.document` and a schema translation of their own.
"""

from typing import TYPE_CHECKING, Any

from skillgen_runtime.common.extras import needs

if TYPE_CHECKING:
    from skillgen_runtime.testing.suite import Suite
else:

    def __getattr__(name: str) -> Any:
        """`Suite` is imported on first use, since evaluation needs no pytest."""
        if name != "Suite":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with needs("tests"):
            import pytest

            pytest.register_assert_rewrite(
                *(f"{__name__}.{one}" for one in ("suite", "exchange", "wire", "properties"))
            )

            from skillgen_runtime.testing.suite import Suite
        return globals().setdefault(name, Suite)


__all__ = ["Suite"]
