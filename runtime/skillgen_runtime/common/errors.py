"""The exceptions that every layer may raise."""


class LoadError(Exception):
    """A package cannot be loaded, or a setting given for it is wrong."""


class Refusal(ValueError):
    """Ends a call with this outcome. It is a ValueError so that an `Input` model reports it as its own."""

    def __init__(self, code: str, hint: str) -> None:
        super().__init__(hint)
        self.code, self.hint = code, hint
