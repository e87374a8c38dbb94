"""What a column's name and cells say about it, where the name is not one of the usual ones."""

import re
from collections.abc import Callable
from statistics import fmean

from reviewtui.importers.name_patterns import MODEL_FAMILY
from reviewtui.importers.tables.cells import decoded, is_prose, messages_in, replies_in, text_of
from reviewtui.importers.tables.columns import NAMES, Sample, folded, is_row_list, named

# A name with such a word says something about a text, and is not that text.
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


def words(path: str) -> list[str]:
    """The words of a name, as in userQuery, user_query or 'User query 2'."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", "_", path).lower())


def is_called(path: str, names: re.Pattern[str]) -> bool:
    """Whether a word of the column's own name is one of these, and none makes it a remark on that."""
    own = words(path.rpartition(".")[2]) or words(path)
    return any(map(names.fullmatch, own)) and not is_remark(path)


def is_remark(path: str) -> bool:
    return any(map(_METADATA_WORD.fullmatch, words(path.rpartition(".")[2])))


def texts(sample: Sample, path: str) -> list[str]:
    return [text_of(each).strip() for each in sample.filled(path)]


def _mostly(sample: Sample, path: str, test: Callable[[str], object]) -> bool:
    found = texts(sample, path)
    return 2 * sum(bool(test(text[:2000])) for text in found) > len(found)


def holds_prose(sample: Sample, path: str) -> bool:
    """Whether the cells are sentences, and not labels, addresses or lists."""
    first = next(iter(sample.filled(path)), None)
    is_list = isinstance(listed := decoded(first), list) and not messages_in(listed)
    return not is_list and _mostly(sample, path, is_prose)


def holds_questions(sample: Sample, path: str) -> bool:
    return holds_prose(sample, path) and _mostly(sample, path, _QUESTION.search)


def holds_addresses(sample: Sample, path: str) -> bool:
    return _mostly(sample, path, re.compile(r"(\w+://|/)\S+").fullmatch)


def variety(sample: Sample, path: str) -> int:
    return len(set(texts(sample, path)))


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


def length(sample: Sample, path: str) -> float:
    return fmean([len(text_of(each)) for each in sample.filled(path)[:50]] or [0])


def _texts(sample: Sample, path: str) -> list[str]:
    return [text_of(each).strip() for each in sample.values(path)]


def is_text(sample: Sample, path: str) -> bool:
    texts = (text_of(each).strip().lower() for each in sample.filled(path)[:50])
    return any(not re.fullmatch(r"[-\d.,e%]*|true|false|pass|fail", text) for text in texts)


def holds_replies(sample: Sample, path: str) -> bool:
    """Whether the column holds conversations in which a model has spoken."""
    cells = sample.filled(path)[:20]
    if folded(path) == "choices":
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


def is_picked_out(sample: Sample, path: str, answers: list[str]) -> bool:
    """Whether many replies all end in the column's value. No model agrees with the gold so well."""
    if len(answers) != 1 or length(sample, answers[0]) < 3 * length(sample, path):
        return False
    pairs = zip(map(text_of, sample.values(path)), map(text_of, sample.values(answers[0])), strict=True)
    endings = [value in re.findall(r"[\w.-]*\w", reply[-_SHORT:]) for value, reply in pairs if value]
    return len(endings) >= 20 and all(endings)


def hinted(sample: Sample, paths: list[str]) -> list[str]:
    """The columns whose names only suggest a reply, such as gpt4_answer."""
    words = {path: re.sub("(?<=[a-z])(?=[A-Z])", "_", path).lower() for path in paths}
    return [
        path
        for path, name in words.items()
        if _HINT.search(name) and not _ABOUT_AN_ANSWER.search(re.sub(r"^model|choices\.", "", name))
        if is_text(sample, path) or (name.endswith("answer") and sample.filled(path))
    ]


def _is_named(name: str) -> bool:
    return bool(_BY_A_MODEL.fullmatch(name) or _REPLY.fullmatch(name)) or name in _OFTEN_GOLD


def could_be_answers(header: list[str]) -> bool:
    return any(_is_named(folded(name)) for name in header)


def candidates(sample: Sample, free: list[str]) -> list[str]:
    """The columns that could hold the answer, likeliest first. One alone settles it."""
    found = [name for name in free if _is_named(folded(re.sub(r" \(\d+\)$", "", name)))]
    found = [name for name in found if sample.filled(name)] or found[:1]
    taken = {*found, *named("prompt", free)}
    found += [
        name
        for name in free
        if name not in taken and holds_replies(sample, name)
        if not any(_texts(sample, name) == _texts(sample, other) for other in found)
    ]
    gold = [name for name in found if folded(name) in _OFTEN_GOLD]
    others = [name for name in found if name not in gold]
    rest = [name for name in free if name not in found and folded(name) not in _USUAL]
    if not found:
        return named("answer", free) if not hinted(sample, rest) else []
    if not others:
        longer = [
            name
            for name in free
            if folded(name) in _VAGUE
            and is_text(sample, name)
            and length(sample, name) > 2 * length(sample, gold[0]) < 2 * _SHORT
        ]
        if rivals := hinted(sample, rest) + longer:
            return rivals + gold
    # Where the gold has a column of its own, an 'answer' with other texts is something else.
    references = [sample.values(name) for name in named("reference", free)]
    answers = [name for name in gold if folded(name) != "output"]
    if others and (not references or any(sample.values(name) in references for name in answers)):
        found = [name for name in found if name not in answers]
    found.sort(key=lambda name: -length(sample, name))
    longest = length(sample, found[0])
    # A letter or a number that was picked out of the reply is not the reply.
    found = [
        name
        for name in found
        if name == found[0]
        or not (
            sample.values(name) == sample.values(found[0])
            or (
                re.search("pred|answer", folded(name))
                and 3 * length(sample, name) < min(longest, 3 * _SHORT)
                and folded(found[0]) not in ("answer", "answers")
            )
        )
    ]
    by_a_model = [name for name in found if _BY_A_MODEL.fullmatch(folded(name))]
    if len(by_a_model) == 1 and not references and all(name in by_a_model + gold for name in found):
        return by_a_model
    is_far_longer = longest > 3 * length(sample, found[-1])
    return sorted(found, key=lambda name: name in gold and not (is_far_longer and name == found[0]))


_USUAL = {folded(name) for tiers in NAMES.values() for tier in tiers for name in tier.split()}
