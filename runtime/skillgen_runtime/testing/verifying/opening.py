"""Tells from the first few calls whether the address or the credential is wrong."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, zip_longest

from skillgen_runtime.testing.verifying.reads import LiveCall, LiveRead

_MAX_OPENING = 10
_ENOUGH = 3
_MANY = 5
_REFUSALS_PER_SUCCESS = 3


class WrongServerError(Exception):
    """The address or the credential is wrong, so no call would show anything."""


def check_opening(
    reads: Sequence[LiveRead],
    call: Callable[[LiveRead], LiveCall | None],
    is_own: Callable[[LiveRead, LiveCall], bool],
    *,
    has_credential: bool,
    address_advice: str,
) -> None:
    """Calls a few reads from different parts of the API, and raises if their answers are those of a wrong setting."""
    areas = _areas(reads)
    calls: dict[LiveRead, LiveCall] = {}
    for read in _spread(reads, areas)[:_MAX_OPENING]:
        if made := call(read):
            calls[read] = made
        _check_connection(list(calls.values()))
        is_wide = len({areas[one] for one in calls}) >= _ENOUGH
        if is_wide and all(map(_is_unknown, calls.values())):
            break
    successes = [read for read, made in calls.items() if made.succeeded]
    is_recognised = any(calls[read].is_recognised for read in successes)
    if not (is_recognised or any(is_own(read, calls[read]) for read in successes[:_ENOUGH])):
        successes = []

    refused = [read for read, made in calls.items() if made.result.meta.error_kind == "permission"]
    secured = [made for read, made in calls.items() if read.is_secured]
    refusing, passing = (len({areas[read] for read in some}) for some in (refused, successes))
    is_accepted = has_credential and any(read.is_secured for read in successes)
    is_rejected = bool(secured) and all(map(_is_unknown, secured)) and (has_credential or refusing >= passing)
    if is_rejected or (refusing > _REFUSALS_PER_SUCCESS * passing and not is_accepted):
        hint = calls[refused[0]].result.hint or ""
        advice = "" if "credential" in hint else " Check the credential; the package's README.md names its variable."
        raise WrongServerError(f"The server does not let the calls in. {hint}{advice}")
    if not successes:
        _check_address(calls, address_advice)


def _check_connection(calls: Sequence[LiveCall]) -> None:
    """A reply that never ends may be one operation's fault, so that alone is not judged by the first call."""
    if calls and all(call.status is None for call in calls):
        result = calls[-1].result
        if result.error_code != "UPSTREAM_UNAVAILABLE":
            raise WrongServerError(result.hint)
        if len(calls) == _ENOUGH or str(result.hint).startswith("No connection"):
            raise WrongServerError(f"{result.hint} Is the server running at that address?")


def _check_address(calls: Mapping[LiveRead, LiveCall], advice: str) -> None:
    """Finding nothing for a guessed id says nothing of the address, and nor do a few errors of the server's own."""
    telling = [read for read, call in calls.items() if not (call.arguments and (call.status or 0) // 100 == 4)]
    astray = [read for read in telling if _is_astray(calls[read])]
    if astray or len(telling) >= _MANY:
        read = (astray or telling)[0]
        cause = "A path that does not exist gives the same reply." if calls[read].succeeded else calls[read].result.hint
        raise WrongServerError(f"No read succeeds on this server. {read.key}: {cause} {advice}")


def _is_astray(call: LiveCall) -> bool:
    """Whether something other than the API seems to have answered, given that no success was the API's own."""
    return call.succeeded or call.status in (404, 405) or call.result.error_code == "NOT_CONFIGURED"


def _is_unknown(call: LiveCall) -> bool:
    """Whether the server does not know who is calling."""
    return call.result.meta.error_kind == "permission" and call.status not in (402, 403)


def _areas(reads: Sequence[LiveRead]) -> dict[LiveRead, str]:
    """Each read's first path segment, after those that all share."""
    segments = {read: read.operation.path.split("/") for read in reads}
    shared = len(os.path.commonprefix(list(segments.values())))
    return {read: "".join(parts[shared : shared + 1]) for read, parts in segments.items()}


def _spread(reads: Sequence[LiveRead], areas: dict[LiveRead, str]) -> list[LiveRead]:
    """One read of each area in turn, so that a forbidden area does not speak for all. Those without ids come first."""
    by_area = defaultdict(list)
    for read in sorted(reads, key=lambda read: (len(read.slots), not read.is_secured)):
        by_area[areas[read]].append(read)
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_area.values())))
    return sorted(in_turn, key=lambda read: bool(read.slots))
