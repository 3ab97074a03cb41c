"""Takes the answers that a model of the user's own wrote to a file."""

from collections.abc import Iterable

from tqdm import tqdm

from skillgen.project.drafts import Draft
from skillgen.tools.drafting.files import AnsweredSkill
from skillgen.tools.drafting.questions import asks_for_more, was_asked
from skillgen.tools.drafting.run import ANSWER, Drafting, is_whole
from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.language import no_such_skill

_EARLIER = "an earlier version"


def check_answers(
    drafting: Drafting, answers: Iterable[AnsweredSkill]
) -> tuple[dict[str, Draft], list[tuple[int, str]]]:
    """Return the best draft for each skill, and what there is to say about some lines.

    An answer that was taken before is passed over, so a file may grow, and edits of `drafts.yaml` outlast it.
    """
    names = {skill.id: name for name, skill in drafting.skills.items()} | {name: name for name in drafting.skills}
    drafts, notes = dict[str, Draft](), list[tuple[int, str]]()
    in_order = sorted(answers, key=lambda answer: asks_for_more(answer.question_id))
    for line, question_id, reply in tqdm(in_order, "Checking", unit="draft", leave=False, disable=None):
        if reply.skill not in names:
            notes.append((line, no_such_skill(reply.skill, drafting.skills)))
            continue
        name = names[reply.skill]
        skill, stored = drafting.skills[name], drafting.stored.get(name, Draft())
        earlier, is_current = drafts.get(name), was_asked(question_id, skill)
        content = ascii((is_current, reply.model_dump(exclude_defaults=True)))
        attempt = f"{ANSWER} {short_digest(content, 6)} on {skill.basis}"
        if not drafting.is_chosen(name) or (attempt in stored.tried and not drafting.redo):
            continue
        if not is_current and drafting.is_fresh(name):
            notes.append((line, f"This is not for {name} as it is now, so the draft that it has stays."))
            continue
        reply = reply.model_copy(deep=True)
        for boundary in reply.not_for:
            boundary.use = names.get(boundary.use, boundary.use)
        base = earlier if earlier and earlier.content() else None
        draft = drafting.checked(name, reply, adding=asks_for_more(question_id), base=base)
        if not is_current:
            notes.append((line, f"{name} has changed, or the id is wrong. What fits is kept, and it is asked again."))
            draft = draft.but(drafted_from=_EARLIER)
        tried = [*(earlier.tried if earlier else ()), attempt, *drafting.attempts_to_extend(name)]
        drafts[name] = max(draft, earlier or draft, key=_worth).but(tried=tried)
    return drafts, notes


def _worth(draft: Draft) -> tuple[bool, bool, bool]:
    return bool(draft.content()), draft.drafted_from != _EARLIER, is_whole(draft)
