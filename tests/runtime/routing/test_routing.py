"""Search and routing without a model. tests/servers/test_embedder.py has the real one."""

import json
import re
import sys

import pytest

from scripted import pick, speaking
from skillgen_runtime import LanguageModel, load
from support import INTEGER, SPECS, STRING, cli, document, generate, listing, obj, operation, parameter, ref, run, write


def with_overrides(package, **skills):
    write(package / "overrides.yaml", {"skills": skills})
    return generate(SPECS / "shop.yaml", package.parent.parent, name="shop")


@pytest.mark.parametrize(
    ("request_text", "expected"),
    [
        ("has my package arrived", "track_shipment"),
        ("call off ORD-1002", "cancel_order"),
        ("is PRD-105 sold out", "check_stock"),
        ("please cnacel ORD-1002", "cancel_order"),
        ("ＣＡＮＣＥＬ　ＯＲＤ－１００２", "cancel_order"),
    ],
)
def test_route_picks_the_skill_and_says_why(shop, request_text, expected):
    route = load(shop).route(request_text)
    assert (route.status, route.match.name, route.user_message) == ("matched", expected, None)
    assert all(match.reasons for match in route.candidates)
    assert route.match.reasons[0].startswith("words: ")


def test_search_gives_k_matches_best_first(shop):
    matches = load(shop).search("look up an order", k=5)
    assert len(matches) == 5
    assert (matches[0].name, matches[0].operation) == ("query_order", "GET /orders/{order_id}")
    assert [match.score for match in matches] == sorted((match.score for match in matches), reverse=True)


def test_chinese_and_japanese_requests(library, tmp_path):
    skills = load(library)
    assert skills.route("这本书还没看完，想续借").match.name == "renew_loan"
    assert skills.route("我要交罚款").match.name == "pay_fine"
    assert skills.route("明天会下雨吗").user_message == "抱歉，这件事我在这里办不了。"
    paths = {
        "/invoices": {"get": operation(summary="請求書一覧の取得"), "post": operation(summary="請求書の作成")},
        "/partners": {"get": operation(summary="取引先一覧の取得")},
    }
    skills = load(generate(document(paths), tmp_path))
    assert skills.route("今月の請求書を見せて").match.operation == "GET /invoices"
    assert skills.route("新しい請求書を作成して").match.operation == "POST /invoices"


@pytest.mark.parametrize(
    ("text", "name"),
    [("明天开会", None), ("会不会下雪", None), ("我想借这本", "borrow_book"), ("帮我续一下", "renew_loan")],
)
def test_a_lone_character_counts_only_when_it_names_the_skill(library, text, name):
    match = load(library).route(text).match
    assert (match and match.name) == name


@pytest.mark.parametrize(
    "text", ["", "  \n", "🎉🎉", "?!", "\ud800", "order " * 200_000, None, "will it rain tomorrow"], ids=range(8)
)
def test_what_cannot_be_served_is_refused_with_a_sentence(shop, text):
    route = load(shop).route(text)
    assert (route.status, route.match) == ("refused", None)
    assert route.user_message.endswith(".")


def test_two_close_skills_are_both_named(tmp_path):
    paths = {
        f"/{side}/lamps": {"get": operation(f"list_{side}_lamps", summary=f"List {side} lamps")}
        for side in ("east", "west")
    }
    route = load(generate(document(paths), tmp_path)).route("list the lamps")
    assert route.status == "ambiguous"
    assert {route.match.name, route.alternative.name} == {"list_east_lamps", "list_west_lamps"}
    assert "List east lamps" in route.user_message and "List west lamps" in route.user_message


def test_triggers_come_first_and_the_longest_wins(shop_copy):
    skills = load(
        with_overrides(
            shop_copy, list_products={"triggers": ["Parcel", "退货"]}, get_refund={"triggers": ["blue parcel"]}
        )
    )
    route = skills.route("where is my parcel")
    assert (route.match.name, route.match.reasons[0]) == ("list_products", "the trigger 'Parcel' is in the request")
    assert skills.search("where is my BLUE  parcel?")[0].name == "get_refund"
    assert skills.route("我想退货了").match.name == "list_products"
    assert skills.route("track the parcels").match.name == "track_shipment"


def test_use_when_and_paraphrases_are_indexed_and_not_for_is_not(shop_copy):
    text = {"use_when": "Use when a walrus asks.", "paraphrases": ["feed the quokka"], "not_for": "Not for a pangolin."}
    skills = load(with_overrides(shop_copy, get_refund=text))
    assert [skills.route(word).match.name for word in ("walrus", "quokka")] == ["get_refund", "get_refund"]
    assert skills.route("pangolin").match is None


def test_namespaces_confine_routing_or_are_settled_first(shop):
    skills = load(shop)
    assert {match.namespace for match in skills.search("order", 20, namespaces=["refund", "shipping"])} == {
        "refund",
        "shipping",
    }
    assert skills.route("where is my parcel", namespaces=["coupon"]).match is None
    route = skills.route("cancel my order", namespace_first=True)
    assert (route.namespace, {match.namespace for match in route.candidates}) == ("order", {"order"})
    with pytest.raises(ValueError, match="Did you mean order"):
        skills.route("cancel", namespaces=["ordr"])


def test_several_packages_share_one_index(shop, library, tmp_path):
    twin = generate(SPECS / "shop.yaml", tmp_path, "--include", "trackShipment", name="twin")
    skills = load(shop, library, twin)
    assert {match.name for match in skills.search("track a parcel", 2)} == {
        "shop.track_shipment",
        "twin.track_shipment",
    }
    assert skills.route("我要交罚款").match.name == "pay_fine"
    assert skills.route("track a parcel", namespaces=["twin.shipping"]).match.name == "twin.track_shipment"


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    def listed(name):
        return obj(results={"type": "array", "items": ref(name)})

    link = {"next": {"operationId": "getExport", "parameters": {"path.ticket": "$response.body#/ticket"}}}
    paths = {
        "/search/film": {"get": operation("searchFilms", parameter("query", required=True), reply=listed("Film"))},
        "/film/{film_id}/reviews": {"get": operation("listReviews", parameter("film_id", "path"))},
        "/db/clusters": {"get": operation("listDbClusters", reply=listed("Db"))},
        "/db/clusters/{id}": {"delete": operation("deleteDbCluster", parameter("id", "path"))},
        "/k8s/clusters": {"get": operation("listKubeClusters", reply=listed("Kube"))},
        "/exports": {"post": operation("startExport", responses={"200": {"description": "Done", "links": link}})},
        "/done/{ticket}": {"get": operation("getExport", parameter("ticket", "path"))},
    }
    schemas = {name: obj(id=INTEGER, title=STRING) for name in ("Film", "Db", "Kube")}
    return generate(document(paths, components={"schemas": schemas}), tmp_path_factory.mktemp("films"))


@pytest.mark.parametrize(
    ("skill", "argument", "supplier"),
    [
        ("list_reviews", "film_id", "search_films"),
        ("delete_db_cluster", "id", "list_db_clusters"),
        ("get_export", "ticket", "start_export"),
    ],
)
def test_suppliers_come_from_schemas_paths_and_links(films, skill, argument, supplier):
    about = listing(films)[skill]["input_schema"]["properties"][argument]["description"]
    assert about.endswith(f"Get it from {supplier}.")
    assert load(films).route(skill.replace("_", " ")).match.suppliers == {argument: [supplier]}


def test_a_supplier_follows_its_hit_unless_the_request_has_the_id(films):
    hit, supplier = load(films).search("reviews of Night Train", k=2)
    assert (hit.name, supplier.name) == ("list_reviews", "search_films")
    assert supplier.reasons[0] == "looks things up by name"
    assert load(films).search("reviews of night train", k=2)[1].reasons[0] == "yields film_id for list_reviews"
    assert not any("yields" in match.reasons[0] for match in load(films).search("reviews of 50123"))


def test_without_its_model_search_is_lexical_and_says_so(shop, tmp_path, caplog):
    route = load(shop, embedder=tmp_path).route("where is my parcel")
    assert (route.match.name, route.mode) == ("track_shipment", "lexical")
    assert "lexical only" in route.warnings[0] and "model.onnx" in route.warnings[0]
    assert route.warnings[0] in caplog.text


def test_generating_and_calling_never_load_the_embedder(tmp_path):
    script = (
        "import sys; from skillgen.cli import make_app; app = make_app(); from skillgen_runtime import load\n"
        f"app(['from-openapi', {str(SPECS / 'shop.yaml')!r}], standalone_mode=False)\n"
        "load('generated_skills/shop').call('query_order', {})\n"
        "print({'onnxruntime', 'huggingface_hub', 'tokenizers', 'bm25s'} & set(sys.modules))"
    )
    assert run(sys.executable, "-c", script, cwd=tmp_path, SKILLGEN_EMBEDDER="").stdout.endswith("set()\n")


def test_the_route_command(shop):
    found = cli("route", shop, "cancel my order")
    assert found.exit_code == 0
    assert found.stdout.startswith("cancel_order (destructive, in order)\norder_id can come from list_orders")
    assert json.loads(cli("route", shop, "cancel my order", "--json").stdout)["match"]["name"] == "cancel_order"
    refused = cli("route", shop, "will it rain tomorrow")
    assert (refused.exit_code, "No skill fits" in refused.stdout) == (1, True)
    assert cli("route", shop, "cancel", "--namespace", "nowhere").exit_code == 2


@pytest.mark.parametrize("text", ["dial 911 now", "flight AB123 to Oslo", "thanks"])
def test_digits_and_courtesies_are_no_evidence(shop, text):
    assert load(shop).route(text).match is None


def test_a_bare_identifier_is_a_question_and_a_slash_may_join_words(shop):
    assert load(shop).route("ORD-1001").match.name == "query_order"
    assert load(shop).route("cancel/refund my order").match.name in ("cancel_order", "create_refund")


@pytest.mark.parametrize(
    ("listing_text", "cancelling", "asked", "off_topic"),
    [
        ("Список товаров", "Отменить заказ", "покажи товары", "какая завтра погода"),
        ("상품 목록 조회", "주문 취소", "상품을 보여 주세요", "노래 불러줘"),
    ],
)
def test_other_scripts(tmp_path, listing_text, cancelling, asked, off_topic):
    paths = {"/goods": {"get": operation(summary=listing_text)}, "/cancel": {"post": operation(summary=cancelling)}}
    skills = load(generate(document(paths), tmp_path))
    assert skills.route(asked).match.operation == "GET /goods"
    assert skills.route(off_topic).match is None


def test_a_documents_own_not_for_text_is_not_indexed(tmp_path):
    about = "Returns one invoice in full. Do not use this for chargebacks. Not for payroll runs."
    skills = load(generate(document({"/invoice": {"get": operation("getInvoice", description=about)}}), tmp_path))
    assert [skills.route(text).match for text in ("payroll", "chargebacks")] == [None, None]


def test_a_damaged_index_is_a_clear_error(shop_copy):
    write(shop_copy / "routing.json", {})
    result = cli("route", shop_copy, "cancel")
    assert (result.exit_code, "routing.json" in result.stderr) == (2, True)


@pytest.mark.parametrize("package", ["shop", "library", "films", "runs"])
def test_a_skills_name_in_plain_words_finds_it_first(package, request):
    folder = request.getfixturevalue(package)
    skills = load(folder)
    for name in listing(folder):
        verb, _, rest = name.replace("_", " ").partition(" ")
        for text in (name, f"{verb} {rest}", f"{verb.title()} the {rest}."):
            assert (skills.search(text)[0].name, skills.route(text).match.name) == (name, name)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    def on_one(name, summary):
        return operation(name, parameter("id", "path"), summary=summary)

    busy = [parameter(name) for name in ("hook", "hooks", "kind", "since", "until")]
    paths = {
        "/flow_runs/{id}": {"delete": on_one("deleteFlowRun", "Delete a flow run")},
        "/plans/{id}": {"delete": on_one("cancelPlan", "Cancel a plan")},
        "/alarms/{id}": {"delete": on_one("disableAlarm", "Disable an alarm")},
        "/channels/{id}": {"delete": on_one("deleteChannel", "Delete a channel")},
        "/channels/{id}/pins": {"get": on_one("listPins", "List pins")},
        "/guests/{id}": {"delete": on_one("deleteGuest", "删除访客")},
        "/repo/hooks": {
            "get": operation("listRepoHooks", summary="List hooks"),
            "post": operation("createRepoHook", summary="Create a hook"),
        },
        "/repo/git/hooks": {"get": operation("listRepoGitHooks", *busy, summary="List the hooks of Git hooks")},
        "/repo/hooks/{id}/test": {"post": on_one("testRepoHook", "Test a push webhook")},
    }
    return generate(document(paths), tmp_path_factory.mktemp("runs"))


@pytest.mark.parametrize(
    ("text", "name"), [("list hooks", "list_repo_hooks"), ("create a webhook", "create_repo_hook")]
)
def test_the_plainest_skill_for_the_verb_comes_first(runs, text, name):
    assert load(runs).search(text)[0].name == name


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("cancel the running flow run", "delete_flow_run"),
        ("stop the flow run", "delete_flow_run"),
        ("pause flow run 42", "delete_flow_run"),
        ("the flow run", "delete_flow_run"),
        ("don't delete the flow run, just cancel it", "delete_flow_run"),
        ("cancel the delete flow run", "delete_flow_run"),
        ("restore the deleted flow run", "delete_flow_run"),
        ("who can delete a flow run", "delete_flow_run"),
        ('retry the flow run "delete old rows"', "delete_flow_run"),
        ("kill the flow run", "delete_flow_run"),
        ("erase the plan", "cancel_plan"),
        ("kill the pins of the plan", "cancel_plan"),
        ("turn the alarm on", "disable_alarm"),
        ("don't turn off the alarm", "disable_alarm"),
        ("purge the last 50 messages in #bot-spam", "delete_channel"),
        ("the channel is full, clear all the notifications", "delete_channel"),
        ("remove bob from the channel", "delete_channel"),
        ("take bob out of the channel", "delete_channel"),
        ("delete the channel's pins", "delete_channel"),
        ("clear the logs of the flow run", "delete_flow_run"),
        ("取消访客", "delete_guest"),
        ("先停用访客，别删", "delete_guest"),
    ],
)
def test_a_destructive_skill_whose_act_is_not_asked_for_is_a_question(runs, text, name):
    route = load(runs).route(text)
    assert (route.status, route.match, route.alternative.name) == ("ambiguous", None, name)
    assert re.search("Do you mean|您是要", route.user_message)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("please remove flow run 42", "delete_flow_run"),
        ("that flow run is junk, get rid of it", "delete_flow_run"),
        ("cancel the running flow run\nDelete a flow run", "delete_flow_run"),
        ("I'd like to call the plan off", "cancel_plan"),
        ("kill the plan", "cancel_plan"),
        ("turn off the alarm", "disable_alarm"),
        ("switch the alarm off", "disable_alarm"),
        ("get rid of #bot-spam", "delete_channel"),
        ("delete the channel that has no pins", "delete_channel"),
        ("把这个访客删掉", "delete_guest"),
    ],
)
def test_a_destructive_skill_is_matched_by_any_word_for_its_act(runs, text, name):
    route = load(runs).route(text)
    assert (route.status, route.match.name) == ("matched", name)


def test_drafted_words_alone_match_no_destructive_skill(tmp_path):
    paths = {"/runs/{id}": {"delete": operation("deleteRun", parameter("id", "path"), summary="Delete a run")}}
    package = generate(document(paths), tmp_path)
    draft = {"triggers": ["halt the run"], "paraphrases": ["cancel the run", "that run has to go"]}
    write(package / "drafts.yaml", {"skills": {"delete_run": draft}})
    assert cli("update", package).exit_code == 0
    routes = map(load(package).route, ("halt the run", "cancel the run", "that run has to go"))
    assert [route.status for route in routes] == ["ambiguous", "ambiguous", "matched"]


def test_a_question_is_not_drawn_to_the_write_whose_name_it_shares(shop_copy):
    skills = load(shop_copy, embedder="lexical")
    assert skills.search("ok so which orders still have to be shipped when you get a sec")[0].name == "list_orders"
    assert skills.search("how do I ship an order")[0].name == "ship_order"


def test_a_model_may_not_delete_what_was_to_be_cancelled(runs, server):
    skills = load(runs, llm=LanguageModel("openai/m", url=server.url))
    server.answer(speaking(pick("delete_flow_run", {"id": "42"})))
    held = skills.route("cancel flow run 42")
    assert (held.status, held.match, held.calls) == ("ambiguous", None, [])
    server.answer(speaking(pick("delete_flow_run", {"id": "42"})))
    assert skills.route("flow run 42 has to go").calls == [{"id": "42"}]


def test_a_chinese_paraphrase_finds_a_skill_of_an_english_document(shop_copy):
    chinese = {"track_shipment": ["我的快递到哪了", "查物流进度"], "check_stock": ["这个商品还有货吗", "查一下库存"]}
    skills = load(with_overrides(shop_copy, **{name: {"paraphrases": texts} for name, texts in chinese.items()}))
    assert [skills.route(text).match.name for text in ("快递什么时候到", "库存还剩多少")] == [*chinese]
