"""Whether a request asks for the very act of a skill. To cancel a thing is not to delete it."""

import re
import unicodedata
from collections.abc import Container, Iterator

from skillgen_runtime.language.terms import CJK, fold, gist
from skillgen_runtime.language.words import wordset
from skillgen_runtime.routing import intent
from skillgen_runtime.routing.entries import SearchEntry
from skillgen_runtime.routing.things import names_another_thing

# The verbs that mean each act. An underscore joins a verb to a particle that follows it anywhere.
_ACTS = {
    "delete": wordset(
        "delete remove drop wipe erase destroy clear purge prune trash nuke scrap discard get_rid take_off take_out "
        "take_down tear_down"
    ),
    "cancel": wordset("cancel abort scrap undo call_off"),
    "create": wordset(
        "create add make new insert place put register generate issue submit give grant invite order buy purchase "
        "set_up"
    ),
    "update": wordset("update edit change modify set rename replace adjust make put switch fix"),
}
_ENDING_ACTS = {"delete", "cancel"}
# Other words for a skill's own verb. They hold one way only: who says "cancel" has not asked to kill.
_SYNONYMS = {
    "cancel": wordset("kill"),
    "revoke": wordset("kill invalidate"),
    "disable": wordset("deactivate turn_off switch_off"),
    "deactivate": wordset("disable turn_off switch_off"),
    "enable": wordset("activate turn_on switch_on"),
    "activate": wordset("enable turn_on switch_on"),
    "detach": wordset("unlink disconnect"),
    "resume": wordset("unpause"),
}
_CJK_ACTS = {"delete": "删|移除|移出|去掉|清[除空理掉]|削除|消して|消去", "cancel": "取消|撤销|取り消|キャンセル"}
_CJK_NEGATED = re.compile(r"(别|不要|不用|不想|勿)[^，。,了]*|[^、。]*(ないで|せず)")
_NEGATED = re.compile(r"\b(not|never|without|don['’]?t|instead of|rather than|no need to)\b.*")
_QUOTED = re.compile(r""""[^"]*"|“[^”]*”|「[^」]*」|(?<!\w)'[^']*'(?!\w)""")
_CLAUSE_END = re.compile(r"[,;:.!?] |\n| (?:and|then|so|but) ")
_WORD = re.compile(r"#?\w[\w.@-]*\w|\w")  # whole, so that delete-old-rows holds no verb
_BEFORE_NOUNS = wordset("a an the my our your their")


def asks_for(request: str, skill: SearchEntry) -> bool:
    """Whether the request commands the skill's verb or one that means the same, or is one of its paraphrases."""
    verbs = _own_verbs(skill)
    acts = _acts(verbs) & _ENDING_ACTS or _acts(verbs)
    if _is_paraphrase(request, skill):
        # A model may have drafted it, so it cannot turn cancelling into deleting.
        asked_acts = _ending_acts(request)
        if not acts & _ENDING_ACTS or not asked_acts or acts & asked_acts:
            return True
    if acts & _ENDING_ACTS:
        return bool(acts & _ending_acts(request) or (verbs & _asked_verbs(request, verbs)) - _ACTS["create"])
    if CJK.search(request):
        return _cjk_asks_for(request, skill, acts)
    asked = _asked_verbs(request, verbs)
    made = {skill.name.rpartition("_")[2]} if acts == {"create"} else set()  # create_refund refunds
    return bool(asked & verbs or _acts(asked) & acts or any(clause[0] in made for clause in _commands(request)))


def asks_otherwise(request: str, skill: SearchEntry) -> bool:
    """Whether the request asks to cancel where the skill deletes, or the other way round."""
    acts = _acts(_own_verbs(skill)) & _ENDING_ACTS
    return bool(acts and _ending_acts(request) - acts) and not asks_for(request, skill)


def asks_of_another_thing(request: str, skill: SearchEntry, nouns: Container[str]) -> bool:
    """Whether each command to do the skill's act names something that the skill does not act on."""
    verbs = _own_verbs(skill)
    acts = _acts(verbs) & _ENDING_ACTS
    if (_acts(verbs) and not acts) or _is_paraphrase(request, skill):
        return False  # what is created or changed is often named by its parts: "change the name of the team"
    objects = []
    for clause in _commands(request):
        verb = next(_verbs_in(clause, verbs), "")
        if verb and (verb in verbs or _acts({verb}) & acts):
            start = clause.index(verb if verb in clause else verb.partition("_")[0])
            objects.append(clause[start + 1 :])
    return bool(objects) and all(names_another_thing(one, skill, nouns) for one in objects)


def _is_paraphrase(request: str, skill: SearchEntry) -> bool:
    """Whether only values and filler set the request apart from one of the skill's paraphrases."""
    asked = (gist(request), intent.is_question(request))
    return any(asked == (gist(text), intent.is_question(text)) for text in skill.paraphrases)


def _own_verbs(skill: SearchEntry) -> set[str]:
    """The first word of its name and of its summary, with their synonyms.

    If they name no act, a verb inside its name counts too, as in bulk_delete_messages.
    """
    name = skill.name.split("_")
    verbs = {name[0], *(word.removesuffix("s") for word in fold(skill.headline).split()[:1])}
    if not _acts(verbs):
        verbs |= {word for word in name if _acts({word}) & _ENDING_ACTS}
    return verbs.union(*(_SYNONYMS.get(verb, ()) for verb in verbs))


def _acts(verbs: set[str]) -> set[str]:
    return {act for act, meaning_it in _ACTS.items() if verbs & meaning_it}


def _ending_acts(request: str) -> set[str]:
    """Which of cancelling and deleting the request commands."""
    wanted = _cjk_command(request)
    spelled = {act for act, pattern in _CJK_ACTS.items() if re.search(pattern, wanted)}
    return spelled | (_acts(_asked_verbs(request, set())) & _ENDING_ACTS)


def _cjk_command(request: str) -> str:
    wanted = _CJK_NEGATED.sub("", _QUOTED.sub(" ", request))
    asks_a_question = re.search("谁|哪些|为什么|怎么|有没有|是不是|了吗|过吗|誰|なぜ|ましたか", wanted)
    return "" if asks_a_question else wanted


def _cjk_asks_for(request: str, skill: SearchEntry, acts: set[str]) -> bool:
    """No spaces show the verb. It stands at one end of the summary, or at the start of a paraphrase."""
    wanted = _cjk_command(request)
    intents = intent.intents(wanted)
    if intents == {"read"} or _ending_acts(request):
        return False
    summary = fold(skill.headline)
    ends = {summary[:2], summary[-2:], *(text[:2] for text in skill.paraphrases)}
    return bool(intents & acts) or any(CJK.fullmatch(end) and end in wanted for end in ends)


def _commands(request: str) -> list[list[str]]:
    """The words of each clause that is no question, without what is quoted or negated."""
    clauses = _CLAUSE_END.split(_QUOTED.sub(" ", unicodedata.normalize("NFKC", request)).lower())
    wanted = (_NEGATED.sub("", intent.without_courtesy(one)) for one in clauses if not intent.is_question(one))
    return [found for clause in wanted if (found := _WORD.findall(clause))]


def _asked_verbs(request: str, own: set[str]) -> set[str]:
    """The first verb of each command. A later one is part of a name, as in "stop nightly delete jobs"."""
    return {verb for clause in _commands(request) if (verb := next(_verbs_in(clause, own), None))}


def _verbs_in(clause: list[str], own: set[str]) -> Iterator[str]:
    for position, word in enumerate(clause):
        if position and clause[position - 1] in _BEFORE_NOUNS:
            continue
        phrasal = (f"{word}_{later}" for later in clause[position + 1 :])
        yield from (verb for verb in phrasal if verb in own or _acts({verb}))
        if word in own or _acts({word}) or intent.is_verb(word):
            yield word
