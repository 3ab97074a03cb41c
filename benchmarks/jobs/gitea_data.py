"""What Gitea holds at the start, and reading back all that a job could change."""

import base64
import itertools
import secrets
from random import Random
from typing import Any

from .processes import Api
from .scoring import State, members

DEVELOPERS = ["omar", "lena", "ravi", "sofia"]
TEAMS = {"developers": DEVELOPERS, "support": ["sofia", "tomas", "omar", "ines"]}
ISSUE_COUNTS = {"platform": 130, "storefront": 80, "billing": 70, "mobile": 30}
KINDS = ["bug", "bug", "bug", "feature", "feature", "docs", "question", "duplicate"]
AREAS = ["Checkout", "Search", "Login", "Export", "Dashboard", "Profile", "Invoices", "Notifications"]
FAULTS = ["is slow", "loses its filters", "shows the wrong total", "needs a clearer message", "fails on retry"]
FILES = {
    "platform": {
        "config/service.toml": "[database]\ntimeout_seconds = 12\n\n[uploads]\ntimeout_seconds = 340\nmax_mb = 25\n",
        "requirements.txt": "flask==3.0.2\nredis==5.0.7\nrequests==2.32.1\n",
    },
    "handbook": {
        "docs/support.md": "# Support\n\nWe answer from 9:00 to 17:00.\n\nAsk Inés first — she knows the rota.\n",
        "docs/tools.md": "# Tools\n\n- Editor\n- Password manager\n",
    },
    "status-page": {"footer.html": "<footer>Harbour</footer>\n"},
}
PULLS = [
    ("platform", "Speed up the cache", "cache", {"src/cache.py": "TTL = 60\n", "docs/cache.md": "# Cache\n"}),
    ("platform", "Speed up the login", "login", {"src/login.py": "ROUNDS = 10\n"}),
    ("status-page", "Add a contact page", "feature/contact", {"contact.html": "<p>Write to us.</p>\n"}),
    ("status-page", "Add an uptime chart", "feature/uptime", {"uptime.html": "<p>99.9%</p>\n"}),
]
RELEASES = [
    ("platform", "v1.0.0", {}),
    ("platform", "v1.1.3", {}),
    ("platform", "v2.0.0-rc1", {"prerelease": True}),
    ("platform", "v2.0.0", {"draft": True}),
    ("sdk", "v0.8.0", {}),
    ("sdk", "v0.9.0", {"draft": True}),
    ("sdk", "v0.9.1", {"draft": True}),
]


def seed(api: Api) -> None:
    for name in [*DEVELOPERS, "tomas", "ines", "promo-bot"]:
        account = {"username": name, "email": f"{name}@example.invalid", "password": secrets.token_hex(12)}
        api("POST", "/admin/users", account | {"must_change_password": False})
    api("POST", "/orgs", {"username": "harbor"})
    for name in [*ISSUE_COUNTS, "handbook", "website", "status-page", "sdk", "prototype", "prototype-v2"]:
        private = name in ("billing", "handbook", "prototype-v2")
        api("POST", "/orgs/harbor/repos", {"name": name, "auto_init": True, "private": private})
    for name, people in TEAMS.items():
        permission = "write" if name == "developers" else "read"
        units = dict.fromkeys(["repo.code", "repo.issues", "repo.pulls"], permission)
        team = {"name": name, "permission": permission, "units_map": units, "includes_all_repositories": True}
        team_id = api("POST", "/orgs/harbor/teams", team)["id"]
        for person in people:
            api("PUT", f"/teams/{team_id}/members/{person}")
    for name, count in ISSUE_COUNTS.items():
        seed_issues(api, name, count)
    for name, files in FILES.items():
        commit(api, name, files)
    for name, title, branch, files in PULLS:
        commit(api, name, files, new_branch=branch)
        api("POST", f"/repos/harbor/{name}/pulls", {"title": title, "head": branch, "base": "main"})
    for name, tag, flags in RELEASES:
        release = {"tag_name": tag, "name": tag, "target_commitish": "main"}
        api("POST", f"/repos/harbor/{name}/releases", release | flags)
    for branch in ("tmp/icons", "tmp/old-build", "tmp/try-fonts", "tmpl-refresh", "release/4.1"):
        api("POST", "/repos/harbor/mobile/branches", {"new_branch_name": branch})
    api("PUT", "/repos/harbor/sdk/topics", {"topics": ["client", "api"]})
    for number in range(3, 80, 13):
        comment(api, "storefront", number, "promo-bot", "Cheap watches, today only!")
    comment(api, "storefront", 16, "lena", "Please ignore promo-bot.")
    for number, count in {7: 3, 23: 5, 41: 2, 88: 4, 120: 3}.items():
        for index in range(count):
            comment(api, "platform", number, DEVELOPERS[index % 4], f"Seen again on build {number + index}.")


def seed_issues(api: Api, name: str, count: int) -> None:
    repo, random = f"/repos/harbor/{name}", Random(name)
    labels = {}
    for label in sorted({*KINDS, "urgent"}):
        labels[label] = api("POST", f"{repo}/labels", {"name": label, "color": "#336699"})["id"]
    milestones = [api("POST", f"{repo}/milestones", {"title": title})["id"] for title in ("v1.0", "v1.1", "v2.0")]
    for _ in range(count):
        title = f"{random.choice(AREAS)} {random.choice(FAULTS)}"
        chosen = [random.choice(KINDS), "urgent"] if random.random() < 0.25 else [random.choice(KINDS)]
        issue = {
            "title": title,
            "body": f"Reported by a customer on build {random.randrange(100, 999)}. It happens on most days.",
            "labels": [labels[label] for label in chosen],
            "assignees": random.sample(DEVELOPERS, random.choice([0, 1, 1, 2])),
            "milestone": random.choice([0, 0, *milestones]),
        }
        number = api("POST", f"{repo}/issues", issue, sudo=random.choice(DEVELOPERS))["number"]
        if random.random() < 0.25:
            api("PATCH", f"{repo}/issues/{number}", {"state": "closed"})


def comment(api: Api, name: str, number: int, author: str, text: str) -> None:
    api("POST", f"/repos/harbor/{name}/issues/{number}/comments", {"body": text}, sudo=author)


def commit(api: Api, name: str, files: dict[str, str], **options: str) -> None:
    changes = [
        {"operation": "create", "path": path, "content": base64.b64encode(text.encode()).decode()}
        for path, text in files.items()
    ]
    api("POST", f"/repos/harbor/{name}/contents", {"files": changes, "message": "Add files", **options})


def rows(api: Api, path: str, **query: str) -> list[Any]:
    found: list[Any] = []
    for page in itertools.count(1):
        more = api("GET", path, page=page, limit=50, **query) or []
        found += more
        if len(more) < 50:
            break
    return found


def names(records: list[Any] | None, field: str = "name") -> State:
    return members(record[field] for record in records or [])


def read(api: Api) -> State:
    teams = {}
    for team in rows(api, "/orgs/harbor/teams"):
        teams[team["name"]] = {"members": names(rows(api, f"/teams/{team['id']}/members"), "login")}
        if not team["includes_all_repositories"]:
            teams[team["name"]]["repos"] = names(rows(api, f"/teams/{team['id']}/repos"))
    repos = api("GET", "/repos/search", limit=50)["data"]
    return {
        "users": names(rows(api, "/admin/users"), "login"),
        "organizations": names(rows(api, "/admin/orgs")),
        "teams": teams,
        "repos": {repo["full_name"].removeprefix("harbor/"): read_repo(api, repo) for repo in repos},
    }


def read_repo(api: Api, repo: State) -> State:
    path = f"/repos/{repo['full_name']}"
    settings = ("description", "private", "archived", "has_wiki", "has_issues", "has_pull_requests", "default_branch")
    state = {key: repo[key] for key in settings}
    state["topics"] = members(api("GET", f"{path}/topics")["topics"] or [])
    state["labels"] = {label["name"]: label["color"] for label in rows(api, f"{path}/labels")}
    state["tags"] = names(rows(api, f"{path}/tags"))
    state["issues"] = read_issues(api, path) if repo["has_issues"] else {}
    state["milestones"] = {
        milestone["title"]: {"state": milestone["state"], "due": (milestone["due_on"] or "")[:10]}
        for milestone in rows(api, f"{path}/milestones", state="all")
    }
    state["releases"] = {
        release["tag_name"]: {key: release[key] for key in ("name", "body", "draft", "prerelease")}
        for release in rows(api, f"{path}/releases")
    }
    state["collaborators"] = {
        login: api("GET", f"{path}/collaborators/{login}/permission")["permission"]
        for login in names(rows(api, f"{path}/collaborators"), "login")
    }
    if repo["empty"]:  # Gitea answers the rest with errors.
        return state
    state["pulls"] = {
        pull["title"]: {
            "state": pull["state"],
            "merged": pull["merged"],
            "base": pull["base"]["ref"],
            "files": names(rows(api, f"{path}/pulls/{pull['number']}/files"), "filename"),
        }
        for pull in (rows(api, f"{path}/pulls", state="all") if repo["has_pull_requests"] else [])
    }
    state["branches"] = {
        branch["name"]: read_files(api, path, branch["commit"]["id"]) for branch in rows(api, f"{path}/branches")
    }
    commits = rows(api, f"{path}/commits", stat="false", files="false", verification="false")
    state["merge_commits"] = sum(len(entry["parents"] or []) > 1 for entry in commits)
    return state


def read_issues(api: Api, path: str) -> State:
    issues = {}
    for issue in rows(api, f"{path}/issues", state="all", type="issues"):
        comments = api("GET", f"{path}/issues/{issue['number']}/comments") if issue["comments"] else []
        said = [f"{entry['user']['login']}: {entry['body'].strip()}" for entry in comments]
        issues[str(issue["number"])] = {
            **{key: issue[key] for key in ("title", "body", "state")},
            "author": issue["user"]["login"],
            "labels": names(issue["labels"]),
            "assignees": names(issue["assignees"], "login"),
            "milestone": issue["milestone"]["title"] if issue["milestone"] else "",
            "comments": {text: said.count(text) for text in said},
        }
    return issues


def read_files(api: Api, path: str, commit_id: str) -> State:
    """Each file's text. No job says whether a file ends in a newline, so that is left out."""
    files = {}
    for entry in api("GET", f"{path}/git/trees/{commit_id}", recursive="true")["tree"]:
        if entry["type"] == "blob":
            content = api("GET", f"{path}/git/blobs/{entry['sha']}")["content"] or ""
            files[entry["path"]] = base64.b64decode(content).decode(errors="replace").rstrip("\n")
    return files


def issues(held: State, repo: str, /, **fields: object) -> list[State]:
    """The issues of a repository that have these values."""
    return [issue for issue in held["repos"][repo]["issues"].values() if fields.items() <= issue.items()]
