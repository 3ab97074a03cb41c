"""Starting `skillgen serve`, and talking to it with the official Python client."""

import asyncio
import os
import subprocess
from contextlib import contextmanager

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from support import SKILLGEN


def command(*arguments):
    return [*SKILLGEN, "serve", *map(str, arguments)]


def on_stdio(*arguments, **environment):
    program, *rest = command(*arguments)
    return StdioServerParameters(command=program, args=rest, env=os.environ | environment)


@contextmanager
def http_process(*start, **environment):
    """The process that this command starts, and its URL."""
    options = {"env": os.environ | environment, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*map(str, start), "--port", "0"], **options) as process:
        try:
            line = process.stderr.readline()
            assert line.startswith("Serving MCP at http://127.0.0.1:"), line + process.stderr.read()
            yield process, line.split()[-1]
        finally:
            process.kill()


@contextmanager
def on_http(*arguments, **environment):
    with http_process(*command(*arguments), **environment) as (_, url):
        yield url


def with_token(url, token):
    return streamable_http_client(url, http_client=httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}))


class Person:
    """Gives these answers in turn, and keeps the questions. A mapping is the content of an accepted form."""

    def __init__(self, *actions):
        self.actions, self.questions, self.forms = list(actions), [], []

    async def __call__(self, _, params):
        self.questions.append(params.message)
        self.forms.append(params.requested_schema)
        action = self.actions.pop(0)
        if action == "fail":
            return types.ErrorData(code=types.INTERNAL_ERROR, message="No window to ask in")
        if action in ("decline", "cancel"):
            return types.ElicitResult(action=action)
        return types.ElicitResult(action="accept", content={"confirm": True} if action == "accept" else action)


def talk(target, script, person=None, mode="auto"):
    async def run():
        async with Client(target, mode=mode, elicitation_callback=person) as client:
            return await script(client)

    return asyncio.run(run())


def calls(target, *made, **options):
    async def script(client):
        return [await client.call_tool(*one) for one in made]

    return talk(target, script, **options)


def ticket_for(target, *call):
    """The first round of a destructive call, as a function that sends the person's yes to some server."""
    asked = talk(target, lambda client: client.session.call_tool(*call, allow_input_required=True), Person())
    yes = dict.fromkeys(asked.input_requests, types.ElicitResult(action="accept", content={"confirm": True}))

    def accept(target, *call, ticket=asked.request_state):
        def send(client):
            return client.session.call_tool(*call, input_responses=yes, request_state=ticket)

        return talk(target, send, Person()).structured_content

    return accept
