"""Clients for Bedrock and Vertex AI, which sign in with their cloud's own credentials."""

import os
from importlib import import_module
from typing import Any


def bedrock_client(boto3: Any, key: str, timeout: float) -> Any:
    """Uses the Bedrock API key if there is one, and else the credentials that boto3 finds."""
    session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
    if not key and session.get_credentials() is None:
        raise LookupError("No credentials were found.")
    config = import_module("botocore.config").Config(
        read_timeout=timeout,
        retries={"total_max_attempts": 1},
        signature_version=import_module("botocore").UNSIGNED if key else "v4",
    )
    client = session.client("bedrock-runtime", config=config)
    if key:
        client.meta.events.register("before-send", lambda request, **_: _add_key(request, key))
    return client


def _add_key(request: Any, key: str) -> None:
    request.headers["Authorization"] = f"Bearer {key}"


def vertex_account() -> tuple[Any, str, str]:
    """Google's application default credentials, the project and the location."""
    scopes = ["https://www.googleapis.com/auth/cloud-platform"]
    credentials, own_project = import_module("google.auth").default(scopes=scopes)
    project = os.environ.get("GOOGLE_CLOUD_PROJECT") or own_project
    if not project:
        raise LookupError("No project is set.")
    return credentials, project, os.environ.get("GOOGLE_CLOUD_LOCATION") or "global"
