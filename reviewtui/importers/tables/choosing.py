"""Takes each field's column by its usual name. Where several fit, `doubts` has the user choose."""

import re
from collections.abc import Iterable
from functools import cached_property

from reviewtui.importers.tables.cells import are_options, cell_text, messages_in, replies_in
from reviewtui.importers.tables.columns import (
    NAMES,
    OPTION,
    Roles,
    Sample,
    cell_at,
    column_key,
    is_within,
    named,
)
from reviewtui.importers.tables.values import cause_of_failure, error_columns

WRITTEN = "(answer|response|output|completion|generation|prediction|pred)s?|generated|predicted|reply"
# These identify a case only where there is no prompt.
_FALLBACK_IDS = re.compile("(instance|custom|doc|problem|example|item|query)id|idx|index|key")
_PICKED = 25  # A value that was picked out of a reply is shorter than this.


class Columns:
    """The chosen columns, with the other fields found."""

    def __init__(self, sample: Sample, chosen: Roles) -> None:
        self.sample, self.chosen, self.roles = sample, chosen, dict(chosen)
        self.rivals: dict[str, list[str]] = {}  # By field, the columns that all have a name for it.
        if "answer" not in chosen:
            self._take("answer", self._answers())
        if self.of("answer")[1:]:
            self.roles.setdefault("model", self._models_beside(self.of("answer")))
        for ours in ("prompt", *NAMES):
            if ours not in (*self.roles, "answer", "context"):
                self._take(ours, self._prompts() if ours == "prompt" else self._named(ours))
        self.roles = {ours: tuple(paths) for ours, paths in self._by_content().items() if paths} | self.roles

    def of(self, ours: str) -> tuple[str, ...]:
        return self.roles.get(ours, ())

    def unread(self, paths: Iterable[str] | None = None) -> list[str]:
        """Of the columns, or of these paths, those of which nothing is read."""
        taken = [path for each in self.roles.values() for path in each]
        return [
            path
            for path in (self.sample.header if paths is None else paths)
            if not any(is_within(path, each) or is_within(each, path) for each in taken)
        ]

    @property
    def by_path(self) -> dict[str, str]:
        """What each column is taken for. One that holds the prompt and the answer is a chat."""
        chats = dict.fromkeys({*self.of("prompt")} & {*self.of("answer")}, "chat")
        return {path: ours for ours, paths in self.roles.items() for path in paths} | chats

    def is_picked(self, path: str, reply: str) -> bool:
        return 3 * self.sample.length(path) < min(self.sample.length(reply), 3 * _PICKED)

    def _take(self, ours: str, found: list[str]) -> None:
        """Columns that are empty, or hold the same as an earlier one, are no rivals."""
        if ours == "answer" and found[1:] and self._models_beside(found):
            self.roles[ours] = tuple(found)
        elif found:
            firsts = {
                tuple(cell_text(cell_at(row, path)).strip() for row in self.sample.rows): path
                for path in found[::-1]
                if found[1:] and self._has_text(path)
            }
            self.rivals[ours] = [path for path in found if path in firsts.values()] or found[:1]
            self.roles[ours] = (self.rivals[ours][0],)

    def _has_text(self, path: str) -> bool:
        return any(text for (text,) in self.sample.every(path))

    def _answers(self) -> list[str]:
        sample, free = self.sample, self.unread()
        sides = [name for name in free if self._models_beside([name])]
        if len(sides) > 1:
            return sorted(sides)
        found = named("answer", [name for name in free if named("answer", [name]) and self._has_text(name)])
        found = found or named("answer", free)
        taken = {*found, *named("prompt", free)}
        chats = [name for name in free if name not in taken and self._replies(name)]
        # Beside a model's turn, a plain 'answer' that says something else is the gold.
        is_plain = found and column_key(found[0]) == "answer"
        if chats and is_plain and sample.texts(found[0]) != sample.texts(chats[0]):
            found = []
        longest, *others = sorted([*found, *chats], key=lambda name: -sample.length(name)) or [""]
        guesses = (name for name in others if re.search("pred|answer", name.lower()))
        picks = [name for name in guesses if self.is_picked(name, longest)]
        return [name for name in (longest, *others) if name and name not in picks]

    def _replies(self, name: str) -> bool:
        # A conversation that ends with the user's turn is a prompt, with example replies.
        cells = self.sample.filled(name)[:20]
        if column_key(name) == "choices":
            return any(not are_options(cell) and replies_in(cell) for cell in cells)
        return any(chat[-1]["role"] in ("assistant", "tool") for chat in map(messages_in, cells) if chat)

    @cached_property
    def _model_columns(self) -> dict[str, str]:
        """By what else their names hold: model_a is under 'a'."""
        names = (name for name in self.sample.header if re.search("model|generator", column_key(name)))
        return {re.sub("model|generator|name", "", column_key(name)): name for name in names}

    def _models_beside(self, answers: Iterable[str]) -> tuple[str, ...]:
        """The columns that name each answer's model, as model_a does for response_a."""
        models = self._model_columns
        sides = [
            re.sub(f"{WRITTEN}|text", "", key) for key in map(column_key, answers) if re.search(WRITTEN, key)
        ]
        found = tuple(models[side] for side in dict.fromkeys(sides) if side and side in models)
        return found if len(found) == len(list(answers)) else ()

    def _prompts(self) -> list[str]:
        sample, free = self.sample, self.unread()
        own = [path for path in self.of("answer") if sample.has_spoken(path, "user")][:1]
        found = named("prompt", free) or own or [path for path in free if sample.has_spoken(path, "user")]
        whole, *parts = sorted(found, key=lambda name: -sample.length(name)) or [""]
        # A prompt that holds the question is all that the model was given, if each question has one prompt.
        inside = [
            name
            for name in parts
            if sample.holds(whole, name) and len(set(sample.every(whole))) == len(set(sample.every(name)))
        ]
        return [name for name in (whole, *parts) if name and name not in inside]

    def _named(self, ours: str) -> list[str]:
        found, prompt = named(ours, self.unread()), "".join(self.of("prompt"))
        # The object that holds the prompt is a data set's own row, with its options and its gold.
        if ours in ("options", "reference") and "." in prompt and prompt not in self.sample.header:
            beside = {each.rpartition(".")[2]: each for each in self.sample.inside(prompt.rpartition(".")[0])}
            names = named(ours, beside) or ["answer"] * (ours == "reference")
            found = self.unread(beside[name] for name in names if name in beside) or found
        return [
            path for path in found if ours != "options" or all(map(are_options, self.sample.filled(path)))
        ]

    def _by_content(self) -> dict[str, list[str]]:
        free, prompt = self.unread(), column_key("".join(self.of("prompt")))
        keys = {column_key(name): name for name in reversed(free)}
        gold = [keys[key] for key in ("answer", "answers", "solution") if key in keys]
        labels = {(each[1] or each[2]).zfill(2): keys[key] for key in keys if (each := OPTION.fullmatch(key))}
        # Columns named only a and b are more often a sum's operands.
        needed = {"0a", "0b", "0c" if len(labels.get("0a", "")) == 1 else "0b"}
        failed = {name: self._failures_in(name) for name in error_columns(free)}
        contexts = named("context", free)[:1]
        return {
            "id": [name for name in free if not prompt and _FALLBACK_IDS.fullmatch(column_key(name))][:1],
            "reference": [name for name in gold[:1] if not self._ends_each_reply(name)],
            "options": [labels[each] for each in sorted(labels)]
            * (needed <= labels.keys() or {"01", "02"} <= labels.keys()),
            # A prompt's own name says that it is all that was sent.
            "context": [name for name in contexts if prompt not in ("", "prompt") and self._is_needed(name)],
            # Instruction data sets keep the text to work on in a column of its own.
            "input": [keys[key] for key in keys if (prompt, key) == ("instruction", "input")],
            "error": [max(failed, key=failed.__getitem__)] if any(failed.values()) else [],
        }

    def _failures_in(self, name: str) -> int:
        rows = (each for path in self.of("answer") for each in self.sample.every(name, path))
        return sum(bool(cause_of_failure(name, mark, reply)) for mark, reply in rows)

    def _ends_each_reply(self, name: str) -> bool:
        """Whether too many replies end in the column's value for it to be the gold."""
        answer, texts = "".join(self.of("answer")), self.sample.texts
        pairs = zip(texts(name), texts(answer), strict=True)
        endings = [value in re.findall(r"[\w.-]*\w", reply[-_PICKED:]) for value, reply in pairs if value]
        return len(endings) >= 20 and all(endings) and self.is_picked(name, answer)

    def _is_needed(self, context: str) -> bool:
        """Whether a question is surely not whole without it: a context may be a retriever's or a grader's."""
        rows = set(self.sample.every(context, *self.of("prompt"), *self.of("id"), *self.of("model")))
        differs = len({row[1:] for row in rows}) < len(rows)
        is_quoted = any(text and text in asked for text, asked, *_ in rows)
        is_apart = self.sample.is_prose(context) and not is_quoted
        return is_apart and (differs or column_key(context) == "passage")
