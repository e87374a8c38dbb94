"""A prompt from a chat as a case, and the reply that it got as an answer."""

from datetime import UTC, datetime
from pathlib import Path

from reviewtui.answers.reasoning import split_reasoning
from reviewtui.capture.chats.history import Prompt, fingerprint
from reviewtui.capture.commits import HEADING
from reviewtui.cases.load import MAX_CASE_BYTES
from reviewtui.cases.model import DEFAULT_CRITERION, Case, Criterion
from reviewtui.cases.parse import MAX_NAME, clean_name
from reviewtui.cases.write import case_data, to_yaml
from reviewtui.errors import InputError
from reviewtui.files.names import slug
from reviewtui.records import Answer, Message, Ref, answer_hash
from reviewtui.store.workspace import Workspace
from reviewtui.text import MB, encodable, listing, one_line

_ID_END = 8


def _model(prompt: Prompt) -> str:
    return clean_name(one_line(prompt.turn.model))[:MAX_NAME] or "unknown"


def _is_one_model(prompt: Prompt) -> bool:
    return all(turn.model == prompt.turn.model for turn in prompt.turns if turn.replies)


def remarks_on(prompt: Prompt) -> list[str]:
    """Sentences on what the draft or its answer lacks, compared with the chat."""
    remarks = []
    if prompt.lacks:
        remarks.append(f"The chat had {', '.join(sorted(prompt.lacks))}, which this case lacks.")
    places = [
        f"the {part} of turn {number}" for number, turn in enumerate(prompt.turns, 1) for part in turn.blanked
    ]
    if places:
        remarks.append(f"A secret is blanked in {listing(places)}.")
    if not prompt.has_answer:
        remarks.append("It got no finished reply, so no answer is stored.")
    elif not _is_one_model(prompt):
        remarks.append("Another model wrote an earlier reply, so only the last is stored.")
    return remarks


def _answer(prompt: Prompt, case: Case) -> Answer:
    said: list[Message] = [{"role": "system", "content": case.system}] if case.system else []
    for turn in prompt.turns:
        said.append({"role": "user", "content": turn.prompt})
        said += [{"role": "assistant", "content": split_reasoning(turn.reply)[0]}] if turn.replies else []
    messages = tuple(said) if prompt.before and _is_one_model(prompt) else ()
    text, reasoning = split_reasoning(prompt.turn.reply)
    at = prompt.turn.at
    return Answer(
        ref=Ref(_model(prompt), 1, answer_hash(text, messages)),
        text=text,
        reasoning=reasoning,
        messages=messages,
        prompt_hash=case.prompt_hash,
        finish_reason=prompt.turn.finish_reason,
        ran_at=datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds") if at else None,
    )


def _key_of(case: Case) -> str:
    return fingerprint((case.prompt, *case.follow_ups), case.system or "")


class Drafts:
    """Makes cases of prompts, and knows the prompts that have one already."""

    def __init__(self, workspace: Workspace, category: str, criteria: tuple[str, ...]) -> None:
        self._workspace, self._category = workspace, category
        self._by_eye = tuple(map(Criterion, criteria or (DEFAULT_CRITERION,)))
        cases = workspace.cases.values()
        written = workspace.settings.as_written
        self._by_text = {_key_of(each): case for case in cases for each in (written(case), case)}
        # An id ends in its prompt's key, so an edited draft is still known.
        self._by_id = {each[-_ID_END:]: case for case in cases for each in case.ids}

    def known(self, prompt: Prompt) -> Case | None:
        return self._by_text.get(prompt.key) or self._by_id.get(prompt.key[:_ID_END])

    def _case(self, prompt: Prompt) -> Case:
        turns = prompt.turns
        first, *later = (encodable(turn.prompt) for turn in turns)
        case_id = clean_name(f"{slug(prompt.turn.prompt) or 'chat'}-{prompt.key[:_ID_END]}")
        system = encodable(turns[0].system) if turns[0].system.strip() else None
        return Case(case_id, self._category, first, system, tuple(later), by_eye=self._by_eye)

    def create(self, prompt: Prompt) -> Path | None:
        """Writes the prompt's case file. None if another capture has just made it."""
        case = self._case(prompt)
        is_large = prompt.size > MAX_CASE_BYTES // 20
        if is_large and len(to_yaml(case_data(case)).encode()) > MAX_CASE_BYTES - 999:
            raise InputError(prompt.turn.where, f"its case would be over {MAX_CASE_BYTES // MB} MB.")
        notes = (f"From {prompt.source}, {prompt.day}.", *remarks_on(prompt))
        path = self._workspace.add_case(case, HEADING + "".join(f"# {each}\n" for each in notes))
        self._by_text[prompt.key] = self._workspace.settings.effective(case)
        return path

    def store_answers(self, prompt: Prompt) -> list[str]:
        """Stores the replies of the models that have no answer yet, and names those."""
        case, asked = self._by_text.get(prompt.key), self._case(prompt)
        if not case or case.retired:
            return []
        if asked.prompt_hash not in (case.prompt_hash, self._workspace.settings.as_written(case).prompt_hash):
            return []
        evidence = self._workspace.evidence(case, ["answers"])
        # A chat that lacked the category's system prompt was another question, so its replies are stale.
        answers = {_model(each): _answer(each, asked) for each in (*prompt.others, prompt) if each.has_answer}
        stored = self._workspace.records_of(case, ["answers"])
        written = {each.ref.model for each in stored if isinstance(each, Answer)}
        new = [answer for model, answer in answers.items() if model not in {*written, *evidence.models}]
        if new:
            self._workspace.record(evidence, map(evidence.replacing, new))
        return [answer.ref.model for answer in new]
