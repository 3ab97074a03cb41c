"""Updates a package, and warns of what no longer fits in `custom/`."""

from skillgen.pipeline.reread import Reread
from skillgen.pipeline.reread import reread as start_update

__all__ = ["is_up_to_date", "open_package", "prepare_update", "start_update"]


def open_package(package, report):  # type: ignore[no-untyped-def]
    from skillgen.pipeline.generate import from_package

    return from_package(package, report)


def is_up_to_date(pending: Reread) -> bool:
    return pending.is_known_current()


def prepare_update(pending, *, force, stage):  # type: ignore[no-untyped-def]
    from skillgen.pipeline import update

    return update.prepare_update(pending, force=force, stage=stage)
