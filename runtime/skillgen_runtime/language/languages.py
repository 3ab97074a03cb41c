"""The languages in which skillgen speaks to users."""

from typing import Literal

Language = Literal["en", "zh", "ja"]
