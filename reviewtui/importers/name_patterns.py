"""Patterns of file names, such as {case}/{model}.md: reads names by one, or suggests one for a folder."""

import re
import shlex
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from reviewtui.cases.parse import clean_name
from reviewtui.errors import Problem, UserError
from reviewtui.importers.batch import ImportOptions

FIELDS = ("case", "model", "category", "repeat")
MODEL_FAMILY = re.compile(
    r"(chat)?gpt|claude|sonnet|opus|haiku|gemini|gemma|(meta-|code)?llama|mi[sx]tral|qwen|deepseek|grok|kimi"
    r"|glm|openai|anthropic|phi-?\d|o[134](-|$)|model[-_ ]?([a-z]|\d+)$",
    re.IGNORECASE,
)
NameParts = dict[str, str]  # What a name gives for each of the pattern's fields.


class NamePattern:
    def __init__(self, text: str, flag: str = "--layout") -> None:
        self.text = text.replace("\\", "/").removeprefix("./")
        pieces = re.split(r"\{([^{}]*)\}", self.text)
        self._fixed, self.fields = pieces[::2], [name.strip().lower() for name in pieces[1::2]]
        if fault := self._fault():
            example = "{case}/{model}.md" if flag == "--layout" else "{case}/prompt.md"
            raise UserError(f"{flag} '{text}' {fault}.", f'Write it as in {flag} "{example}".')

    def _fault(self) -> str:
        if unknown := [name for name in self.fields if name not in FIELDS]:
            return f"has {{{unknown[0]}}}, which is none of {', '.join(f'{{{name}}}' for name in FIELDS)}"
        if "case" not in self.fields:
            return "has no {case}"
        if len(set(self.fields)) < len(self.fields):
            return "names a part twice"
        return "" if all(self._fixed[1:-1]) else "needs a sign between each two parts"

    def readings(self, name: str) -> list[NameParts]:
        """Every way in which the name fits: a_b_c fits {case}_{model} in two."""
        start, end = self._fixed[0], self._fixed[-1]
        if not name.startswith(start) or not name.lower().endswith(end.lower()):
            return []
        return list(self._splits(name[len(start) : len(name) - len(end)], 0))

    def _splits(self, rest: str, index: int) -> Iterator[NameParts]:
        field, sign = self.fields[index], self._fixed[index + 1]
        is_last = index == len(self.fields) - 1
        for end in [len(rest)] if is_last else [at for at in range(len(rest)) if rest.startswith(sign, at)]:
            value = clean_name(unquote(rest[:end]))
            if not value or "/" in rest[:end] or (field == "repeat" and not re.fullmatch(r"\d{1,9}", value)):
                continue
            for later in [{}] if is_last else self._splits(rest[end + len(sign) :], index + 1):
                yield {field: value, **later}

    def read_all(self, names: Iterable[str], ids: Container[str]) -> dict[str, list[NameParts]]:
        """The readings of each name that fits, without those that the ids or the other names rule out."""
        found = {name: readings for name in names if (readings := self.readings(name))}
        for name, readings in found.items():
            found[name] = [each for each in readings if each["case"] in ids] or readings
        shared = Counter(
            part for each in found.values() for part in {part for one in each for part in one.items()}
        )

        def support(reading: NameParts) -> list[int]:
            return [shared[part] for part in reading.items()]

        for name, readings in found.items():
            # A reading wins only if each of its parts is in as many names as that part of any other reading.
            best = list(map(max, zip(*map(support, readings), strict=True)))
            found[name] = [each for each in readings if support(each) == best] or readings
        return found


# Notices a folder that is not <model>/<case>.md, and words the command that would read it.

PROMPT_NAMES = ("prompt", "question", "input", "task", "instruction")
_SIGNS = ("/", "__", "--", " - ", "@", ".", "_", "-", " ")
_CASE = re.compile(r"(q|case|task|question|problem|prompt)[-_ ]?\d+", re.IGNORECASE)
_NO_MODEL = re.compile(r"answers|outputs?|responses|results|replies|completions|flat|data", re.IGNORECASE)


def suggest_layout(
    root: Path, files: list[Path], ids: Container[str], options: ImportOptions
) -> Problem | None:
    """Suggests a --layout where no file is named for a case. Only a warning lets the import go on."""
    if not files or options.layout:
        return None
    suffix = Counter(path.suffix for path in files).most_common(1)[0][0]
    names = [path.relative_to(root).as_posix() for path in files if path.suffix == suffix]
    found = []
    for pattern in _candidates(suffix):
        readings = pattern.read_all(names, ids)
        pairs = [(each[0]["case"], each[0]["model"]) for each in readings.values()]
        if 2 * len(pairs) > len(names) and (strength := _strength(root, pattern, pairs, ids, options)):
            found.append((strength, len(pairs), pattern, pairs))
    if not found:
        return None
    strength, _, pattern, pairs = max(found, key=lambda each: each[:2])
    case, model = next(pair for pair in pairs if pair[1].lower() not in PROMPT_NAMES)
    reading = f"the files may be named {pattern.text}, with '{case}' a case and '{model}' a model"
    command = _command(root, pattern, pairs, ids, options)
    if strength == 1 and options.create_cases:
        taken = f"each file is taken for a case, but {reading}"
        return Problem(
            str(root), f"{taken}. If so, delete these new cases and run:\n  {command}", warning=True
        )
    usual = f'--layout "{{model}}/{{case}}{suffix}"' if "/" in pattern.text else "--model NAME"
    otherwise = f"\nIf each file is named for its case alone, add {usual}." * options.create_cases
    return Problem(str(root), f"nothing was read: {reading}. If so, run:\n  {command}{otherwise}")


def _candidates(suffix: str) -> Iterator[NamePattern]:
    for sign in _SIGNS:
        yield NamePattern(f"{{case}}{sign}{{model}}{suffix}")
        if sign != "/":
            yield NamePattern(f"{{model}}{sign}{{case}}{suffix}")
    yield NamePattern(f"{{category}}/{{case}}/{{model}}{suffix}")


def _strength(
    root: Path,
    pattern: NamePattern,
    pairs: list[tuple[str, str]],
    ids: Container[str],
    options: ImportOptions,
) -> int:
    """How strongly the names speak for the pattern: 0 not at all, 1 only by their shape."""
    cases, parts = {case for case, _ in pairs}, {model for _, model in pairs}
    models = {each for each in parts if each.lower() not in PROMPT_NAMES}
    is_flat, own_name = "/" not in pattern.text, root.resolve().name
    is_one_models = options.model or MODEL_FAMILY.match(own_name) or root.resolve().parent.name == "answers"
    if (
        not models
        or any(map(MODEL_FAMILY.match, cases))
        or (is_flat and is_one_models and options.create_cases)
    ):
        return 0
    is_grid = len(cases) > 1 and len(models) > 1 and len(pairs) >= 0.75 * len(cases) * len(parts)
    are_known = 2 * sum(case in ids for case in cases) > len(cases)
    if are_known and (not options.create_cases or not is_flat or is_grid):
        return 5
    if sum(model not in models for _, model in pairs) == len(cases):
        return 4
    # One such name alone may be a case that asks about a model.
    are_models = all(map(MODEL_FAMILY.match, models)) and (len(models) > 1 or (is_flat and len(cases) > 1))
    if are_models or (not is_flat and all(map(_CASE.fullmatch, cases))):
        return 3
    if not is_flat or not is_grid or any(each.isdecimal() for each in models):
        return 0
    return 2 if _NO_MODEL.fullmatch(own_name) else int(not any(each.isdecimal() for each in cases))


def _command(
    root: Path,
    pattern: NamePattern,
    pairs: list[tuple[str, str]],
    ids: Container[str],
    options: ImportOptions,
) -> str:
    words = [shlex.join([*options.command, str(root)]), "--layout", f'"{pattern.text}"']
    prompts = {case: name for case, name in pairs if name.lower() in PROMPT_NAMES}
    new = {case for case, _ in pairs if case not in ids}
    if new & set(prompts):
        words += ["--prompts", f'"{pattern.text.replace("{model}", next(iter(prompts.values())))}"']
    if creates := bool(new - set(prompts)):
        words.append("--create-cases")
    if options.category or creates:
        words += ["--category", shlex.quote(options.category or root.resolve().name)]
    return " ".join([*words, *options.flags])
