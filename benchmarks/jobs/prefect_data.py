"""What Prefect holds at the start, and reading back all that a job could change."""

from random import Random
from typing import Any

from .processes import Api
from .scoring import State, members

FLOWS = {
    "sync-orders": "sales",
    "send-newsletter": "marketing",
    "score-leads": "marketing",
    "build-invoices": "finance",
    "train-ranker": "research",
    "rotate-logs": "ops",
}
POOLS = ["general", "heavy", "spare"]
OUTCOMES = ["COMPLETED"] * 6 + ["FAILED", "FAILED", "CRASHED"]
VARIABLES = {
    "support_email": "help@example.invalid",
    "retry_policy": {"attempts": 7, "delay_seconds": 45},
    "tmp_export_path": "exports/today",
    "tmp_cursor": 4812,
    "tmp_debug": True,
    "keep_tmp_days": 3,
    "tmpl_invoice": "classic",
}


def seed(api: Api) -> None:
    random = Random("prefect")
    for pool in POOLS:
        api("POST", "/work_pools/", {"name": pool, "type": "process"})
    deployments = []
    for hour, (flow, team) in enumerate(FLOWS.items()):
        flow_id = api("POST", "/flows/", {"name": flow})["id"]
        for name in ("production", "staging"):
            deployment = {
                "name": name,
                "flow_id": flow_id,
                "tags": [team, name],
                "parameters": {"region": "us", "batch_size": 100},
                "work_pool_name": "heavy" if name == "production" and hour % 2 else "general",
                "schedules": [{"schedule": {"cron": f"0 {hour} * * *", "timezone": "Europe/Berlin"}}],
            }
            deployments.append(api("POST", "/deployments/", deployment))

    def add_run(name: str, deployment: State, state: str, tags: list[str]) -> str:
        run = {"name": name, "flow_id": deployment["flow_id"], "deployment_id": deployment["id"], "tags": tags}
        return str(api("POST", "/flow_runs/", run | {"state": {"type": state}})["id"])

    for number in range(420):
        tags = random.choice([[], ["backfill"], ["manual"]])
        add_run(f"run-{number:03}", random.choice(deployments), random.choice(OUTCOMES), tags)
    for number, deployment in enumerate(deployments * 3):
        add_run(f"planned-{number:02}", deployment, "SCHEDULED", [])
    for name, order in {"amber-heron": 58213, "amber-hawk": 77120}.items():
        run_id = add_run(name, deployments[0], "FAILED", [])
        for second in range(40):
            level, text = (40, f"Order {order} has no address") if second == 31 else (20, f"Read order {9000 + second}")
            log = {"name": "flow", "level": level, "message": text, "timestamp": f"2026-03-02T10:00:{second:02}Z"}
            api("POST", "/logs/", [log | {"flow_run_id": run_id}])
    for name, value in VARIABLES.items():
        api("POST", "/variables/", {"name": name, "value": value})
    for name, limit in {"warehouse": 4, "mail-server": 2}.items():
        api("POST", "/v2/concurrency_limits/", {"name": name, "limit": limit})


def rows(api: Api, path: str, **body: str) -> list[Any]:
    found: list[Any] = []
    while more := api("POST", f"{path}/filter", {"offset": len(found), "limit": 200, **body}):
        found += more
    return found


def read(api: Api) -> State:
    flows = {flow["id"]: flow["name"] for flow in rows(api, "/flows")}
    deployments = rows(api, "/deployments")
    names = {entry["id"]: f"{flows.get(entry['flow_id'])}/{entry['name']}" for entry in deployments}
    errors = {log["flow_run_id"]: log["message"] for log in rows(api, "/logs") if log["level"] >= 40}
    runs: State = {}
    for run in rows(api, "/flow_runs", sort="ID_DESC"):
        # A run that was started twice must show as two.
        name = f"{run['name']} {run['id']}" if run["name"] in runs else run["name"]
        runs[name] = {
            "flow": flows.get(run["flow_id"]),
            "deployment": names.get(run["deployment_id"]),
            "state": run["state_type"],
            "tags": members(run["tags"]),
            "parameters": run["parameters"],
            "error": errors.get(run["id"], ""),
        }
    return {
        "flows": members(flows.values()),
        "deployments": {names[entry["id"]]: read_deployment(entry) for entry in deployments},
        "runs": runs,
        "pools": {pool["name"]: read_pool(api, pool) for pool in rows(api, "/work_pools")},
        "variables": {variable["name"]: variable["value"] for variable in rows(api, "/variables")},
        "limits": {limit["name"]: limit["limit"] for limit in rows(api, "/v2/concurrency_limits")},
    }


def read_deployment(deployment: State) -> State:
    return {
        "paused": deployment["paused"],
        "tags": members(deployment["tags"]),
        "parameters": deployment["parameters"],
        "pool": deployment["work_pool_name"],
        "queue": deployment["work_queue_name"],
        "schedules": [
            [entry["schedule"].get("cron"), entry["schedule"]["timezone"], entry["active"]]
            for entry in deployment["schedules"]
        ],
    }


def read_pool(api: Api, pool: State) -> State:
    queues = {
        queue["name"]: {"paused": queue["is_paused"], "limit": queue["concurrency_limit"]}
        for queue in rows(api, f"/work_pools/{pool['name']}/queues")
    }
    return {"paused": pool["is_paused"], "limit": pool["concurrency_limit"], "queues": queues}


def runs(held: State, /, **fields: object) -> list[State]:
    """The runs that have these values."""
    return [run for run in held["runs"].values() if fields.items() <= run.items()]
