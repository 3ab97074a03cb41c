"""What a call does to the world, judged from its method, words and fields. In doubt, the higher risk."""

import re
from collections.abc import Collection
from typing import NamedTuple

from openapi_pydantic import Parameter

from skillgen.plan.identity.names import READ_METHODS, segments
from skillgen.plan.safety import effect_words as words
from skillgen.plan.safety import shapes
from skillgen.plan.safety.actions import Actions, StatedAction, actions_of
from skillgen.spec.normalise import OperationEntry
from skillgen.support.prose import clip, sentences
from skillgen_runtime.contract import Effect, riskiest
from skillgen_runtime.contract.view.masking import is_secret_name
from skillgen_runtime.language.words import ARTICLES, PHRASAL_VERBS, fuse, plural, singular, split

_MAX_EVIDENCE = 40
_UPSERT = re.compile(r"^(upsert|create or update)")
_ANSWERING_VERBS = words.COMPUTING_VERBS | words.ANALYSING_VERBS | words.CONVERTING_VERBS


class Judgement(NamedTuple):
    """An effect, and the reason in a few words. There is no reason where the method explains the effect."""

    effect: Effect
    reason: str = ""


def decide_effect(judged: Judgement, *, chosen: Effect | None, least: Effect | None) -> Judgement:
    """`chosen` is the skill's override, and `least` the package's, which can only raise an effect."""
    effect = chosen or riskiest(judged.effect, least or "read")
    return judged if effect == judged.effect else Judgement(effect, "set in overrides.yaml")


def judge_effect(entry: OperationEntry) -> Judgement:
    if entry.method == "DELETE":
        return Judgement("destructive")
    actions = actions_of(entry)
    if entry.method in READ_METHODS:
        if not (change := _change_by_get(entry, actions)) or makes_up_data(entry):
            return Judgement("read")
        harm = _harm(entry, actions)
        return Judgement("destructive" if harm else "write", _says(harm or change))
    if entry.method == "POST" and (reading := _reading(entry, actions)):
        if actions.selector.verb in ("list", "describe"):
            return Judgement("read", _says(reading))
        if not _does_more(entry, actions):
            is_sensitive = _hands_out_credentials(entry, actions)
            return Judgement("write", "hands out a credential") if is_sensitive else Judgement("read", _says(reading))
    if entry.method == "POST" and (reason := _reading_by_shape(entry, actions)):
        return Judgement("read", reason)
    if harm := _harm(entry, actions):
        return Judgement("destructive", _says(harm))
    if reason := _harm_by_shape(entry, actions):
        return Judgement("destructive", reason)
    return Judgement("write")


def makes_up_data(entry: OperationEntry) -> bool:
    """Whether a GET generates a value, such as a random name, that the API does not keep for anyone."""
    if entry.method != "GET" or "{" in entry.path:
        return False
    actions = actions_of(entry)
    verbs = {verb for action in actions.all for verb in action.verbs}
    if verbs - words.HARMLESS_VERBS - words.LIGHT_VERBS != {"generate"}:
        return False
    parameters = [one for one in entry.operation.parameters or () if isinstance(one, Parameter)]
    queried = [one.name for one in parameters if one.param_in.value == "query" and not is_secret_name(one.name)]
    said = " ".join(split(" ".join((_opening(entry, 3), entry.path, entry.operation.operationId or "", *queried))))
    return bool(_found(words.MADE_UP, *(action.core.text for action in actions.names))) and not words.KEPT.search(said)


def _says(evidence: str) -> str:
    return f'says "{clip(evidence.replace("_", " ").strip(), _MAX_EVIDENCE)}"'


def _found(pattern: re.Pattern[str], *texts: str) -> str:
    """The first match in any of the texts, or an empty string."""
    return next((match[0] for match in map(pattern.search, texts) if match), "")


def _opening(entry: OperationEntry, count: int) -> str:
    """The summary and the first sentences of the description, in lower case."""
    return " ".join((entry.operation.summary or "", *sentences(entry.operation.description)[:count])).lower()


def _title(entry: OperationEntry) -> str:
    return (entry.operation.summary or "".join(sentences(entry.operation.description)[:1])).strip(" 。.")


def _change_by_get(entry: OperationEntry, actions: Actions) -> str:
    """The word by which a GET says that it writes. "Refund an order" is a command; "Refund details" is not."""
    title = _title(entry)
    if words.CJK_READING.search(title) and not _acts_in_cjk(title):
        return ""
    if (command := _found(words.CJK_COMMANDS, title)) and not words.CJK_REPORTS.search(title):
        return command
    if verb := actions.selector.verb:
        return "" if verb in words.HARMLESS_VERBS else verb
    named, stated = actions.identifier, actions.titles[-1].verb
    says_it_reads = stated in words.HARMLESS_VERBS or (stated == "return" and not named.opens_with(words.SURE_VERBS))
    says_it_reads |= named.opens_with({"preview"})
    for action in actions.titles:
        if action is actions.description and named.verb in words.HARMLESS_VERBS:  # "Starts the download of a file"
            break
        joined = [verb for verb in action.verbs[1:] if verb in words.SURE_VERBS - words.HARMLESS_VERBS]
        if joined and action.rest[0] in ("or", "and"):
            return joined[0]
        if action.verb == "edit" and _is_for_editing(entry):
            continue
        if words.PRESENTING.search(action.core.text) or words.ASKING.search(action.text):
            continue
        if not says_it_reads and _is_command(action, actions):
            return action.verb
    return ""


def _is_for_editing(entry: OperationEntry) -> bool:
    """Whether the operation is named as `/songs/{id}/for-edit` is, which fetches what a form will show."""
    return any(split(name)[-2:] == ["for", "edit"] for name in (entry.path, entry.operation.operationId or ""))


def _is_command(action: StatedAction, actions: Actions) -> bool:
    verb = action.verb
    is_prose = action is actions.summary or action is actions.description
    if verb == "perform" and action.noun == "action":
        return True
    if verb in ("run", "execute"):
        is_verb = verb == "execute" or (is_prose and not ARTICLES.isdisjoint(action.rest[:1]))
        return is_verb and words.LOOKUPS.isdisjoint(action.rest)
    if verb in words.HARMLESS_VERBS | words.LIGHT_VERBS or verb not in words.ALL_VERBS:
        return False
    if verb in words.SURE_VERBS:
        names_a_report = action.noun in words.REPORT_NOUNS and actions.identifier.verb in words.HARMLESS_VERBS
        return not names_a_report
    if is_prose and action.rest and (action.rest[0] in ARTICLES or {"to", "from"} & {*action.rest[1:2]}):
        return True
    if verb in PHRASAL_VERBS:
        return verb in ("log_out", "sign_out")
    if action is actions.identifier and action.opens and action.rest and actions.path.text == verb:
        return action.noun not in words.REPORT_NOUNS  # forkSandbox, at /sandboxes/{id}/fork
    is_named = actions.identifier.verb not in words.HARMLESS_VERBS or not action.rest
    return is_named and verb in words.COMMANDS and action.noun not in words.REPORT_NOUNS


def _reading(entry: OperationEntry, actions: Actions) -> str:
    """The word by which a POST says that it reads."""
    if found := _found(words.CJK_READING, _title(entry)):
        return found
    if segments(entry) == ["query"] and actions.identifier.verb not in words.FETCHING_VERBS:
        return ""  # with nothing named to query, it takes statements
    of_one = _is_about_one(entry)  # "Classify a ticket" changes it; "Classify a text" answers
    for action in actions.titles:
        verb = action.verb
        if action is not actions.summary and action is not actions.description and _is_resource(verb, entry):
            continue
        is_buried = not action.opens and not action.closes  # as in the name of a setting
        if verb in words.FETCHING_VERBS and not is_buried:
            return verb
        if verb in words.COMPUTING_VERBS and not is_buried and (action.rest or action is not actions.summary):
            return verb
        texts = [action.text, *([actions.description.text] if actions.description.verb == verb else [])]
        if action.opens and _found(words.READING_PHRASES, *texts):
            return verb
        if verb in words.ANALYSING_VERBS and not of_one and not is_buried:
            return verb
        is_check = action.opens_with({"check"}) or (verb == "validate" and not is_buried)
        if is_check and _only_checks(entry, actions):
            return verb
        if verb == "verify" and not of_one and actions.path.text in words.RECORDS:
            return verb
        if verb in words.FETCHING_NOUN_VERBS and _is_used_as_verb(action, actions, of_one=of_one):
            return verb
    if _only_returns(entry, actions):
        return "return"
    if of_one or any(action.verb not in {"", "identify", *words.LIGHT_VERBS} for action in actions.all):
        return ""
    return _found(words.QUESTIONS, actions.identifier.text, actions.path.text, actions.summary.text)


def _reading_by_shape(entry: OperationEntry, actions: Actions) -> str:
    """Why a POST only reads, where its words allow that and what it takes and gives shows it."""
    shape, verbs = entry.shape, [action.verb for action in actions.titles if action.verb]
    if "201" in (entry.operation.responses or ()) or _hands_out_credentials(entry, actions):
        return ""
    asks = not words.FETCHING_NOUN_VERBS.isdisjoint(verbs) or shapes.is_paged_search(shape)
    if asks and shapes.is_search(shape) and not _does_more(entry, actions, harmless={"select"}):
        return "takes criteria and returns a list"
    if not shapes.keeps_nothing(shape) or _does_more(entry, actions, harmless=words.PROCESSING_VERBS):
        return ""
    names = [action.core.text for action in actions.names]
    if (shown := _found(words.PRESENTING, *names)) and shapes.answers(shape):
        return _says(shown)
    if "{" in entry.path.rpartition("/")[0] or _found(words.KEPT_THINGS, *names, " ".join(split(entry.path))):
        return ""
    processing = words.PROCESSING_VERBS if shapes.has_content(shape) else words.CONVERTING_VERBS
    found = [verb for verb in verbs if verb in processing]
    if found and shapes.is_self_contained(shape) and _gives_content(entry, actions):
        return f"{_says(found[0])}, and names nothing stored"
    answer = _found(words.ANSWERS, *names) if shapes.answers(shape) and not _is_about_one(entry) else ""
    return _says(answer) if answer and not verbs else ""


def _gives_content(entry: OperationEntry, actions: Actions) -> bool:
    """Whether the reply is a file, or the operation is said to work on content and does more than acknowledge it."""
    shape = entry.shape
    if shape.replies_with_file:
        return True
    only_acknowledges = shape.reply and not shapes.answers(shape)
    return not only_acknowledges and bool(_found(words.CONTENT, *(action.text for action in actions.titles)))


def _only_checks(entry: OperationEntry, actions: Actions) -> bool:
    """Whether it checks what the caller sends. To validate a stored thing or a one-time code is to change it."""
    parents = {singular(word) for part in segments(entry)[:-1] for word in split(part)}
    path = actions.path
    has_own_object = path.opens_with({"check", "validate"}) and path.noun not in {"", *parents}  # /zones/{id}/checkName
    if (_is_about_one(entry) and not has_own_object) or _is_resource("check", entry):
        return False
    return not _found(words.PROOFS, _opening(entry, 2), " ".join(split(entry.path)), actions.identifier.text)


def _only_returns(entry: OperationEntry, actions: Actions) -> bool:
    """Whether the title is "Returns ...", and not of what a write would have made: "Returns the pet" at `/pets`."""
    if any(action.verb not in ("", "return") for action in actions.all):
        return False
    title = split(_title(entry))
    if title[:1] in (["return"], ["returns"]) and not words.INQUIRIES.isdisjoint(split(entry.path)):
        return True
    if title[:1] != ["returns"] or words.OUTCOMES.search(" ".join(title)):
        return False
    return set(map(singular, split(entry.path))).isdisjoint(title[1:5])


def _is_about_one(entry: OperationEntry) -> bool:
    return "{" in "".join(segments(entry)[-2:])


def _is_resource(word: str, entry: OperationEntry) -> bool:
    """Whether the path has the word as a noun, as `/lists` and `/search/reindex` do, and `/search/users` does not."""
    *parents, last = [part.lower() for part in segments(entry)] or [""]
    if word in words.SURE_VERBS or word == last:
        return False
    return plural(word) in (*parents, last) or (word in parents and "{" not in last and singular(last) == last)


def _is_used_as_verb(action: StatedAction, actions: Actions, *, of_one: bool) -> bool:
    """Tells "List orders" and `/orders/list` from "Mailing list" and `/boards/{id}/list`."""
    if action is actions.path:
        is_of_many = not of_one and not action.rest
        return is_of_many and action.verb in ("list", "filter", "count", "query")
    return action.opens and (bool(action.rest) or action is actions.selector)


def _does_more(entry: OperationEntry, actions: Actions, harmless: Collection[str] = ()) -> bool:
    """Whether anything casts doubt on a POST that seems to read. The `harmless` verbs cast none."""
    if _succeeds_as_write(entry, actions) or shapes.starts_job(entry.shape):
        return True
    if actions.path.text in ("read", "view") and _is_about_one(entry):  # marks it as seen
        return True
    if actions.summary.verb == "return" and "return" in map(singular, split(entry.path)):  # gives something back
        return True
    verbs = {*actions.identifier.verbs, *actions.summary.verbs}
    # The path and the description are loose with words: "Get an order" may be at /order, and "Accepts a list of ids".
    loose = {*actions.description.verbs} - {"accept"}
    if actions.identifier.verb in words.COMPUTING_VERBS | words.ANALYSING_VERBS:  # what it generates is the answer
        loose -= {"generate"}
    if shapes.keeps_nothing(entry.shape) and any(action.verb in _ANSWERING_VERBS for action in actions.names):
        loose -= {"generate", "send", "assign", "apply"}  # "Send an image, and get the text that it shows"
    # "Calculate the fill rate", at /fill-rate, rates nothing.
    is_noun = not actions.path.opens and actions.path.verb in (*actions.identifier.rest, *actions.summary.rest)
    in_path = set() if is_noun else {*actions.path.verbs}
    if actions.identifier.verb in words.FETCHING_VERBS:
        loose |= in_path
    else:
        verbs |= in_path
    verbs |= loose & (words.SURE_VERBS | words.COMMANDS | words.DESTRUCTIVE_VERBS | {"query"})
    if verbs - words.HARMLESS_VERBS - words.LIGHT_VERBS - {*harmless}:
        return True
    if _found(words.NOT_ONLY_READING, *(action.text for action in actions.all if action is not actions.path)):
        return True
    title, opening = _title(entry), _opening(entry, 3)
    if words.CJK_CHANGING.search(title) or words.CJK_DESTRUCTIVE.search(title):
        return bool(words.CJK_JOINED.search(title)) or not words.CJK_READING.search(title) or _acts_in_cjk(title)
    if "query" in verbs | {*actions.summary.rest} and words.STATEMENTS.search(f"{entry.path.lower()} {opening}"):
        return True
    if _is_open_query(entry, actions) and not shapes.is_search(entry.shape):
        return True
    return "graphql" in entry.path.lower() or bool(_found(words.SIDE_EFFECTS, opening) or _warning(entry))


def _succeeds_as_write(entry: OperationEntry, actions: Actions) -> bool:
    """Whether it succeeds only with a status that says "created", "accepted" or "done"."""
    successes = {status for status in entry.operation.responses or () if status.startswith("2")}
    if successes == {"201"} and shapes.is_search(entry.shape):  # some frameworks answer every POST with 201
        return not any(action.verb in words.FETCHING_VERBS for action in actions.names)
    if successes == {"204"} and actions.path.verb == "validate":  # there is nothing to say of a valid value
        return not shapes.is_self_contained(entry.shape)
    return bool(successes) and successes <= {"201", "202", "204"}


def _is_open_query(entry: OperationEntry, actions: Actions) -> bool:
    """Whether it is called "Query" and does not say of what, as `/companies/query` does. It may take statements."""
    if _found(words.OPEN_QUERY, actions.identifier.text, actions.summary.text, actions.description.text):
        return True
    if "query" not in (actions.identifier.text, actions.summary.text):
        return False
    parent = "".join(segments(entry)[-2:-1]).lower()
    verbs = words.FETCHING_VERBS | {"query"}
    is_explained = any(action.verb in verbs and action.rest for action in (actions.summary, actions.description))
    return singular(parent) == parent and not is_explained


def _acts_in_cjk(title: str) -> bool:
    """Whether a title opens or ends with a verb that writes, as "创建列表" (create a list) does."""
    patterns = (words.CJK_CHANGING, words.CJK_DESTRUCTIVE)
    matches = [match for pattern in patterns for match in pattern.finditer(title)]
    verb_is_last = title.endswith(("查询", "取得", "検索", "照会", "する", "します"))
    return any(match.end() == len(title) or (match.start() == 0 and not verb_is_last) for match in matches)


def _hands_out_credentials(entry: OperationEntry, actions: Actions) -> bool:
    objects = [re.split(" (?:of|for|by|from|with|to|in) ", action.text)[0] for action in actions.all]
    return bool(_found(words.CREDENTIALS, *objects) or words.CJK_CREDENTIALS.search(_title(entry)))


def _warning(entry: OperationEntry) -> str:
    return _found(
        words.SAYS_DESTRUCTIVE, f"{entry.operation.summary or ''} {entry.operation.description or ''}".lower()
    )


def _harm(entry: OperationEntry, actions: Actions) -> str:
    """The words by which a write says that it is costly or hard to undo."""
    if found := _found(words.CJK_DESTRUCTIVE, _title(entry)) or _warning(entry):
        return found
    if actions.identifier.verb in ("untrash", "undelete"):  # "Removes it from the trash"
        return ""
    literal = next((part for part in reversed(segments(entry)) if "{" not in part), "")
    if _is_mild(entry, actions) and not _found(words.RISKY_PHRASES, " ".join(split(literal))):
        return ""
    mild = _mild_words(entry, actions)
    for action in actions.all:
        if verbs := [verb for verb in action.verbs if verb in words.DESTRUCTIVE_VERBS and verb not in mild]:
            return verbs[0]
    named = (*actions.identifier.rest, *actions.path.rest, *(() if actions.summary.verb else actions.summary.rest[-1:]))
    if verbs := [word for word in named if word in words.DESTRUCTIVE_VERBS - words.DESTRUCTIVE_OR_NOUN]:
        return verbs[0]
    if joined := words.RUN_TOGETHER.match(literal.lower()):
        return joined[0]
    collection = fuse(map(singular, split(literal)))[-1:]
    subjects = [action.noun for action in actions.names if action is not actions.path]
    if risky := [noun for noun in (*subjects, *collection) if noun in words.RISKY_NOUNS]:
        return risky[0]
    if not shapes.is_profile(entry.shape) or collection != ["user"]:
        subjects += words.RISKY_COLLECTIONS.intersection(collection)
    if risky := [noun for noun in subjects if noun in words.RISKY_SUBJECTS - mild]:
        return risky[0]
    return _risky_phrase(entry, actions, literal)


def _harm_by_shape(entry: OperationEntry, actions: Actions) -> str:
    """Why a write is costly or hard to undo, where only its fields show it."""
    if {action.verb for action in actions.titles} & (words.FETCHING_VERBS | words.COMPUTING_VERBS):
        return ""
    if field := shapes.risky_field(entry.shape):
        return f'takes "{field}"'
    if entry.method == "POST" and shapes.gives_key(entry.shape):
        return "returns a key"
    return "takes an amount and an account" if shapes.pays_someone(entry.shape) else ""


def _is_mild(entry: OperationEntry, actions: Actions) -> bool:
    """Whether the whole title is of something harmless, such as a note on a payment, whatever words are near it."""
    title = next((action for action in (actions.summary, actions.identifier, actions.path) if action.verb), None)
    if not title:
        return False
    text = " ".join(word for word in split(title.core.text) if word not in ARTICLES)
    if words.DESTRUCTIVE_VERBS.intersection(verb for action in actions.all for verb in action.verbs) - {*title.verbs}:
        return False
    if shapes.only_describes(entry.shape) and words.PROFILE.fullmatch(_UPSERT.sub("update", text)):
        return True
    return bool(words.MILD.fullmatch(text) or (words.PROFILE.fullmatch(text) and shapes.is_profile(entry.shape)))


def _mild_words(entry: OperationEntry, actions: Actions) -> set[str]:
    """The words that are risky elsewhere and harmless here, as "user" is in "Follow a user"."""
    title = actions.summary if actions.summary.verb else actions.identifier
    about = split(f"{entry.path} {_opening(entry, 2)}")
    if words.PAID.search(" ".join(about)):
        return set()
    nouns = [singular(word) for word in title.rest if word not in ARTICLES]
    if title.verb in ("block", "unblock"):
        return {title.verb} if words.WORK_ITEMS & {*nouns[:1]} else set()
    subscribes = title.verb == "subscribe" or title.noun == "subscription"
    is_for_news = subscribes and not words.NEWS_SOURCES.isdisjoint(nouns)
    return {"user", "account", "subscription"} if is_for_news or title.verb in words.SOCIAL_VERBS else set()


def _risky_phrase(entry: OperationEntry, actions: Actions, collection: str) -> str:
    names = [action.text for action in actions.names]
    path = " ".join(split(entry.path))
    if actions.path.verb and not actions.path.rest:  # /servers/{id}/stop says "stop servers"
        parents = [part for part in segments(entry)[:-1] if "{" not in part and part != "actions"]
        names.append(" ".join((actions.path.verb, *split("".join(parents[-1:])))))
    return (
        _found(
            words.RISKY_COMMANDS,
            *names,
            actions.description.text,
            path,
            " ".join(split(entry.operation.operationId or "")),
        )
        or _found(words.RISKY_PHRASES, *names, " ".join(split(collection)))
        or _found(words.RISKY_AREAS, path, " ".join(split(entry.operation.operationId or "")))
        or _found(words.RISKY_OPENINGS, _opening(entry, 2))
    )
