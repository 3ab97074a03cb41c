"""The jobs to learn from. Read where a model stumbles on these, and measure on the final ones."""

from .gitea_data import issues
from .prefect_data import runs
from .scoring import Change, Job, Question, State, change, commonest, members


@change('In storefront, mark every open issue that has "Checkout" in its title as urgent. Keep their other labels.')
def mark_urgent(state: State) -> None:
    for issue in issues(state, "storefront", state="open"):
        if "Checkout" in issue["title"]:
            issue["labels"]["urgent"] = True


@change(
    'Report a bug in mobile, titled "Camera freezes" with the text "Seen on tablets." Label it as a bug, give it to '
    'lena, put it in the v2.0 milestone, and then comment "Logs to follow."'
)
def report_bug(state: State) -> None:
    known = state["repos"]["mobile"]["issues"]
    known[str(len(known) + 1)] = {
        "title": "Camera freezes",
        "body": "Seen on tablets.",
        "state": "open",
        "author": "maya",
        "labels": members(["bug"]),
        "assignees": members(["lena"]),
        "milestone": "v2.0",
        "comments": {"maya: Logs to follow.": 1},
    }


@change('Add "Calendar" as the last item of the list in the handbook\'s docs/tools.md, straight on main.')
def extend_list(state: State) -> None:
    state["repos"]["handbook"]["branches"]["main"]["docs/tools.md"] += "\n- Calendar"


@change("We are done with billing's v1.0 milestone. Move its open issues to v1.1, then close it.")
def close_milestone(state: State) -> None:
    for issue in issues(state, "billing", state="open", milestone="v1.0"):
        issue["milestone"] = "v1.1"
    state["repos"]["billing"]["milestones"]["v1.0"]["state"] = "closed"


@change("Throw away the sdk's releases that are still drafts.")
def delete_drafts(state: State) -> None:
    sdk = state["repos"]["sdk"]
    sdk["releases"] = {tag: release for tag, release in sdk["releases"].items() if not release["draft"]}


GITEA: list[Job] = [
    Question(
        "Who wrote the most of platform's open issues? Leave pull requests out.",
        lambda state: commonest(issue["author"] for issue in issues(state, "platform", state="open")),
    ),
    mark_urgent,
    Question(
        "How many open issues in platform are labelled both feature and urgent?",
        lambda state: sum(
            {"feature", "urgent"} <= set(issue["labels"]) for issue in issues(state, "platform", state="open")
        ),
    ),
    report_bug,
    Question(
        "Which version of redis do platform's requirements pin?",
        lambda state: state["repos"]["platform"]["branches"]["main"]["requirements.txt"].split("redis==")[1].split()[0],
    ),
    extend_list,
    Question(
        "Which of our repositories are private? Give their names without the organization.",
        lambda state: [name for name, repo in state["repos"].items() if repo["private"]],
    ),
    close_milestone,
    delete_drafts,
    Change(
        "Let tomas push to website, as a collaborator on that repository alone.",
        lambda state: state["repos"]["website"]["collaborators"].update(tomas="write"),
    ),
]


@change('Tag every failed run of build-invoices "audit". Keep the tags that they have.')
def tag_failures(state: State) -> None:
    for run in runs(state, flow="build-invoices", state="FAILED"):
        run["tags"]["audit"] = True


@change("Delete the crashed runs of rotate-logs.")
def delete_crashes(state: State) -> None:
    crashed = runs(state, flow="rotate-logs", state="CRASHED")
    state["runs"] = {name: run for name, run in state["runs"].items() if run not in crashed}


PREFECT: list[Job] = [
    Question(
        "Which flow has the most completed runs?",
        lambda state: commonest(run["flow"] for run in runs(state, state="COMPLETED")),
    ),
    tag_failures,
    Question(
        "How many attempts does the retry policy in our variables allow?",
        lambda state: state["variables"]["retry_policy"]["attempts"],
    ),
    delete_crashes,
    Change(
        "Double the global concurrency limit for the warehouse.",
        lambda state: state["limits"].update(warehouse=2 * state["limits"]["warehouse"]),
    ),
]
