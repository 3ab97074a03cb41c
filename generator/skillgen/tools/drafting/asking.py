"""Puts the questions to a provider's model, and asks once more for what was refused."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.pool import ThreadPool
from pathlib import Path

from skillgen.project.drafts import Draft
from skillgen.support.diagnostics import InputError
from skillgen.tools.drafting.prompts import MEANING, meaning_content, split_prompt
from skillgen.tools.drafting.questions import DraftQuestion, asks_for_more
from skillgen.tools.drafting.replies import SkillDrafts
from skillgen.tools.drafting.run import Drafting, DraftingResult, is_whole
from skillgen_runtime import Judge, JudgmentError, LanguageModel, ModelError
from skillgen_runtime.common.cache import cache_folder
from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.llm.model import LOW, Question
from skillgen_runtime.llm.providers import RejectedError

JUDGING_TOKENS = 600  # the model's own check of one draft
_MAX_TOKENS_PER_SKILL = 650
_SPARE_TOKENS = 600


def journal_of(drafting: Drafting, model: LanguageModel) -> Path:
    """Replies are kept here as they come, so that a run that is cut short pays for none of them again."""
    key = f"{drafting.package.resolve()} {model.name} {model.url}"
    return cache_folder() / f"drafting-{short_digest(key)}.jsonl"


class DraftingRun:
    def __init__(self, drafting: Drafting, model: LanguageModel) -> None:
        self._drafting, self._model = drafting, model
        self._errors: list[ModelError] = []
        self._lock = threading.Lock()  # the checks share an index

    def run(self, jobs: int, advance: Callable[[], None]) -> DraftingResult:
        drafting, answered = self._drafting, dict[str, Draft]()
        if drafting.wanted:
            self._model.prepare()
            self._open_journal()
            with ThreadPool(jobs) as pool:  # its threads are daemons, so an interrupt waits for no reply
                for drafts in pool.imap_unordered(self._answer, drafting.questions()):
                    answered |= drafts
                    for _ in drafts:
                        advance()
        outcome = drafting.conclude(answered, keep_refusals=False)
        outcome.error = min(self._errors, key=lambda error: isinstance(error, RejectedError), default=None)
        return outcome

    def _open_journal(self) -> None:
        journal = journal_of(self._drafting, self._model)
        try:
            journal.parent.mkdir(parents=True, exist_ok=True)
            journal.open("wb" if self._drafting.redo else "ab").close()
        except OSError as error:
            message, remedy = f"Replies cannot be kept here: {error.strerror}.", "Set SKILLGEN_CACHE to another folder."
            raise InputError("unwritable", journal.parent, message, remedy) from None
        self._model.remember_in(journal)

    def _answer(self, question: DraftQuestion) -> dict[str, Draft]:
        """Return the drafts for one question. After a failure that would meet every question, no more calls start."""
        drafts: dict[str, Draft] = {}
        if any(not isinstance(error, RejectedError) for error in self._errors):
            return drafts
        try:
            drafts.update(self._ask(question))
            with self._lock:
                refused = {name: draft.dropped for name, draft in drafts.items() if not is_whole(draft)}
                second_questions = self._drafting.questions(refused)
            for again in second_questions:
                for name, draft in self._ask(again):
                    if is_whole(draft) or not drafts[name].content():
                        drafts[name] = draft
        except ModelError as error:
            self._errors.append(error)
            return {name: draft for name, draft in drafts.items() if draft.content()}
        return drafts

    def _ask(self, question: DraftQuestion) -> Iterator[tuple[str, Draft]]:
        rules, data = split_prompt(question.prompt)
        answer = self._model.ask(
            Question(
                shape=SkillDrafts,
                messages=[{"role": "system", "content": rules}, {"role": "user", "content": data}],
                max_tokens=_SPARE_TOKENS + _MAX_TOKENS_PER_SKILL * len(question.skills),
                secrets=self._drafting.secrets,
            )
        )
        replies = {reply.skill: reply for reply in answer.value.drafts} if answer.value else {}
        for name in question.skills:
            draft = Draft(dropped=[answer.record.problem or "The answer had no draft for this skill."])
            if name in replies:
                with self._lock:
                    draft = self._drafting.checked(name, replies[name], adding=asks_for_more(question.id))
            yield name, self._judged(name, draft).but(tried=[self._drafting.attempt(name)])

    def _judged(self, name: str, draft: Draft) -> Draft:
        """Have the model check the meaning. It may reject a draft but not save one: a weak model approves anything."""
        if draft.use_when or draft.paraphrases:
            content, secrets = meaning_content(self._drafting.skills[name], draft), self._drafting.secrets
            with suppress(JudgmentError, RejectedError):
                found = Judge(self._model).judge_untraced(content, MEANING, reason_required=False, secrets=secrets)
                if found.verdict == "invalid" and found.confidence >= LOW:
                    return Draft(
                        dropped=[f"meaning: A check by the model found {found.invalid_type}. {found.note[:200]}"]
                    )
        return draft
