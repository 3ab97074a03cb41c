"""Reports of problems in overrides.yaml."""

from skillgen.project.overrides import FILE_NAME
from skillgen.support.diagnostics import InputError
from skillgen_runtime.common.pointers import pointer


def override_place(*steps: object) -> str:
    return pointer(f"{FILE_NAME}#", *steps)


def bad_override(skill: str, message: str, remedy: str, *steps: str) -> InputError:
    """An error in a skill's entry, or `steps` further down in it."""
    return InputError("bad-override", override_place("skills", skill, *steps), message, remedy)
