"""Effects: how they are judged, how a POST that reads is called, and how a lowered one is reported."""

import pytest

from clones import skip_package_tests
from loopback import Reply
from skillgen_runtime import load
from support import STRING, cli, document, generate, listing, obj, operation, write

# An operation, and then its operationId, summary and description, as far as it has them.
READS = [
    ("POST /flows/filter", "read_flows_flows_filter_post", "Read Flows"),
    ("POST /flows/count",),
    ("POST /block_types/filter", "read_block_types", "Read Block Types"),
    ("POST /transfer/list", "transferList"),
    ("POST /payment/get", "paymentGet", None, "The `/payment/get` endpoint allows you to receive a payment's state."),
    ("POST /v1/places:search", "maps.places.search"),
    ("POST /#Action=ListQueues", "POST_ListQueues"),
    ("POST /#X-Amz-Target=Vault.DescribeKey", "DescribeKey"),
    ("POST /getChatMember", None, None, "Use this method to get a member of a chat."),
    ("POST /order", "getOrder", "Get an order"),
    ("POST /names/check", "Names_CheckNameAvailability"),
    ("POST /fees", None, "Calculate the refund for an order"),
    ("POST /language", None, "Detect the language of a text"),
    ("POST /postcodes", None, "Postcode lookup service"),
    ("POST /degree/certificate", None, None, "API to verify a degree."),
    ("POST /companies/query", "Companies_Query"),
    ("POST /v2/activity:query", "activity.query", None, "Query past activity."),
    ("POST /nearest", None, "Returns the closest shops"),
    ("POST /feed", None, "Vacancy feed", "The vacancy feed endpoint returns an array of vacancies."),
    ("POST /weights", None, "Maths - Convert weight", "Convert a value from one unit to another."),
    ("POST /origin", None, "[Beta] Infer the origin of a surname"),
    ("POST /proofread", None, "Check a text"),
    ("POST /zones/{id}/validateAddress",),
    ("POST /isSlotFree",),
    ("POST /hasPupilSetLocale",),
    ("POST /fill-rate", None, "Calculate the fill rate"),
    ("POST /es/a", None, "Consulta de códigos postales"),
    ("POST /de/a", None, "Kunden suchen"),
    ("GET /menu/options/{id}", None, "Get modifier"),
    ("POST /zh/a", None, "分页查询退款记录"),
    ("POST /zh/b", None, "退款记录查询"),
    ("POST /ja/a", None, "支払一覧の取得"),
    ("GET /#Action=GetQueueUrl", "GET_GetQueueUrl"),
    ("GET /uploads/{id}/status", "uploadStatus", "Upload status"),
    ("GET /files/{id}", "file_download", None, "Starts the download of a file."),
    ("GET /reports/{id}", None, "Run a report"),
    ("GET /members/prune", "preview_prune_members"),
    ("GET /pages/{n}", None, "Generate a page containing some links"),
    ("GET /trends", None, "Generate the trends report"),
    ("GET /scraper", "scrapeProductCopy"),
    ("POST /routes", None, "Automatically find a route"),
    ("POST /beacons", None, None, "Given some sightings, returns details of the beacons."),
    ("POST /cards/about", None, "Provides full information on a card"),
    ("POST /vat/check/{country}", None, "Returns a verification result"),
    ("POST /plates", "recognizePlate", None, "Send a photo to have its number plate read."),
    ("GET /zh/c", None, "删除记录列表"),
]
WRITES = [
    ("POST /block_types/", "create_block_type_block_types__post", "Create Block Type"),
    ("POST /tags/lookup", "getOrCreateTag"),
    ("POST /labels/find", None, "Find a label", "It will be created if it does not exist."),
    ("POST /threads/{id}/read", None, "Mark as read"),
    ("POST /notifications/read", "readNotifications"),
    ("POST /guests/{id}/check-in", "checkIn", "Check in"),
    ("POST /search", None, "Create a saved search"),
    ("POST /boards/{id}/list",),
    ("POST /mailing", "mailingList", "Mailing list"),
    ("POST /items", None, "List an item for sale"),
    ("POST /db/query", "queryTables", "Query tables", "Takes any SQL statement."),
    ("POST /query",),
    ("POST /search/reindex", "searchReindex"),
    ("POST /lists/{id}/clean", "listClean"),
    ("POST /articles/{id}/read", "readArticle"),
    ("POST /estimates/mail", "estimateSend"),
    ("POST /quotes/new", "previewCreate"),
    ("POST /graphql", "search", "Search"),
    ("POST /#X-Amz-Target=Sts.GetSessionToken", "GetSessionToken"),
    ("POST /#Action=ReceiveMessage", "POST_ReceiveMessage", None, "Retrieves one or more messages."),
    ("POST /jobs/next", "getNextJob"),
    ("POST /timesheets/{id}/validate", None, "Validate a timesheet"),
    ("POST /config/GetServlet/options", "postConfigGetServletOptions"),
    ("POST /mail/{id}/untrash", "mail.untrash", None, "Removes the message from the trash."),
    ("POST /tickets/{id}/classify", None, "Classify a ticket"),
    ("POST /archives/extract", None, "Extract an archive"),
    ("POST /stacks/drift", "detectStackDrift"),
    ("POST /email/verify", None, "Verify an email address"),
    ("POST /saved", None, "Product search", "Creates one for later use."),
    ("POST /orders/{id}/ship", None, "Ship an order", "It can no longer be cancelled."),
    ("PUT /search", "search"),
    ("POST /tables/{id}/query", "query"),
    ("POST /parrots", None, "Returns the parrot"),
    ("POST /enrol", None, "Returns the new pupil"),
    ("POST /execute", None, None, "Returns the output."),
    ("POST /loans/{id}/dropoff", None, "Return a book"),
    ("POST /phone/check", None, "Check the code that was sent"),
    ("POST /applicants/backgroundCheck",),
    ("POST /timesheets/{id}/validateTimesheet",),
    ("POST /leads/convert", None, "Convert a lead"),
    ("POST /identify", None, "Identify a visitor by name"),
    ("POST /advice", "exportRecommendations"),
    ("POST /legacy", None, None, "Note: This endpoint is closed to new callers."),
    ("POST /posts", None, None, "Post a message to a group that you have access to."),
    ("POST /pdfs/merge", None, "Merge PDF files"),
    ("POST /auth/token", None, "Login and get bearer token"),
    ("PUT /hosting/gzip", None, "Enable/disable GZIP compression"),
    ("POST /payments/{id}/notes", None, "Add a note to a payment"),
    ("POST /hooks", None, "Create a webhook subscription"),
    ("POST /firms/{id}/screening", None, "Run checks", "Looks into the ownership of the firm."),
    ("PUT /orders/{id}/address", None, "Send an order to another address"),
    ("POST /consulta", None, "Agendar consulta"),
    ("POST /es/b", None, "Buscar o crear una etiqueta"),
    ("POST /zh/d", None, "创建列表"),
    ("POST /zh/e", None, "获取验证码"),
    ("POST /zh/f", None, "查询并更新库存"),
    ("POST /ja/b", None, "検索条件の作成"),
    ("GET /#Action=TagQueue", "GET_TagQueue"),
    ("GET /copyPad", "copyPadUsingGET"),
    ("GET /pads/new", "createPad", None, "Returns the pad."),
    ("GET /sandboxes/{id}/fork", "forkSandbox"),
    ("GET /ja/c", None, "メールを送信する"),
]
DESTRUCTIVE = [
    ("POST /authorise", "post-authorise", "Create an authorisation"),
    ("POST /holds/{id}/capture",),
    ("POST /wallet/execute", None, "Execute a transaction"),
    ("POST /stock/orders", None, "Place an order"),
    ("POST /v1/{resource}:setIamPolicy", "things.setIamPolicy"),
    ("POST /projects/{id}/people", None, "Add a person", "Adds a user to the project."),
    ("POST /users/{id}/block",),
    ("POST /logs/search", None, "Find and delete logs"),
    ("POST /disks/{id}/format", None, "Format a disk", "This cannot be undone."),
    ("GET /#Action=AddPermission", "GET_AddPermission"),
    ("GET /#Action=PurgeQueue", "GET_PurgeQueue"),
    ("POST /v2/{parent}", "iam.policies.create"),
    ("POST /reload", None, None, "Lets a customer add money to a card."),
    ("POST /oauth/revoke", "getTokenRevocation", "Revoke a token"),
    ("POST /flights", None, "Book a flight"),
    ("POST /domains", None, "Register a domain"),
    ("POST /collectibles", "mintNft"),
    ("POST /envelopes", None, "Send a contract for signature"),
    ("POST /machines/{id}/power-off",),
    ("POST /backups/{id}/disable",),
    ("PUT /groups/{id}", "updateSecurityGroup"),
    ("PUT /attributes", None, "Set attributes", "Sets them all. Those left out will be deleted."),
    ("PUT /scim/people/{id}",),
    ("PATCH /registry/tier", None, "Update a subscription"),
    ("POST /hosts/{id}/run", None, "Run a script"),
    ("POST /invoices/{id}/validate", None, "Validate an invoice"),
    ("POST /containers/{id}/restart",),
    ("POST /cancelbooking",),
    ("POST /calls/scheduleHangup",),
    ("POST /contacts/merge", None, "Merge two contacts"),
    ("POST /addresses/{id}/actions", None, "Perform an action on an address"),
    ("PATCH /people/{id}/seating", None, None, "Modify the role of a person."),
    ("POST /periods/end", None, "Ledger - Void a period"),
    ("POST /phone/playback", None, None, "Make an automated call to a number."),
    ("POST /bills/{id}/credits", None, "Create a credit note"),
    ("PATCH /users/{id}", "Users_Update"),
    ("POST /sessions/end", None, "Force a logout of a session"),
    ("POST /fr/a", None, "Supprimer un contact"),
    ("POST /de/b", None, "Termin stornieren"),
    ("GET /pt/a", None, "Excluir o cliente"),
    ("POST /zh/g", None, "给用户授权"),
    ("POST /zh/h", None, "删除列表"),
    ("POST /ja/d", None, "売上確定"),
]
EXPECTED = {"read": READS, "write": WRITES, "destructive": DESTRUCTIVE}
# The effect, the operation, its summary, and the fields of its body and of its reply.
SHAPED = [
    ("read", "POST /vacancies/current", "Vacancies", "filter pageSize", "items nextPageToken"),
    ("read", "POST /databases/{id}/query", "Query a database", "filter sort", "results"),
    ("read", "POST /pictures/crop", "Crop a picture", "image width", "result"),
    ("read", "POST /pictures/rotate", "Rotate a picture", "image degrees", "result"),
    ("read", "POST /definitions/convert", "Convert a definition", "source", "openapi"),
    ("read", "POST /sales/report", "Generate a sales report", "from until", "rows"),
    ("read", "POST /demand/forecast", "Demand forecast", "history", "points"),
    ("write", "POST /matrix/calculate", "Calculate a matrix", "points", "jobId"),
    ("write", "POST /views", "Vacancy view", "name filter", "name items"),
    ("write", "POST /stores/{id}/query", "Query a database", "query pageSize", "rows"),
    ("write", "POST /vacancies/purposes", "Close vacancies", "filter", "items"),
    ("write", "POST /gallery/crop", "Crop a picture", "imageId width", "result"),
    ("write", "POST /gallery/resize", "Resize a picture", "image width", "id"),
    ("write", "POST /gallery/compress", "Compress a picture", "image callbackUrl", "result"),
    ("write", "POST /stock/report", "Generate a stock report", "from until", "jobId"),
    ("write", "POST /supply/forecast", "Supply forecast", "points", "status"),
    ("write", "POST /expenses/attachment", "Expense attachment", "file", "attachments"),
    ("write", "PUT /v2/users/{id}", "Update a user", "firstName lastName locale", "id"),
    ("write", "POST /queues/{id}/dequeue", "Dequeue messages", "maxResults", "items"),
    ("write", "POST /jobs/lease", "Lease jobs", "filter pageSize", "items"),
    ("write", "POST /contacts/bulk", "Contacts in bulk", "filter action", "results"),
    ("write", "POST /cluster/join", "Join a cluster", "url", "leader peers"),
    ("write", "POST /trial/convert", "Convert a trial to paid", "plan", "expires"),
    ("write", "POST /gallery/flip", "Flip a picture", "image", "status"),
    ("write", "POST /gallery/split", "Split a picture", "imagePath", "result"),
    ("write", "POST /registry/tag", "Tag an image", "image tag", ""),
    ("write", "POST /settings/distance", "Distance", "value", "value"),
    ("destructive", "POST /invoices/generate", "Generate invoices", "filter", "items"),
    ("destructive", "POST /logs/rotate", "Rotate the log file", "file", ""),
    ("destructive", "POST /roles/{id}/attachments", "Create a role policy attachment", "policy", "id"),
    ("destructive", "POST /v2/credit_notes", "Create a note", "amount", "id"),
    ("destructive", "POST /v2/payments", "Create a payment and note", "amount", "id"),
    ("destructive", "PUT /v4/users/{id}", "Update a user", "firstName lastName isStaff", "id"),
    ("destructive", "PUT /v4/accounts/{id}", "Update an account", "name locale iban", "id"),
    ("write", "POST /discounts", "Create a discount", "amount currency", "id"),
    ("destructive", "PUT /v3/users/{id}", "Update a user", "firstName lastName disabled", "id"),
    ("destructive", "PATCH /teams/{id}", "Edit a team", "name permission", "id"),
    ("destructive", "PUT /sets/{id}", "Update a set", "delete", "id"),
    ("destructive", "POST /gifts", "Send a gift", "amount recipient", "id"),
    ("destructive", "POST /integrations", "Create an integration", "name", "id clientSecret"),
]


def described(*rows):
    paths = {}
    for key, *texts in rows:
        method, path = key.split()
        fields = {
            name: text for name, text in zip(("operationId", "summary", "description"), texts, strict=False) if text
        }
        paths.setdefault(path, {})[method.lower()] = operation(**fields)
    return document(paths)


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    source = described(*READS, *WRITES, *DESTRUCTIVE)
    source["paths"]["/exports"] = {"post": operation("fetchExport", responses={"202": {"description": "Begun"}})}
    source["paths"]["/pets/search"] = {"post": operation("searchPets", body=obj(name=STRING))}
    for _, key, summary, *fields in SHAPED:
        method, path = key.split()
        body, reply = (obj(**dict.fromkeys(names.split(), STRING)) for names in fields)
        source["paths"][path] = {method.lower(): operation(summary=summary, body=body, reply=reply)}
    return generate(source, tmp_path_factory.mktemp("judged"))


@pytest.fixture(scope="module")
def skills(judged):
    return listing(judged, "operation")


@pytest.mark.parametrize(("key", "effect"), [(row[0], effect) for effect, rows in EXPECTED.items() for row in rows])
def test_effect(skills, key, effect):
    assert skills[key]["effect"] == effect


@pytest.mark.parametrize(("effect", "key"), [row[:2] for row in SHAPED])
def test_fields_tell_the_effect_where_words_do_not(skills, effect, key):
    assert skills[key]["effect"] == effect


def test_a_post_that_only_starts_work_is_no_read(skills):
    assert skills["POST /exports"]["effect"] == "write"


@pytest.mark.parametrize(
    ("key", "line"),
    [
        ("POST /pets/search", 'effect="read",  # says "search"\n'),
        ("GET /copyPad", 'effect="write",  # says "copy"\n'),
        ("POST /#X-Amz-Target=Sts.GetSessionToken", 'effect="write",  # hands out a credential\n'),
        ("POST /authorise", 'effect="destructive",  # says "authorise"\n'),
        ("POST /vacancies/current", 'effect="read",  # takes criteria and returns a list\n'),
        ("PATCH /teams/{id}", 'effect="destructive",  # takes "permission"\n'),
        ("POST /block_types/", 'effect="write",\n'),
    ],
)
def test_the_module_gives_the_reason(judged, skills, key, line):
    assert line in (judged / skills[key]["namespace"] / f"{skills[key]['name']}.py").read_text(encoding="utf-8")


def test_a_post_that_reads_is_allowed_retried_and_never_replayed(judged, server):
    server.answer(Reply(502), Reply(body={"n": 1}), Reply(body={"n": 2}))
    with load(judged, base_url=server.url, read_only=True) as loaded:
        results = [loaded.call("search_pets", {"name": "Rex"}, request_id="same") for _ in range(2)]
        refused = loaded.call("create_block_type", {})
    assert [result.data for result in results] == [{"n": 1}, {"n": 2}]
    assert [seen.method for seen in server.seen] == ["POST"] * 3
    assert refused.error_code == "FORBIDDEN"


def test_update_names_every_lowered_effect(tmp_path, monkeypatch):
    skip_package_tests(monkeypatch)
    names = [f"search_{letter}_shelf" for letter in "bcdefghi"]
    rows = [(f"POST /{name}", name) for name in (*names, "send_note", "get_note")]
    write(
        overrides := tmp_path / "out/demo/overrides.yaml", "effect: write\nskills:\n  send_note: {effect: destructive}"
    )
    package = generate(described(*rows), tmp_path, "--force")
    write(overrides, "skills:\n  get_note: {effect: destructive}")

    output = cli("update", package, "--report", report := tmp_path / "report.md").stdout
    printed = output.partition("Needs a decision: 9 lowered effects.")[2]
    decisions = report.read_text(encoding="utf-8").partition("## Needs a decision")[2]
    reported = decisions.partition("### Lowered effects (9)")[2].partition("###")[0]
    for text in (printed, reported):
        assert [name for name in (*names, "send_note", "get_note") if name not in text] == ["get_note"]
    assert "send_note: The effect is now write; it was destructive." in printed
