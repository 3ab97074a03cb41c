"""A real Gitea on loopback, with one user."""

import os
import pwd
import secrets
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from serving import free_port, run, serving, tool

USER = "tester"
# Everything that would reach beyond loopback is off.
SETTINGS = """\
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[oauth2]
JWT_SIGNING_ALGORITHM = HS256
[repository]
DISABLE_MIGRATIONS = true
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[openid]
ENABLE_OPENID_SIGNIN = false
""" + "".join(f"[{part}]\nENABLED = false\n" for part in ("actions", "cron", "cron.update_checker", "mailer", "mirror"))


@contextmanager
def running_gitea():
    # Gitea refuses to run as root, and `nobody` may be shut out of the checkout, pytest's folders and TMPDIR.
    # So it runs from a copy of its binary in /tmp, with the system's git.
    as_root = os.geteuid() == 0
    account = pwd.getpwnam("nobody") if as_root else pwd.getpwuid(os.geteuid())
    with tempfile.TemporaryDirectory(prefix="skillgen-gitea-", dir="/tmp") as folder:
        home, port, password = Path(folder), free_port(), secrets.token_hex(12)
        binary = shutil.copy(tool("gitea/bin/gitea"), home)
        (home / "app.ini").write_text(SETTINGS.format(port=port))
        environment = {"HOME": folder, "GITEA_WORK_DIR": folder, "USER": account.pw_name, "PATH": os.environ["PATH"]}
        options = {"cwd": home, "env": environment}
        if as_root:
            for path in (home, *home.iterdir()):
                os.chown(path, account.pw_uid, account.pw_gid)
            options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}

        command = [binary, "--config", home / "app.ini"]
        run(*command, "migrate", **options)
        details = ["--password", password, "--email", f"{USER}@example.invalid", "--must-change-password=false"]
        run(*command, "admin", "user", "create", "--username", USER, *details, **options)
        details = ["--token-name", "tests", "--scopes", "all", "--raw"]
        token = run(*command, "admin", "user", "generate-access-token", "--username", USER, *details, **options)

        url = f"http://127.0.0.1:{port}"
        with serving([*command, "web"], ready_url=f"{url}/api/healthz", log=home / "server.log", **options):
            yield SimpleNamespace(url=url, api=f"{url}/api/v1", password=password, token=token.split()[-1])
