"""What a script's result tells besides its value."""

from dataclasses import dataclass, field
from typing import Any

from skillgen_runtime.contract import Result, failure
from skillgen_runtime.engine.call import how_to_settle
from skillgen_runtime.language import Language

_MAX_NOTES = 5


@dataclass
class Report:
    """Its fields are JSON values, so that a paused script can store them."""

    trace_id: str
    request_id: str | None
    is_id_made_up: bool
    writes: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    resend_advice: str = ""  # for as long as a write's outcome is unknown

    @property
    def unknown_write(self) -> dict[str, Any] | None:
        return next((write for write in self.writes if write.get("error_code") == "OUTCOME_UNKNOWN"), None)

    def note(self, text: str) -> None:
        if text not in self.notes and len(self.notes) < _MAX_NOTES:
            self.notes.append(text)

    def add_write(self, skill: str, arguments: Any, result: Result) -> None:
        facts = {"error_code": result.error_code, "write_id": result.meta.write_id, "repeated": result.meta.repeated}
        known = {name: value for name, value in facts.items() if value}
        self.writes.append({"skill": skill, "arguments": arguments, "status": result.status, **known})

    def settle(self, write_id: str) -> None:
        """A person says that this write did not happen. The tries that it held back were never sent."""
        self.writes = [one for one in self.writes if not (one.get("write_id") == write_id and one.get("repeated"))]
        for write in self.writes:
            if write.get("write_id") == write_id:
                del write["write_id"], write["error_code"]

    def complete(self, result: Result, printed: str | None, language: Language) -> Result:
        """Adds the writes to a script's result. One of unknown outcome fails it, even if the script caught that."""
        unknown = self.unknown_write
        if unknown and result.error_code != "OUTCOME_UNKNOWN":
            hint = f"A call of {unknown['skill']} has no known outcome. {how_to_settle()}"
            hint += f" Later the script ended with {result.error_code}: {result.hint}" if result.error_code else ""
            data, result = result.data, failure("OUTCOME_UNKNOWN", language, hint, write_id=unknown.get("write_id"))
            result.data = data
        advice = []
        if unknown:
            result.meta.write_id = result.meta.write_id or unknown.get("write_id")
            advice.append(self.resend_advice)
        if result.status != "success" and self.writes:
            advice.append(self._how_to_go_on())
            result.meta.request_id = self.request_id
            if self.request_id is None or self.is_id_made_up:  # the very same run would make the writes again
                result.status = "failed"
        result.hint = " ".join(filter(None, (result.hint, *self.notes, *advice))) or None
        result.meta.trace_id, result.meta.writes, result.meta.printed = self.trace_id, self.writes, printed
        result.details.wrote = bool(self.writes)
        return result

    def _how_to_go_on(self) -> str:
        if self.request_id is None:
            return "meta.writes lists the writes that were sent. Leave those that succeeded out of another run."
        return f"A run with request_id {self.request_id!r} repeats none of the writes that succeeded."
