"""Scripted conversations, in English and Chinese."""

import asyncio
import json
from types import SimpleNamespace

import pytest

from fact_check import checked
from loopback import DROP, Reply
from scripted import pick, read_prompt, speaking
from skillgen_runtime import Conversation, LanguageModel, Step, load
from skillgen_runtime.agents.conversation.claims import Clause, amounts
from support import ROOT, STRING, cli, document, generate, obj, operation, parameter
from workflows import SHIP, made_of

SCRIPTS = {
    "en": SimpleNamespace(
        fixture="shop",
        key="order_id",
        one="ORD-1001",
        other="ORD-1002",
        read="query_order",
        write="cancel_order",
        about="I'm asking about {}.",
        ask="Could you tell me the order id?",
        vague="I need some help",
        propose="Do you mean",
        look="look up my order",
        clear="check whether a coupon code is valid",
        found="check_coupon",
        act="cancel the order",
        yes="yes please",
        no="no thanks",
    ),
    "zh": SimpleNamespace(
        fixture="library",
        key="book_id",
        one="B10001",
        other="B10002",
        read="get_book",
        write="borrow_book",
        about="我想问一下{}这本书",
        ask="可以告诉我图书编号吗？",
        vague="帮个忙",
        propose="您说的是",
        look="查看图书详情",
        clear="缴纳罚款",
        found="pay_fine",
        act="我要借书",
        yes="是的",
        no="算了",
    ),
}


@pytest.fixture(params=SCRIPTS)
def it(request, server, other_server):
    """A language's script. `it.talk(...)` begins a conversation, and `other_server` plays its model."""
    script = SCRIPTS[request.param]
    package = request.getfixturevalue(script.fixture)

    def talk(*said, model=False, **options):
        llm = LanguageModel("openai/m", url=other_server.url) if model else None
        conversation = Conversation(load(package, base_url=server.url, llm=llm), **options)
        for text in said:
            conversation.hear(text)
        return conversation

    return SimpleNamespace(**vars(script), talk=talk, package=package)


def test_memory_puts_what_is_needed_first_and_drops_the_oldest(it, server):
    server.answer(Reply(200, {"fine_id": "F1", "password": "hunter22"}), lambda _: Reply(200, {"note": "x\n" * 500}))
    ids = [it.one[:-1] + str(number) for number in range(6)]
    talk = it.talk(" ".join(ids), budget=600)
    for one in ids:
        talk.call(it.read, {it.key: one})
    talk.hear("?")
    lines = talk.memory().splitlines()
    assert len(talk.memory()) <= 600 and 1 < len(lines) < 6 and all(ids[5 - n] in line for n, line in enumerate(lines))
    talk.hear(it.about.format(ids[0]))
    assert talk.memory().startswith(f'{it.read}({it.key}="{ids[0]}") -> fine_id="F1"') and "hunter22" not in talk.save()


@pytest.mark.parametrize("source", ["words", "profile", "result"])
def test_a_missing_argument_is_filled_in_for_a_read_and_proposed_for_a_write(it, server, source):
    said, profile = (
        it.about.format(it.one.lower() if source == "words" else "?"),
        {it.key: it.one} if source == "profile" else {},
    )
    talk = it.talk(said, profile=profile)
    if source == "result":
        server.answer(Reply(200, {"items": [{it.key: it.one}]}))
        talk.call(*(("list_orders", {}) if it.fixture == "shop" else ("search_books", {"keyword": "天文"})))
    server.answer(Reply(200))
    read, write = talk.call(it.read), talk.call(it.write, confirmed=True)
    assert server.only.path.endswith(it.one) and it.one in read.meta.warnings[-1] and source in read.meta.warnings[-1]
    assert (write.error_code, it.one in write.hint, write.user_message.startswith(it.propose)) == (
        "MISSING_ARGUMENT",
        True,
        True,
    )


def test_with_two_values_or_none_it_asks_one_question(it, server):
    for said in (it.about.format(f"{it.one}, {it.other}"), it.look):
        result = it.talk(said).call(it.read)
        assert (result.error_code, result.user_message, server.seen) == ("MISSING_ARGUMENT", it.ask, [])
    assert it.talk(it.about.format(it.other), it.about.format(it.one)).call(it.read).status == "success"


def test_what_is_harmless_is_inferred_and_the_key_value_is_asked_for_first(tmp_path, server):
    needed = [
        parameter(name, schema=schema, required=True)
        for name, schema in (
            ("v", {"enum": ["2"]}),
            ("lang", STRING | {"default": "en"}),
            ("colour", STRING),
            ("shelfId", STRING),
        )
    ]
    talk = Conversation(
        load(generate(document({"/books": {"get": operation("listBooks", *needed)}}), tmp_path), base_url=server.url)
    )
    talk.hear("shelf 7a")
    assert talk.call("list_books").user_message == "Could you tell me the shelf id?"
    assert talk.call("list_books", {"shelfId": "7a", "colour": "red"}).status == "success"
    assert dict(server.only.query) == {"v": "2", "lang": "en", "colour": "red", "shelfId": "7a"}


def test_only_a_vague_request_is_clarified_and_not_for_ever(it):
    def reply(talk, text):
        talk.hear(text)
        return talk.route()

    talk = it.talk()
    assert reply(talk, it.vague).user_message.endswith(("?", "？")) and reply(talk, it.clear).match.name == it.found
    assert [reply(talk, it.vague).user_message.endswith(("?", "？")) for _ in range(4)] == [True, True, True, False]
    assert not reply(talk, "bake a zucchini loaf").user_message.endswith(("?", "？"))


def test_an_invented_id_is_caught_before_the_call(it, server):
    talk = it.talk(it.about.format(it.one))
    result = talk.call(it.read, {it.key: it.other})
    assert (result.error_code, result.user_message, server.seen) == ("INVENTED_ID", it.ask, [])
    assert talk.call(it.read, {it.key: it.other}).error_code == "INVENTED_ID"  # saying it once does not make it known
    server.answer(Reply(200, {"see also": f"/things/{it.other}"}))
    assert [talk.call(it.read, {it.key: one}).status for one in (it.one, it.other)] == ["success"] * 2


def test_the_same_failing_call_is_not_made_again_and_a_turn_is_capped(it, server):
    server.answer(Reply(404))
    talk = it.talk(it.about.format(it.one), max_calls=3)
    results = [asyncio.run(talk.acall(it.read, {it.key: it.one})) for _ in range(4)]
    assert [result.error_code for result in results[1:]] == ["REPEATED_FAILURE"] * 2 + ["STEP_LIMIT"] and server.only
    talk.hear("?")
    assert talk.call(it.read, {it.key: it.one}).meta.http_status == 404


def test_a_lost_write_is_not_repeated_in_a_later_turn_or_after_a_restore(it, server):
    server.answer(DROP, Reply(200))
    talk = it.talk(it.about.format(it.one))
    lost = talk.call(it.write, {it.key: it.one}, confirmed=True)
    talk = Conversation(talk._skills, saved=talk.save())
    talk.hear(it.yes)
    assert talk.call(it.write, {it.key: it.one}, confirmed=True).error_code == "OUTCOME_UNKNOWN" and server.only
    talk._skills.resolve(lost.meta.write_id, happened=False)
    assert talk.call(it.write, {it.key: it.one}, confirmed=True).status == "success"


@pytest.mark.parametrize(
    ("saved", "words"), [('{"format": 2}', "newer"), ("[", "damaged"), ('{"format": 1, "made": 7}', "damaged")]
)
def test_a_bad_saved_conversation_is_refused(saved, words):
    with pytest.raises(ValueError, match=words):
        Conversation(load(), saved=saved)


def test_the_fact_check_on_labelled_replies(shop, library):
    found = list(checked(ROOT / "benchmarks/replies/dev.yaml", shop, library))
    wrongly_judged = [reply for label, reply, problems in found if bool(problems) != (label == "wrong")]
    assert set(wrongly_judged) <= {"CPN-5002 is valid for $3 off."}  # no schema has "valid" for a coupon
    assert {one.kind for _, _, problems in found for one in problems} == {
        "verdict",
        "amount",
        "id",
        "status",
        "success",
    }


@pytest.fixture(scope="module")
def hosting(tmp_path_factory):
    return generate(ROOT / "benchmarks/replies/hosting-api.yaml", tmp_path_factory.mktemp("hosting"), name="hosting")


@pytest.mark.parametrize(("name", "caught"), [("heldout", 30), ("hosting", 19)])
def test_the_fact_check_keeps_its_figures(shop, library, hosting, name, caught):
    found = checked(ROOT / f"benchmarks/replies/{name}.yaml", shop, library, hosting)
    flagged = [label for label, _, problems in found if problems]
    assert "right" not in flagged and len(flagged) >= caught


def test_statuses_come_from_the_schemas_of_the_skill_that_was_called(opened, server, tmp_path):
    fields = {
        "listed": {"enum": ["frozen", "thawed"], "x-enum-descriptions": ["已冻结", "已解冻"]},
        "titled": {"oneOf": [{"const": "frozen", "title": "已冻结"}, {"const": "thawed", "title": "已解冻"}]},
        "described": {"enum": ["frozen", "thawed"], "description": "- `frozen`: 已冻结\n- `thawed`: 已解冻"},
    }
    paths = {f"/{name}": {"get": operation(f"get_{name}", reply=obj(state=one))} for name, one in fields.items()}
    skills = opened(generate(document(paths), tmp_path))
    server.answer(Reply(200, {"state": "frozen"}))
    for name in fields:
        talk = Conversation(skills)
        talk.call(f"get_{name}")
        replies = (
            "It is frozen.",
            "样品已冻结。",
            "It was delivered.",
            "It has thawed.",
            "样品已经解冻。",
            "尚未冻结。",
        )
        assert [bool(talk.check(reply)) for reply in replies] == [False] * 3 + [True] * 3, name


def test_an_accepted_write_is_not_done_and_an_id_in_a_header_is_known(opened, hosting, server):
    server.answer(Reply(202, headers={"Location": "/builds/BLD-9001"}), Reply(200, {"status": "queued"}))
    talk = Conversation(opened(hosting))
    talk.hear("Restart VM-1101")
    talk.call("restart_machine", {"machine_id": "VM-1101"}, confirmed=True)
    assert talk.check("It has been restarted.") and not talk.check("The request was accepted, as BLD-9001.")
    assert "accepted" in talk.memory() and "BLD-9001" in talk.memory()
    assert talk.call("get_build", {"build_id": "BLD-9001"}).status == "success"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("六元二角五分", ["6.25"]),
        ("3块5", ["3.5"]),
        ("一百零五元", ["105"]),
        ("十二元三天内缴清", ["12"]),
        ("一块去", []),
        ("十分抱歉", []),
    ],
)
def test_amounts_in_chinese_numerals(text, values):
    assert [str(one.value) for one in amounts(Clause(text, text))] == values


def test_a_whole_turn_asks_for_a_value_calls_and_answers(it, server, other_server):
    other_server.answer(speaking(pick(it.read, {}), pick(it.read, {it.key: it.one}), {"reply": f"{it.one}: OK"}))
    talk = it.talk(model=True)
    assert (talk.turn(it.look).reply, server.seen) == (it.ask, [])
    turn = talk.turn(it.one)
    assert (turn.reply, turn.skill, server.only.path.endswith(it.one)) == (f"{it.one}: OK", it.read, True)
    assert it.look in read_prompt(other_server.seen[1]).text


@pytest.mark.parametrize("agrees", [True, False])
def test_a_turn_proposes_a_value_for_a_write_and_waits_for_a_yes(it, server, other_server, agrees):
    other_server.answer(speaking(pick(it.write, {}), {"reply": "OK"}))
    talk = it.talk(it.about.format(it.one), model=True)
    assert talk.turn(it.act).reply.startswith(it.propose) and server.seen == []
    turn = talk.turn(it.yes if agrees else it.no, confirm=lambda *_: True)
    assert (turn.reply == "OK", len(server.seen)) == (agrees, int(agrees))


def test_a_reply_that_contradicts_the_results_is_asked_for_again_and_then_replaced(it, server, other_server):
    server.answer(Reply(409))
    other_server.answer(speaking(pick(it.write, {it.key: it.one}), {"reply": "Done. 办理成功。"}))
    turn = it.talk(model=True).turn(f"{it.act} {it.one}", confirm=lambda *_: True)
    assert turn.reply == turn.results[0].user_message and {one.kind for one in turn.contradictions} == {"success"}
    assert "ended in CONFLICT" in read_prompt(other_server.seen[-1]).text


def test_chat_asks_before_a_destructive_call(shop, server, other_server):
    cancel = pick("cancel_order", {"order_id": "ORD-1002"})
    other_server.answer(speaking(cancel, cancel, {"reply": "Cancelled.\x1b[2J"}))
    options = ("--llm", "m", "--llm-url", other_server.url, "--base-url", server.url)
    result = cli("chat", shop, *options, stdin="cancel order ORD-1002\nn\n\ncancel order ORD-1002\ny\n")
    assert (result.exit_code, result.stdout) == (
        0,
        "All right, I have not done that.\nCancelled. [2J\n",
    ) and server.only
    assert result.stderr.count(f"Run cancel_order with {json.dumps({'order_id': 'ORD-1002'}, separators=',:')}?") == 2
    assert cli("chat", shop).exit_code == 2


def test_chat_outlives_a_model_error_and_says_what_to_set(shop, server, other_server):
    server.answer(Reply(401))
    other_server.answer(speaking(Reply(400), pick("query_order", {"order_id": "ORD-1002"}), {"reply": "Sorry."}))
    options = ("--llm", "m", "--llm-url", other_server.url, "--base-url", server.url)
    result = cli("chat", shop, *options, stdin="look up order ORD-1002\n" * 2)
    assert (result.exit_code, result.stdout) == (2, "Sorry.\n")
    assert "answered 400" in result.stderr and "SHOP_API_KEY" in result.stderr


def test_what_an_error_says_is_known(opened, shop, server):
    refusal = {"message": "It has already shipped. See RET-3001, for 4800 cents."}
    server.answer(Reply(200, {"order_id": "ORD-1001", "status": "paid"}), Reply(409, refusal), Reply())
    talk = Conversation(opened(shop))
    talk.hear("Cancel ORD-1001")
    talk.call("query_order")
    talk.call("cancel_order", {"order_id": "ORD-1001"}, confirmed=True)
    assert talk.check("ORD-1001 has shipped. There is a return for $48.") == []
    assert talk.check("ORD-1001 was delivered.")
    assert talk.call("get_return", {"return_id": "RET-3001"}).status == "success"


def test_the_writes_of_a_failed_workflow_are_known(opened, shop, server):
    server.answer(Reply(201), Reply(409))
    skills = opened(shop)
    coupon = Step("a", "issue_coupon", {"customer_id": "CUS-001", "discount_cents": 5})
    skills.add(made_of(coupon, Step("b", "ship_order", SHIP)))
    talk = Conversation(skills)
    talk.call("job")
    assert talk.memory() == "job() -> failed with CONFLICT after issue_coupon succeeded"
    assert talk.check("I have issued the coupon, but could not ship.") == [] and talk.check("All done.")


def test_a_status_is_checked_wherever_it_lies(opened, server, tmp_path):
    status, ok = {"enum": ["granted", "revoked"]}, {"enum": ["ok", "error"]}
    lease, revoked = obj(id=STRING, status=status), {"id": "P-1", "status": "revoked"}
    shapes = {
        "wrapped": (obj(status=ok, lease=lease), {"status": "ok", "lease": revoked}),
        "listed": (obj(status=ok, data={"type": "array", "items": lease}), {"status": "ok", "data": [revoked]}),
        "mapped": (obj(status=ok, data={"additionalProperties": lease}), {"status": "ok", "data": {"a": revoked}}),
        "named": (
            {"type": "array", "items": obj(id=STRING, status=obj(id=STRING, name=status))},
            [
                {"id": "P-1", "status": {"id": "2", "name": "revoked"}},
                {"id": "P-2", "status": {"id": "1", "name": "granted"}},
            ],
        ),
    }
    paths = {f"/{name}": {"get": operation(f"get_{name}", reply=schema)} for name, (schema, _) in shapes.items()}
    skills = opened(generate(document(paths), tmp_path))
    for name, (_, data) in shapes.items():
        server.answer(Reply(200, data))
        talk = Conversation(skills)
        talk.call(f"get_{name}")
        assert [one.fact for one in talk.check("P-1 is granted.")] == ["The status is revoked."], name
        assert not talk.check("P-1 is revoked.") and not talk.check("P-1 has not been granted."), name


@pytest.mark.parametrize("more", ["Show me more, please", "下一页"])
def test_a_turn_follows_a_list_to_its_next_page(server, other_server, tmp_path, more):
    paths = {"/notes": {"get": operation("list_notes", reply={"type": "array", "items": obj(id=STRING)})}}
    link = {"Link": f'<{server.url}/notes?after=a>; rel="next"'}
    server.answer(Reply(200, [{"id": "a"}], headers=link), Reply(200, [{"id": "b"}]))
    other_server.answer(speaking(pick("list_notes", {}), {"reply": "One."}, {"reply": "Another."}))
    llm = LanguageModel("openai/m", url=other_server.url)
    with load(generate(document(paths), tmp_path), base_url=server.url, llm=llm) as skills:
        talk = Conversation(skills)
        assert "continuation" in talk.turn("list the notes").results[0].meta.next_page
        turn = talk.turn(more)
    assert (turn.reply, turn.results[0].data) == ("Another.", [{"id": "b"}])
    assert server.seen[1].target == "/notes?after=a"
