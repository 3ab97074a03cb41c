"""In each real framework, a scripted model looks an order up and then cancels it, which a person must approve."""

import asyncio
import json

import pytest

from skillgen_runtime import load
from support import STRING, document, generate, obj, operation

ORDER = {"order_id": "ORD-1001"}
CALLS = [("query_order", ORDER, "c1"), ("cancel_order", ORDER, "c2")]


def pydantic_ai(skills, approve):
    from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from skillgen_runtime.adapters.pydantic_ai import toolset

    parts = iter([*(ToolCallPart(*call) for call in CALLS), TextPart("Done.")])
    model = FunctionModel(lambda *_: ModelResponse([next(parts)]))
    agent = Agent(model, toolsets=[toolset(skills)], output_type=[str, DeferredToolRequests])
    paused = asyncio.run(agent.run("Cancel it."))
    [waiting] = paused.output.approvals
    decided = DeferredToolResults(approvals={waiting.tool_call_id: approve(waiting.tool_name, waiting.args)})
    done = asyncio.run(agent.run(message_history=paused.all_messages(), deferred_tool_results=decided))
    return [
        part.content for message in done.all_messages() for part in message.parts if part.part_kind == "tool-return"
    ]


def langchain(skills, approve, asynchronous=False):
    from langchain.agents import create_agent
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    from skillgen_runtime.adapters.langchain import tools

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, *_, **__):
            return self

    def invoke(given):
        config = {"configurable": {"thread_id": "1"}}
        return asyncio.run(agent.ainvoke(given, config)) if asynchronous else agent.invoke(given, config)

    turns = [AIMessage("", tool_calls=[dict(zip(("name", "args", "id"), call, strict=True))]) for call in CALLS]
    agent = create_agent(Scripted(messages=iter([*turns, "Done."])), tools(skills), checkpointer=InMemorySaver())
    [waiting] = invoke({"messages": ["Cancel it."]})["__interrupt__"][0].value["action_requests"]
    decision = {"type": "approve" if approve(waiting["name"], waiting["args"]) else "reject", "message": "Too late."}
    return [one.content for one in invoke(Command(resume={"decisions": [decision]}))["messages"] if one.type == "tool"]


def langchain_async(skills, approve):
    return langchain(skills, approve, asynchronous=True)


def openai_agents(skills, approve, namespace=None):
    from agents import Agent, RunConfig, Runner, tool_namespace
    from agents.testing import ScriptedModel, assistant_message, function_call

    from skillgen_runtime.adapters.openai_agents import tools

    turns = [[function_call(name, given, call_id=number, namespace=namespace)] for name, given, number in CALLS]
    offered = tool_namespace(name=namespace, description="Orders.", tools=tools(skills)) if namespace else tools(skills)
    agent = Agent("shop", model=ScriptedModel([*turns, [assistant_message("Done.")]]), tools=offered)
    paused = asyncio.run(Runner.run(agent, "Cancel it.", run_config=RunConfig(tracing_disabled=True)))
    [waiting], state = paused.interruptions, paused.to_state()
    (state.approve if approve(waiting.name, json.loads(waiting.arguments)) else state.reject)(waiting)
    done = asyncio.run(Runner.run(agent, state, run_config=RunConfig(tracing_disabled=True)))
    return [item.output for item in done.new_items if item.type == "tool_call_output_item"]


def openai_agents_in_a_namespace(skills, approve):
    return openai_agents(skills, approve, "shop")


@pytest.mark.parametrize("agrees", [True, False])
@pytest.mark.parametrize(
    "framework", [pydantic_ai, langchain, langchain_async, openai_agents, openai_agents_in_a_namespace]
)
def test_a_tool_loop_with_an_approval(shop, server, framework, agrees):
    def approve(*call):
        assert (call, len(server.seen)) == (("cancel_order", ORDER), 1)
        return agrees

    with load(shop, base_url=server.url) as skills:
        looked_up, cancelled = framework(skills, approve)
    assert json.loads(looked_up)["status"] == "success"
    assert ('"success"' in cancelled, len(server.seen)) == (agrees, 1 + agrees)


def test_a_langchain_rejection_tells_the_model_why(shop, server):
    _, rejected = langchain(load(shop, base_url=server.url), lambda *_: False)
    assert json.loads(rejected)["hint"].endswith("They said: Too late.")


def test_a_langchain_tool_takes_any_argument_name_and_outside_a_graph_is_not_confirmed(tmp_path, server):
    from skillgen_runtime.adapters.langchain import tools

    arguments = dict.fromkeys(("self", "config", "callbacks", "run_manager", "name"), "a")
    methods = {
        "post": operation("addJob", body=obj(**dict.fromkeys(arguments, STRING))),
        "delete": operation("clearJobs"),
    }
    found = {
        one.name: one for one in tools(load(generate(document({"/jobs": methods}), tmp_path), base_url=server.url))
    }
    assert "CONFIRMATION_REQUIRED" in found["clear_jobs"].invoke({})
    assert '"success"' in found["add_job"].invoke(arguments) and json.loads(server.only.body) == arguments


@pytest.mark.parametrize("own_graph", [False, True])
def test_in_langgraph_a_yes_serves_its_own_call_and_nothing_runs_twice(shop, server, own_graph):
    from langchain.agents import create_agent
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode
    from langgraph.types import Command

    from skillgen_runtime.adapters.langchain import tools

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, *_, **__):
            return self

    made = [
        {"name": "ship_order", "args": ORDER | {"carrier": "postal"}, "id": "a"},
        {"name": "cancel_order", "args": {"order_id": "ORD-1002"}, "id": "b"},
        {"name": "cancel_order", "args": {"order_id": "ORD-1003"}, "id": "c"},
    ]
    offered, config = tools(load(shop, base_url=server.url)), {"configurable": {"thread_id": "1"}}
    if own_graph:
        graph = StateGraph(MessagesState).add_node(ToolNode(offered)).add_edge(START, "tools").compile(InMemorySaver())
        together = graph.invoke({"messages": [AIMessage("", tool_calls=made)]}, config)
        assert "__interrupt__" not in together and "only tool call" in together["messages"][-1].content
        paused = graph.invoke({"messages": [AIMessage("", tool_calls=made[2:])]}, config)
    else:
        model = Scripted(messages=iter([AIMessage("", tool_calls=made), "Done."]))
        graph = create_agent(model, offered, checkpointer=InMemorySaver())
        paused = graph.invoke({"messages": ["Do it."]}, config)
    answers = {
        one.id: {"decisions": [{"type": "approve" if "ORD-1003" in str(one.value["action_requests"]) else "reject"}]}
        for one in paused["__interrupt__"]
    }
    graph.invoke(Command(resume=answers), config)
    assert [seen.path for seen in server.seen] == ["/orders/ORD-1001/shipment", "/orders/ORD-1003/cancel"]


def test_a_langgraph_node_without_messages_still_interrupts(shop, server):
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, StateGraph

    from skillgen_runtime.adapters.langchain import tools

    [cancel] = (one for one in tools(load(shop, base_url=server.url)) if one.name == "cancel_order")
    graph = StateGraph(dict).add_node("cancel", lambda _: {"said": cancel.invoke(ORDER)}).add_edge(START, "cancel")
    assert graph.compile(InMemorySaver()).invoke({}, {"configurable": {"thread_id": "1"}})["__interrupt__"]
    assert not server.seen


def test_pydantic_ai_keeps_every_digit_through_an_approval_and_refuses_a_key_given_twice(tmp_path, server):
    from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from skillgen_runtime.adapters.pydantic_ai import toolset

    paths = {"/payments": {"post": operation("createPayment", body=obj(amount={"type": "number"}))}}
    skills = load(generate(document(paths), tmp_path), base_url=server.url)
    texts = ('{"amount": 1, "amount": 2}', '{"amount": 99999999999999.99}')
    parts = iter([*(ToolCallPart("create_payment", text) for text in texts), TextPart("Done.")])
    model = FunctionModel(lambda *_: ModelResponse([next(parts)]))
    agent = Agent(model, toolsets=[toolset(skills)], output_type=[str, DeferredToolRequests])
    paused = asyncio.run(agent.run("Pay."))
    assert "given twice" in str(paused.all_messages())
    decided = DeferredToolResults(approvals={paused.output.approvals[0].tool_call_id: True})
    asyncio.run(agent.run(message_history=paused.all_messages(), deferred_tool_results=decided))
    assert server.only.body == b'{"amount":99999999999999.99}'
