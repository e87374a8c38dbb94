"""What a column's name and cells say about it, where the name is not one of the usual ones."""

import re
from collections.abc import Callable
from statistics import fmean

from reviewtui.importers.name_patterns import MODEL_FAMILY
from reviewtui.importers.tables.cells import cell_text, decoded, has_several_words, messages_in, replies_in
from reviewtui.importers.tables.columns import NAMES, Sample, column_key, is_row_list, named

# A column with such a word in its name describes a text, as prompt_tokens does, and does not hold it.
_METADATA_WORD = re.compile(
    "ids?|idx|index|num|number|tokens?|len|length|count|type|kind|name|url|path|file|hash|score|rating|label"
    "|time|latency|lang|language|category|version|template|system|criteria|judge|grader|error|status|expected"
    "|gold|reference|ideal|correct|reasoning|thinking|thoughts?|analysis|explanation|feedback|notes?|comments?"
)
_QUESTION = re.compile(
    r"[?？؟]|^\W*(what|why|how|who|when|where|which|write|explain|describe|give|list|tell|create|summari[sz]e"
    r"|translate|solve|find|generate|consider|please|can you|imagine)\b",
    re.IGNORECASE,
)
_MODEL_WORDS = {"model", "llm", "engine", "modelo", "modell", "modèle", "модель", "模型", "speaker"}
_OTHER_MODELS = {"judge", "grader", "eval", "evaluator", "embedding", "reward", "type", "size", "version"}


def _snake_case(path: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", path).lower()


def words(path: str) -> list[str]:
    """The words of a name, as in userQuery, user_query or 'User query 2'."""
    return re.findall(r"[^\W\d_]+|\d+", _snake_case(path))


def is_called(path: str, names: re.Pattern[str]) -> bool:
    """Whether a word of the column's own name is one of these, and none marks it as metadata."""
    own = words(path.rpartition(".")[2]) or words(path)
    return any(map(names.fullmatch, own)) and not is_metadata(path)


def is_metadata(path: str) -> bool:
    return any(map(_METADATA_WORD.fullmatch, words(path.rpartition(".")[2])))


def _filled_texts(sample: Sample, path: str) -> list[str]:
    return [cell_text(each).strip() for each in sample.filled(path)]


def _mostly(sample: Sample, path: str, test: Callable[[str], object]) -> bool:
    found = _filled_texts(sample, path)
    return 2 * sum(bool(test(text[:2000])) for text in found) > len(found)


def holds_prose(sample: Sample, path: str) -> bool:
    """Whether the cells are sentences, and not labels, addresses or lists."""
    first = next(iter(sample.filled(path)), None)
    is_list = isinstance(listed := decoded(first), list) and not messages_in(listed)
    return not is_list and _mostly(sample, path, has_several_words)


def holds_questions(sample: Sample, path: str) -> bool:
    return holds_prose(sample, path) and _mostly(sample, path, _QUESTION.search)


def holds_addresses(sample: Sample, path: str) -> bool:
    return _mostly(sample, path, re.compile(r"(\w+://|/)\S+").fullmatch)


def variety(sample: Sample, path: str) -> int:
    """How many different texts the column holds."""
    return len(set(_filled_texts(sample, path)))


def is_constant(sample: Sample, path: str) -> bool:
    return len(sample.filled(path)) > 2 and variety(sample, path) == 1


def model_column(sample: Sample, paths: list[str]) -> str | None:
    """The column that seems to name each row's model, by its cells or else by its name."""
    short = [
        path
        for path in paths
        if len(cells := sample.filled(path)) == len(sample.values(path))
        and all(isinstance(each, str) and len(each) < 80 and re.search(r"[^\W\d]", each) for each in cells)
        and variety(sample, path) <= max(12, len(cells) // 2)
        and not _OTHER_MODELS.intersection(words(path))
        and not _mostly(sample, path, lambda text: len(text.split()) > 5)
    ]
    known = [
        path
        for path in short
        if _mostly(sample, path, lambda text: MODEL_FAMILY.match(text.rpartition("/")[2]))
    ]
    called = [
        path for path in short if _MODEL_WORDS.intersection([w for w in words(path) if w != "name"][-1:])
    ]
    return next(iter([path for path in known if path in called] or known or called), None)


# Which column holds what the model wrote, as opposed to the gold or a letter picked out of the reply.

_WRITTEN = "(answer|response|output|completion|generation|prediction|reply|text|solution|patch|result)s?"
# Names that say a model wrote it.
_BY_A_MODEL = re.compile(
    f"(model|llm|ai|bot|assistant|generated|gen|predicted|pred|actual|raw){_WRITTEN}"
    "|preds?|predict|predicted|predictions?|generated|generations?"
)
_REPLY = re.compile("(response|output|completion)s?|reply|replies|resps")
# Data sets keep their gold under these names too.
_OFTEN_GOLD = ("answer", "answers", "output")
_HINT = re.compile(
    "answer|response|output|completion|generat(ed|ion)|predict|reply|gpt|claude|llama|gemini|gemma|mistral|qwen"
    r"|deepseek|chosen|rejected|(^|[\W_])preds?($|[\W_])"
)
_VAGUE = ("text", "result", "content", "code", "solution", "raw", "summary", "translation", "hypothesis")
_ABOUT_AN_ANSWER = re.compile(
    r"(^|[\W_])(tokens?|time|ms|len|length|ids?|idx|index|scores?|format|type|count|correct|expected|gold|"
    r"golden|reference|ref|true|truth|target|gt|ideal|judge|judgement|eval|rating|label|choices|options|"
    r"train|training|human|info|latency|cost|analysis|reasoning|thinking|error|"
    r"prompt|input|key|explanation|reason|status|model|file|path|url)($|[\W_])"
)
_SHORT = 25
_USUAL = {column_key(name) for tiers in NAMES.values() for tier in tiers for name in tier.split()}


def mean_length(sample: Sample, path: str) -> float:
    return fmean([len(cell_text(each)) for each in sample.filled(path)[:50]] or [0])


def _all_texts(sample: Sample, path: str) -> list[str]:
    return [cell_text(each).strip() for each in sample.values(path)]


def is_text(sample: Sample, path: str) -> bool:
    """Whether any cell is more than a number or a verdict."""
    texts = (cell_text(each).strip().lower() for each in sample.filled(path)[:50])
    return any(not re.fullmatch(r"[-\d.,e%]*|true|false|pass|fail", text) for text in texts)


def holds_replies(sample: Sample, path: str) -> bool:
    """Whether the column holds conversations in which a model has spoken."""
    cells = sample.filled(path)[:20]
    if column_key(path) == "choices":
        return any(is_row_list(cell) and replies_in(cell) for cell in cells)
    # One that ends with the user's turn is a prompt, with example replies.
    chats = filter(None, map(messages_in, cells))
    return any(chat[-1]["role"] in ("assistant", "tool") for chat in chats)


def is_other_json(sample: Sample, path: str) -> bool:
    """Whether most cells are objects with texts somewhere inside, which a path should pick out."""
    cells = sample.filled(path)
    if 2 * sum(replies_in(each) is None for each in cells) <= len(cells):
        return False
    return any(is_text(sample, leaf) for leaf in sample.leaves([path]) if leaf != path)


def is_extracted(sample: Sample, path: str, answers: list[str]) -> bool:
    """Whether the column was extracted from the replies: too many end in its value for it to be the gold."""
    if len(answers) != 1 or mean_length(sample, answers[0]) < 3 * mean_length(sample, path):
        return False
    pairs = zip(map(cell_text, sample.values(path)), map(cell_text, sample.values(answers[0])), strict=True)
    endings = [value in re.findall(r"[\w.-]*\w", reply[-_SHORT:]) for value, reply in pairs if value]
    return len(endings) >= 20 and all(endings)


def hinted_answers(sample: Sample, paths: list[str]) -> list[str]:
    """The columns whose names only suggest a reply, such as gpt4_answer."""
    names = {path: _snake_case(path) for path in paths}
    return [
        path
        for path, name in names.items()
        if _HINT.search(name) and not _ABOUT_AN_ANSWER.search(re.sub(r"^model|choices\.", "", name))
        if is_text(sample, path) or (name.endswith("answer") and sample.filled(path))
    ]


def _is_answer_name(name: str) -> bool:
    return bool(_BY_A_MODEL.fullmatch(name) or _REPLY.fullmatch(name)) or name in _OFTEN_GOLD


def could_be_answers(header: list[str]) -> bool:
    return any(_is_answer_name(column_key(name)) for name in header)


def answer_candidates(sample: Sample, free: list[str]) -> list[str]:
    """The columns that could hold the answer, likeliest first. One alone settles it."""
    found = [name for name in free if _is_answer_name(column_key(re.sub(r" \(\d+\)$", "", name)))]
    found = [name for name in found if sample.filled(name)] or found[:1]
    taken = {*found, *named("prompt", free)}
    found += [
        name
        for name in free
        if name not in taken and holds_replies(sample, name)
        if not any(_all_texts(sample, name) == _all_texts(sample, other) for other in found)
    ]
    gold = [name for name in found if column_key(name) in _OFTEN_GOLD]
    others = [name for name in found if name not in gold]
    rest = [name for name in free if name not in found and column_key(name) not in _USUAL]
    if not found:
        return named("answer", free) if not hinted_answers(sample, rest) else []
    if not others:
        longer = [
            name
            for name in free
            if column_key(name) in _VAGUE
            and is_text(sample, name)
            and mean_length(sample, name) > 2 * mean_length(sample, gold[0]) < 2 * _SHORT
        ]
        if likelier := hinted_answers(sample, rest) + longer:
            return likelier + gold
    # Where the gold has a column of its own, an 'answer' with other texts is something else.
    references = [sample.values(name) for name in named("reference", free)]
    answers = [name for name in gold if column_key(name) != "output"]
    if others and (not references or any(sample.values(name) in references for name in answers)):
        found = [name for name in found if name not in answers]
    found.sort(key=lambda name: -mean_length(sample, name))
    longest = mean_length(sample, found[0])
    # A letter or a number that was picked out of the reply is not the reply.
    found = [
        name
        for name in found
        if name == found[0]
        or not (
            sample.values(name) == sample.values(found[0])
            or (
                re.search("pred|answer", column_key(name))
                and 3 * mean_length(sample, name) < min(longest, 3 * _SHORT)
                and column_key(found[0]) not in ("answer", "answers")
            )
        )
    ]
    by_a_model = [name for name in found if _BY_A_MODEL.fullmatch(column_key(name))]
    if len(by_a_model) == 1 and not references and all(name in by_a_model + gold for name in found):
        return by_a_model
    is_far_longer = longest > 3 * mean_length(sample, found[-1])
    return sorted(found, key=lambda name: name in gold and not (is_far_longer and name == found[0]))
