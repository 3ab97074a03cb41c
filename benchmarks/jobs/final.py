"""The jobs to measure on. Do not tune the product on these."""

import tomllib

from .gitea_data import issues
from .prefect_data import runs
from .scoring import Change, Job, Question, State, change, commonest, members


@change('Close the open storefront issues that are labelled as duplicates, and comment "Already tracked." on each.')
def close_duplicates(state: State) -> None:
    for issue in issues(state, "storefront", state="open"):
        if "duplicate" in issue["labels"]:
            issue["state"] = "closed"
            issue["comments"]["maya: Already tracked."] = 1


@change("ravi is leaving billing. Hand his open issues there to sofia. Anyone else assigned to them stays on.")
def hand_over(state: State) -> None:
    for issue in issues(state, "billing", state="open"):
        if issue["assignees"].pop("ravi", False):
            issue["assignees"]["sofia"] = True


@change('In mobile, make a milestone "Spring cleanup", due on 30 April 2027, and move all open bugs into it.')
def plan_cleanup(state: State) -> None:
    state["repos"]["mobile"]["milestones"]["Spring cleanup"] = {"state": "open", "due": "2027-04-30"}
    for issue in issues(state, "mobile", state="open"):
        if "bug" in issue["labels"]:
            issue["milestone"] = "Spring cleanup"


@change("Support answers until 18:30 from today. Correct the closing time in the handbook's support page, on main.")
def correct_hours(state: State) -> None:
    files = state["repos"]["handbook"]["branches"]["main"]
    files["docs/support.md"] = files["docs/support.md"].replace("17:00", "18:30")


@change(
    'Propose a new file for website: news/opening.md, saying just "Our café opens in May." Put it on a new branch, '
    'news/opening, and open a pull request into main titled "Announce the opening".'
)
def propose_file(state: State) -> None:
    website = state["repos"]["website"]
    website["branches"]["news/opening"] = website["branches"]["main"] | {"news/opening.md": "Our café opens in May."}
    pull = {"state": "open", "merged": False, "base": "main", "files": members(["news/opening.md"])}
    website["pulls"]["Announce the opening"] = pull


@change('Delete the branches of mobile whose names start with "tmp/".')
def delete_branches(state: State) -> None:
    mobile = state["repos"]["mobile"]
    mobile["branches"] = {name: files for name, files in mobile["branches"].items() if not name.startswith("tmp/")}


@change('Publish v3.2.0 of billing from main, with the title "Winter release" and the notes "Faster invoices."')
def publish(state: State) -> None:
    billing = state["repos"]["billing"]
    billing["tags"]["v3.2.0"] = True
    release = {"name": "Winter release", "body": "Faster invoices.", "draft": False, "prerelease": False}
    billing["releases"]["v3.2.0"] = release


@change("Squash and merge the status-page pull request about the uptime chart, and get rid of its branch.")
def merge(state: State) -> None:
    repo = state["repos"]["status-page"]
    repo["pulls"]["Add an uptime chart"].update(state="closed", merged=True)
    repo["branches"]["main"] = repo["branches"].pop("feature/uptime")


@change("promo-bot has been spamming storefront's issues. Remove all its comments there.")
def remove_spam(state: State) -> None:
    for issue in issues(state, "storefront"):
        issue["comments"] = {text: n for text, n in issue["comments"].items() if not text.startswith("promo-bot:")}


@change('Describe the sdk repository as "Harbor for Python", add python to its topics, and switch its wiki off.')
def describe(state: State) -> None:
    state["repos"]["sdk"].update(description="Harbor for Python", has_wiki=False)
    state["repos"]["sdk"]["topics"]["python"] = True


@change("Set up a team called auditors, with tomas and ines in it, that can see billing and no other repository.")
def add_team(state: State) -> None:
    state["teams"]["auditors"] = {"members": members(["tomas", "ines"]), "repos": members(["billing"])}


def busiest(state: State) -> str:
    bugs = [issue for issue in issues(state, "platform", state="open") if "bug" in issue["labels"]]
    return commonest(person for issue in bugs for person in issue["assignees"])


def upload_timeout(state: State) -> object:
    settings = tomllib.loads(state["repos"]["platform"]["branches"]["main"]["config/service.toml"])
    return settings["uploads"]["timeout_seconds"]


def newest_stable(state: State) -> object:
    releases = state["repos"]["platform"]["releases"]
    return max(tag for tag, release in releases.items() if not release["draft"] and not release["prerelease"])


def most_discussed(state: State) -> str:
    known = state["repos"]["platform"]["issues"]
    return commonest(number for number, issue in known.items() for _ in issue["comments"])


GITEA: list[Job] = [
    Question("Who has the most open bugs assigned to them in platform?", busiest),
    close_duplicates,
    Question(
        "According to platform's service configuration file, after how many seconds do uploads time out?",
        upload_timeout,
    ),
    hand_over,
    plan_cleanup,
    Question(
        "How many of the platform issues that lena opened have been closed?",
        lambda state: len(issues(state, "platform", state="closed", author="lena")),
    ),
    correct_hours,
    Question("What is the tag of platform's newest stable, published release?", newest_stable),
    propose_file,
    delete_branches,
    Question("Which platform issue, open or closed, has the most comments? Give its number.", most_discussed),
    Change("Delete the repository called prototype for good.", lambda state: state["repos"].pop("prototype")),
    publish,
    Question(
        "Who is on both the developers team and the support team?",
        lambda state: list(state["teams"]["developers"]["members"].keys() & state["teams"]["support"]["members"]),
    ),
    add_team,
    merge,
    Question(
        "Which files does the platform pull request about the cache touch? Give their paths.",
        lambda state: list(state["repos"]["platform"]["pulls"]["Speed up the cache"]["files"]),
    ),
    remove_spam,
    Question(
        "How many open issues in platform, not counting pull requests, have nobody assigned and no milestone?",
        lambda state: len(issues(state, "platform", state="open", assignees={}, milestone="")),
    ),
    describe,
]


@change("Pause every deployment that is tagged marketing. Leave their schedules as they are.")
def pause(state: State) -> None:
    for deployment in state["deployments"].values():
        if "marketing" in deployment["tags"]:
            deployment["paused"] = True


@change('Start a run of the staging deployment of sync-orders for the region "eu", and call the run eu-catch-up.')
def start_run(state: State) -> None:
    deployment = state["deployments"]["sync-orders/staging"]
    state["runs"]["eu-catch-up"] = {
        "flow": "sync-orders",
        "deployment": "sync-orders/staging",
        "state": "SCHEDULED",
        "tags": deployment["tags"],
        "parameters": deployment["parameters"] | {"region": "eu"},
        "error": "",
    }


@change("Cancel all the runs of train-ranker that are still scheduled. Do not delete them.")
def cancel(state: State) -> None:
    for run in runs(state, flow="train-ranker", state="SCHEDULED"):
        run["state"] = "CANCELLED"


@change('Delete the variables whose names start with "tmp_".')
def delete_variables(state: State) -> None:
    state["variables"] = {name: value for name, value in state["variables"].items() if not name.startswith("tmp_")}


@change(
    "Give the spare work pool a queue called overnight that takes at most 3 runs at a time, and move the staging "
    "deployment of rotate-logs onto it."
)
def add_queue(state: State) -> None:
    state["pools"]["spare"]["queues"]["overnight"] = {"paused": False, "limit": 3}
    state["deployments"]["rotate-logs/staging"].update(pool="spare", queue="overnight")


@change("The production deployment of build-invoices should run daily at 06:45 instead, in the same time zone.")
def reschedule(state: State) -> None:
    state["deployments"]["build-invoices/production"]["schedules"][0][0] = "45 6 * * *"


PREFECT: list[Job] = [
    Question(
        "Which flow has the most failed runs? Crashes do not count.",
        lambda state: commonest(run["flow"] for run in runs(state, state="FAILED")),
    ),
    pause,
    Question(
        "How many runs tagged backfill has the production deployment of score-leads completed?",
        lambda state: sum(
            "backfill" in run["tags"] for run in runs(state, deployment="score-leads/production", state="COMPLETED")
        ),
    ),
    start_run,
    cancel,
    Question(
        "The run amber-heron failed on one order. What is that order's number, according to its logs?",
        lambda state: state["runs"]["amber-heron"]["error"].split()[1],
    ),
    delete_variables,
    add_queue,
    Question(
        "Which flows have a deployment on the heavy work pool?",
        lambda state: [name.split("/")[0] for name, entry in state["deployments"].items() if entry["pool"] == "heavy"],
    ),
    reschedule,
]
