"""Code mode in each real framework and with plain provider tools: a script ships one order and cancels two."""

import asyncio
import json
import re
import shlex

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import cli

CODE = (
    'ship_order(order_id="ORD-1001", carrier="postal")\nfor n in (2, 3):\n    cancel_order(order_id=f"ORD-100{n}")\n7'
)
SENT = ["/orders/ORD-1001/shipment", "/orders/ORD-1002/cancel", "/orders/ORD-1003/cancel"]


def next_call(replies):
    """As a model would: run the script, and pass on each call at which it pauses."""
    if not replies:
        return "run_write_script", {"code": CODE}, "c0"
    if "approve_script_call" in replies[-1] and '"pause"' in replies[-1]:
        return "approve_script_call", json.loads(replies[-1])["data"], f"c{len(replies)}"
    return None


def pydantic_ai(skills, approve):
    from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from skillgen_runtime.adapters.pydantic_ai import toolset

    def respond(messages, _):
        call = next_call([part.content for one in messages for part in one.parts if part.part_kind == "tool-return"])
        return ModelResponse([ToolCallPart(*call) if call else TextPart("Done.")])

    agent = Agent(
        FunctionModel(respond), toolsets=[toolset(skills, mode="code")], output_type=[str, DeferredToolRequests]
    )
    run = asyncio.run(agent.run("Do it."))
    while run.output != "Done.":
        decided = DeferredToolResults(approvals={one.tool_call_id: approve(one.args) for one in run.output.approvals})
        run = asyncio.run(agent.run(message_history=run.all_messages(), deferred_tool_results=decided))


def langchain(skills, approve):
    from langchain.agents import create_agent
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    from skillgen_runtime.adapters.langchain import tools

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, *_, **__):
            return self

        def _generate(self, messages, *_, **__):
            call = next_call([one.content for one in messages if one.type == "tool"])
            made = [dict(zip(("name", "args", "id"), call, strict=True))] if call else []
            return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=made))])

    agent = create_agent(Scripted(messages=iter([])), tools(skills, mode="code"), checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": "1"}}
    state = agent.invoke({"messages": ["Do it."]}, config)
    while "__interrupt__" in state:
        [waiting] = state["__interrupt__"][0].value["action_requests"]
        decision = {"type": "approve" if approve(waiting["args"]) else "reject"}
        state = agent.invoke(Command(resume={"decisions": [decision]}), config)


def openai_agents(skills, approve):
    from agents import Agent, RunConfig, Runner
    from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

    from skillgen_runtime.adapters.openai_agents import tools

    def respond(request):
        call = next_call([one["output"] for one in request.input if one.get("type") == "function_call_output"])
        return [function_call(*call[:2], call_id=call[2]) if call else assistant_message("Done.")]

    agent = Agent("shop", model=ScriptedModel([ModelStep.respond(respond)] * 4), tools=tools(skills, mode="code"))
    run = asyncio.run(Runner.run(agent, "Do it.", run_config=RunConfig(tracing_disabled=True)))
    while run.interruptions:
        [waiting], state = run.interruptions, run.to_state()
        (state.approve if approve(json.loads(waiting.arguments)) else state.reject)(waiting)
        run = asyncio.run(Runner.run(agent, state, run_config=RunConfig(tracing_disabled=True)))


def provider(skills, approve):
    call = {"type": "tool_use", "id": "c0", "name": "run_write_script", "input": {"code": CODE}}
    skills.answer(call, mode="code", confirm=lambda skill, given: approve({"skill": skill, "arguments": given}))


@pytest.mark.parametrize("second", [True, False])
@pytest.mark.parametrize("framework", [pydantic_ai, langchain, openai_agents, provider])
def test_each_destructive_call_is_approved_and_nothing_is_sent_twice(shop, server, framework, second):
    asked = []

    def approve(call):
        asked.append((call["skill"], call["arguments"]["order_id"], len(server.seen)))
        return len(asked) == 1 or second

    with load(shop, base_url=server.url) as skills:
        framework(skills, approve)
    assert asked == [("cancel_order", "ORD-1002", 1), ("cancel_order", "ORD-1003", 2)]
    assert [seen.path for seen in server.seen] == SENT[: 2 + second]


def test_an_approval_must_show_the_paused_call_and_serves_once(shop, server):
    from skillgen_runtime.adapters.offer import AgentTools

    def call(name, arguments):
        return json.loads(tools.call(name, arguments, confirmed=True).text)

    tools = AgentTools(load(shop, base_url=server.url), None, "code", None, None, None)
    paused = call("run_write_script", {"code": CODE})["data"]
    assert call("approve_script_call", paused | {"arguments": {"order_id": "ORD-1"}})["status"] == "failed"
    assert server.only and call("approve_script_call", paused | {"always": True})["data"] == 7
    assert call("approve_script_call", paused)["status"] == "failed" and len(server.seen) == 3


def test_another_process_resumes_a_script_from_a_state_that_shows_neither_code_nor_token(shop, server, tmp_path):
    from skillgen_runtime.adapters.offer import AgentTools

    def call(name, arguments):
        with load(shop, base_url=server.url, state=tmp_path / "state.sqlite") as skills:
            tools = AgentTools(skills, None, "code", None, None, None)
            return json.loads(tools.call(name, arguments, confirmed=True).text)

    paused = call("run_write_script", {"code": f"phrase = 'öffne dich, sesame-4711'\n{CODE}, phrase"})["data"]
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("state.sqlite*"))
    assert b"paused:" in stored and b"sesame-4711" not in stored and paused["pause"].encode() not in stored
    assert call("approve_script_call", paused | {"pause": "0" * 32})["error_code"] == "INVALID_ARGUMENTS"
    assert call("approve_script_call", paused | {"always": True})["data"] == [7, "öffne dich, sesame-4711"]
    assert [seen.path for seen in server.seen] == SENT


@pytest.mark.parametrize("strict", [False, True])
def test_provider_tools_search_and_run_scripts_only_in_code_mode(shop, server, strict):
    skills = load(shop, base_url=server.url)
    names = [tool["name"] for tool in skills.tools("openai-responses", mode="code", strict=strict)]
    assert names == ["search_skills", "describe_skill", "run_read_script", "run_write_script"]
    found = skills.answer({"name": "search_skills", "args": {"query": ["cancel an order"]}}, mode="code")
    assert found["function_response"]["response"]["output"].startswith("cancel_order(")
    arguments = json.dumps({"code": "1 + 1", "request_id": None})
    call = {"type": "function_call", "call_id": "c", "name": "run_write_script", "arguments": arguments}
    assert json.loads(skills.answer(call, mode="code", strict=strict)["output"])["data"] == 2
    assert json.loads(skills.answer(call)["output"])["error_code"] == "UNKNOWN_SKILL"


def test_the_script_command_in_an_agent_skill_runs(shop, server, tmp_path):
    cli("export", shop, "--format", "agent-skills", "--out", tmp_path, "--namespace", "refund")
    [page] = tmp_path.glob("*/SKILL.md")
    command, code = re.search(r"skillgen (run .*?) <<'PYTHON'\n(.*?)PYTHON", page.read_text(), re.DOTALL).groups()
    server.answer(Reply(200, [{"id": "a"}, {"id": "b"}]))
    code = code.replace('SKILL_NAME, argument="value"', "list_refunds")
    result = cli(*shlex.split(command), "--base-url", server.url, stdin=code)
    assert json.loads(result.stdout)["data"] == 2
