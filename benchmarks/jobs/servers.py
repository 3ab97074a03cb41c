"""Gitea and Prefect on loopback, each keeping all its data in one folder."""

import os
import pwd
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .processes import Api, Command, free_port, run, serving, tool


@contextmanager
def running_gitea(home: Path) -> Iterator[Api]:
    # Gitea refuses to run as root, and `nobody` may be shut out of the checkout, so it runs from a copy.
    as_root = os.geteuid() == 0
    account = pwd.getpwnam("nobody") if as_root else pwd.getpwuid(os.geteuid())
    port, binary, token = free_port(), home / "gitea", home / "token"
    shutil.copy(tool("gitea/bin/gitea"), binary)
    (home / "app.ini").write_text(Path(__file__).with_name("gitea.ini").read_text().format(port=port))
    environment = {"HOME": home, "GITEA_WORK_DIR": home, "USER": account.pw_name, "PATH": os.defpath, "TZ": "UTC"}
    options: dict[str, Any] = {"cwd": home, "env": environment}
    if as_root:
        for path in (home, *home.rglob("*")):
            os.chown(path, account.pw_uid, account.pw_gid)
        options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}

    gitea: Command = [binary, "--config", home / "app.ini"]
    if not token.exists():
        run([*gitea, "migrate"], **options)
        details = ["--password", secrets.token_hex(12), "--email", "maya@example.invalid"]
        details += ["--admin", "--must-change-password=false"]
        run([*gitea, "admin", "user", "create", "--username", "maya", *details], **options)
        details = ["--token-name", "jobs", "--scopes", "all", "--raw"]
        printed = run([*gitea, "admin", "user", "generate-access-token", "--username", "maya", *details], **options)
        token.write_text(printed.split()[-1])

    url = f"http://127.0.0.1:{port}"
    with serving([*gitea, "web"], port, home / "server.log", **options):
        yield Api(f"{url}/api/v1", f"{url}/swagger.v1.json", f"token {token.read_text()}")
    binary.unlink()


@contextmanager
def running_prefect(home: Path) -> Iterator[Api]:
    port = free_port()
    environment = {
        "HOME": home,
        "PATH": os.defpath,
        "PREFECT_HOME": home,
        "PREFECT_API_URL": f"http://127.0.0.1:{port}/api",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_UI_ENABLED": "false",
        "DO_NOT_TRACK": "1",
    }
    command: Command = [tool("prefect/bin/python"), "-m", "prefect", "server", "start", "--no-services"]
    command = [*command, "--host", "127.0.0.1", "--port", str(port)]
    with serving(command, port, home / "server.log", cwd=home, env=environment):
        yield Api(f"http://127.0.0.1:{port}/api", f"http://127.0.0.1:{port}/api/openapi.json")
