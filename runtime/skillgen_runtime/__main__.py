"""`python -m skillgen_runtime serve`, which is `skillgen serve` for a machine that has the runtime alone."""

import sys

from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.common.extras import needs
from skillgen_runtime.state.backend import StateError


def main() -> None:
    try:
        with needs("mcp"):
            import typer

            from skillgen_runtime.cli.serving import serve

            app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
            app.callback(help="Run generated skills, with no generator.")(lambda: None)
            app.command()(serve)
            app()
    except (LoadError, StateError, ModuleNotFoundError) as error:
        cause = "The state store cannot be used. " if isinstance(error, StateError) else ""
        print(f"error: {cause}{error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
