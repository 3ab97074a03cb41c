"""Importing a folder that is not on the path."""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec

PRIVATE_ROOT = "_skillgen_"


def root_at(name: str, folder: str) -> None:
    """Makes a folder importable under a name, without running its `__init__.py`."""
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [folder]
    sys.modules.setdefault(name, module_from_spec(spec))
