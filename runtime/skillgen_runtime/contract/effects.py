"""What a skill may do to the world."""

from typing import Literal, get_args

Effect = Literal["read", "write", "destructive"]
EFFECTS: tuple[Effect, ...] = get_args(Effect)
"""From the least risk to the most."""


def riskiest(*effects: Effect) -> Effect:
    return max(effects, key=EFFECTS.index)
