"""The two ways in which a provider or a framework is offered skills: each as a tool, or through scripts."""

from typing import TYPE_CHECKING, Literal

from skillgen_runtime.client.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from skillgen_runtime.client.tools.code_mode import CodeMode

ToolMode = Literal["list", "code"]


def tools_in_mode(toolbox: Toolbox, mode: ToolMode, *, pauses: bool = False) -> "Toolbox | CodeMode":
    if mode == "list":
        return toolbox
    if mode != "code":
        raise ValueError('The mode must be "list" or "code".')
    from skillgen_runtime.client.tools.code_mode import CodeMode  # it needs the sandbox

    return CodeMode(toolbox, pauses=pauses)
