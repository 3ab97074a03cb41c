"""The generator's list of the names that generated code may import is the runtime's."""

from skillgen.support.runtime_names import RUNTIME_NAMES
from skillgen_runtime import v1


def test_the_list_is_whole():
    assert set(v1.__all__) == RUNTIME_NAMES
