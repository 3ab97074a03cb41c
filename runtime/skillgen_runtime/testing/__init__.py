"""What the generated tests run.

A test made from the generator's own reading of a document would share its mistakes. So these checks take what they
expect from `source.json`, through a reader, a schema translation and a request encoder of their own.
"""

from skillgen_runtime._extras import needs

with needs("tests"):
    import pytest

    pytest.register_assert_rewrite(f"{__name__}._suite", f"{__name__}._wire", f"{__name__}._properties")

    from skillgen_runtime.testing._suite import Suite

__all__ = ["Suite"]
