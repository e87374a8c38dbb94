"""Hides the names that would tell who wrote an answer."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

from msgspec.structs import replace

from reviewtui.answers.fences import CODE_SPAN, fences
from reviewtui.answers.introductions import UNLISTED, UNLISTED_HINT, is_introduced
from reviewtui.answers.json_reply import with_letters
from reviewtui.answers.turns import Prompted, replies_of
from reviewtui.records import Answer

# Well-known models and makers, and the words in a contestant's name that point to them.


def _key_of(name: str) -> str:
    """The same for every spelling of a name."""
    return re.sub(r"[\W_]", "", name.lower())


def _word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Words in a model's name, and the names that give that model away.
_FAMILIES = {
    "gpt chatgpt openai o1 o3 o4 davinci codex": "GPT,ChatGPT,OpenAI,Open AI",
    "claude anthropic sonnet opus haiku": "Claude,Anthropic",
    "gemini gemma bard palm google": "Gemini,Gemma,Bard,PaLM,Google,DeepMind",
    "llama codellama meta": "Llama,Meta,Facebook",
    "vicuna lmsys": "Vicuna,LMSYS,Large Model Systems Organization",
    "alpaca": "Alpaca,Stanford",
    "mistral mixtral codestral ministral devstral magistral pixtral": "Mistral,Mixtral,Codestral,Le Chat",
    "qwen qwq": "Qwen,QwQ,Alibaba Cloud,Alibaba,Tongyi,Qianwen,通义千问,阿里云,阿里巴巴",
    "deepseek": "DeepSeek,深度求索",
    "grok xai": "Grok,xAI",
    "phi microsoft copilot wizardlm orca": "Phi,Microsoft,Copilot,WizardLM,Orca",
    "cohere aya commandr commanda c4ai": "Cohere,Command R,Command A,Aya,Coral",
    "yi 01ai": "Yi,01.AI,零一万物",
    "kimi moonshot": "Kimi,Moonshot,月之暗面",
    "glm chatglm zhipu": "GLM,ChatGLM,Zhipu,Z.ai,智谱清言,智谱",
    "smollm smol zephyr": "SmolLM,Zephyr,Hugging Face",
    "stablelm jslm jslma": "StableLM,Stable LM,Stability AI",
    "nemotron nvidia": "Nemotron,NVIDIA",
    "granite ibm": "Granite,IBM",
    "nova titan amazon": "Nova,Titan,Amazon",
    "olmo tulu": "OLMo,Tulu,Tülu,Ai2,Allen Institute",
    "ernie baidu": "ERNIE,Baidu,文心一言,百度",
    "minimax": "MiniMax",
    "falcon tii": "Falcon,TII,Technology Innovation Institute",
    "dbrx dolly databricks mpt": "DBRX,Databricks,MosaicML",
    "jamba ai21": "Jamba,AI21",
    "hermes nous": "Hermes,Nous Research",
    "oasst openassistant": "Open Assistant,LAION",
    "internlm": "InternLM,Shanghai AI Laboratory,书生·浦语",
    "baichuan": "Baichuan,百川智能",
    "doubao bytedance": "Doubao,ByteDance,豆包,字节跳动",
    "hunyuan tencent": "Hunyuan,Tencent,混元,腾讯",
    "reka": "Reka",
    "sonar perplexity pplx": "Sonar,Perplexity",
    "exaone": "EXAONE,LG AI Research",
}
_WELL_KNOWN = frozenset(name for names in _FAMILIES.values() for name in names.split(","))
# These also count inside a longer word, as in tinyllama.
_IN_COMPOUNDS = ("llama", "gpt", "qwen", "mistral", "mixtral", "gemma", "vicuna", "hermes", "deepseek")

# Names that are everyday words too. They are names only with a capital.
_ALSO_WORDS = _word_set(
    "meta palm bard sonnet opus haiku llama alpaca vicuna mistral grok phi copilot orca cohere coral "
    "moonshot zephyr granite nova titan minimax falcon dolly nous sonar perplexity codex smol commandr "
    "commanda lechat openassistant huggingface"
)
# Names that mostly mean something else even with a capital, so they count only in an introduction.
_MOSTLY_OTHER = _word_set("coral orca titan zephyr commanda lechat")
# Makers that an answer often names for their other products, such as Google Sheets.
_MAKE_OTHER_THINGS = _word_set(
    "google microsoft amazon facebook meta nvidia ibm stanford databricks huggingface"
)
# Everyday words that people use as a model's name, and that give nothing away.
_ORDINARY = _word_set(
    "model models sample test base chat local new old run api answers text code command version prompt "
    "llm the small medium large completion hosted remote cloud fast slow cheap big tiny mini current "
    "baseline default candidate control first second left right before after good bad best other mine "
    "production draft final latest previous next main reference original tuned agent assistant human open"
)


def _triggers(model: str) -> set[str]:
    """The words of a model's name, each two neighbours joined, and the families inside its words."""
    words = re.findall(r"(?<![a-z0-9])o\d|[a-z]+|\d+", model.lower())
    joined = {first + second for first, second in pairwise(words)}
    return {*words, *joined, *(family for family in _IN_COMPOUNDS if family in model.lower())}


def _telling_names(models: Iterable[str]) -> frozenset[str]:
    """The names that point to one of these models wherever they stand."""
    names = set()
    for model in models:
        parts = re.split(r"[/:]", model)
        names |= {model, *(part for part in parts if re.search(r"\D\d|\d\D", part) and len(part) > 3)}
        # A maker's folder, the model's own name, and the stem before its version: acme/acmebot-7b.
        names |= {*model.split("/")[:-1], model.rpartition("/")[2].partition(":")[0]}
        names |= {stem[1] for part in parts if (stem := re.match(r"([^\W\d_]{3,})[-_ ]?v?\d", part))}
        keys = _triggers(model)
        for triggers, family in _FAMILIES.items():
            if found := keys.intersection(triggers.split()):
                names |= {name for name in family.split(",") if _key_of(name) not in _MOSTLY_OTHER}
                names |= {word for word in found if word in model.lower()}
    return frozenset(name for name in names if _can_be_name(name) and name.lower() not in _ORDINARY)


def _possible_names(models: Iterable[str]) -> frozenset[str]:
    """The names that tell only in an introduction: well-known ones, and any word of a contestant's."""
    words = {word for model in models for word in re.findall(r"[^\W\d_]{3,}", model)}
    own = {*models, *(word for word in words if word.lower() not in _ORDINARY)}
    return _WELL_KNOWN | frozenset(filter(_can_be_name, own))


def _can_be_name(word: str) -> bool:
    return len(word) > 1 and not word.isdigit()


# Finds those names in prose and in code, and replaces them.

# One width for every name, since its length could give it away.
MASK = "▒▒▒▒▒"
_MOST_READ_FOR_PROSE = 200_000

# A masked \phi would tell that a model of that name is in the running.
_CODE_OR_PHI = re.compile(rf"{CODE_SPAN}|\\[Pp]hi(?![A-Za-z])")
# Where code stops and words begin: a comment, a docstring, a commit's trailer, an author, or a sentence.
_REMARK = re.compile(
    r"(?:^|(?<=[\s;]))(?:#(?!include|!)|//|/\*|--\s|<!--)|\"\"\"|'''|^[\s+-]*+[*;%]"
    r"|(?i:[\w-]{0,20}-by: |author)|(?:^\W*+|[\"'])(?=[A-Z][a-z]+ [a-z]+ )"
)
# Whoever signs, as git writes it: a name with an address, or a name that ends a trailer's own line.
_TRAILER, _NAME = r"(?:authored|signed-off)-by: *+", r"(?:[\w.,()\[\]-]{1,40}+ ?){1,6}+"
_SIGNER = re.compile(
    rf"({_TRAILER})(?:{_NAME})?<[^\s<>@]{{1,80}}@[^\s<>]{{1,80}}>|^(\W{{0,20}}(?:co-)?{_TRAILER}){_NAME}(?=\r?$)",
    re.IGNORECASE | re.MULTILINE,
)
_TIERS = "sonnet|opus|haiku|turbo|mini|nano|pro|flash|ultra|instant|instruct|plus"
# What follows a name and belongs to it: Mistral AI, GPT-4o mini, Command R+.
_SUFFIX = (
    r"(?:ai|(?-i: AI)(?![a-z]| (?:model|assistant|language))|\+(?![\w+])|(?-i: CLI| Code)"
    rf"|[- ]?v?\d+(?:\.\d+)*[a-z]?(?![a-z0-9])|[- ](?:{_TIERS})(?![a-z]))*"
)


def _spelling(name: str) -> str:
    """A pattern for the name, however its parts are joined."""
    if len(name) < 3:  # M.2 is a slot, not the model m2.
        return re.escape(name)
    parts = re.findall(r"[^\W\d_]+|\d+", name) or [name]
    return re.escape(name) + "|" + r"[-_ .:/]?".join(map(re.escape, parts))


def _whole(pattern: str) -> str:
    # Only ASCII letters end a word, so that a name inside Japanese, or after a JSON \n, is found.
    return rf"(?:(?<![a-z0-9])|(?<=\\[nrt]))(?:{pattern})(?![a-z0-9])"


@lru_cache(maxsize=64)
def _pattern(names: frozenset[str]) -> re.Pattern[str]:
    """Finds these names, each with its version."""
    spellings = "|".join(map(_spelling, sorted(names, key=len, reverse=True))) or "(?!)"
    return re.compile(_whole(f"(?P<name>{spellings}){_SUFFIX}"), re.IGNORECASE)


_WELL_KNOWN_KEYS = frozenset(map(_key_of, _WELL_KNOWN))
_PRODUCT = re.compile(r"[ -](?!AI|Research|Brain|DeepMind|Labs?\b|Inc\b|Platforms|I\b)[A-Z]")


class NameMask:
    """Masks the contestants' names anywhere, and any other name that an answer gives as its own."""

    def __init__(self, models: Iterable[str], prompt: str, answers: Iterable[Answer] = ()) -> None:
        self._models, self._prompt, self._answers = tuple(models), prompt, tuple(answers)
        self._asked_about: dict[str, bool] = {}

    @cached_property
    def _fenced_prose(self) -> str | None:
        """None if finding it would hold up the keys. Then all is prose, which masks more."""
        from reviewtui.answers.fenced_prose import fenced_prose  # Reading edits would slow the start.

        texts = [text for each in self._answers for text in (each.reasoning or "", *replies_of(each))]
        if sum(map(len, texts)) > _MOST_READ_FOR_PROSE:
            return None
        return _letters("".join(part for text in texts for part in fenced_prose(text)))

    @cached_property
    def _telling(self) -> frozenset[str]:
        return frozenset(map(_key_of, _telling_names(self._models)))

    @cached_property
    def _names(self) -> re.Pattern[str]:
        return _pattern(_telling_names(self._models) | _possible_names(self._models))

    def _is_in_prompt(self, name: str) -> bool:
        if name not in self._asked_about:
            self._asked_about[name] = bool(re.search(_whole(_spelling(name)), self._prompt, re.IGNORECASE))
        return self._asked_about[name]

    def _tells(self, found: re.Match[str], last_masked: int | None, is_signed: bool) -> bool:
        name, key = found["name"], _key_of(found["name"])
        if self._is_in_prompt(name):
            return False
        is_plain = name.islower() and name == found[0]
        is_product = key in _MAKE_OTHER_THINGS and _PRODUCT.match(found.string, found.end())
        if key in self._telling and not is_product and not (is_plain and key in _ALSO_WORDS):
            return True
        # "I am careful" is no introduction, even beside a model called careful-large.
        if is_plain and (key in _ALSO_WORDS or key not in _WELL_KNOWN_KEYS) and name not in self._models:
            return False
        only_ai = key in _WELL_KNOWN_KEYS and key not in _MAKE_OTHER_THINGS and key not in _ALSO_WORDS
        # Spelt this way, they are not the everyday words.
        only_ai |= name in ("LLaMA", "LLaMa", "PaLM")
        if is_signed and key in _WELL_KNOWN_KEYS and key not in _MAKE_OTHER_THINGS:
            return True
        return is_introduced(found.string, found.span(), last_masked, only_ai=only_ai)

    def _hide_unlisted(self, found: re.Match[str]) -> str:
        name = found[found.lastindex or 0]
        return found[0] if self._is_in_prompt(name) else found[0].removesuffix(name) + MASK

    def in_code(self, line: str) -> str:
        """Masks every model's name in a line's remark. Code keeps them, since it may call that model."""
        # The answers are read for this only once a line has a name, which few have.
        if self._answers and (as_prose := self(line)) != line:
            line = as_prose if self._fenced_prose is None or _letters(line) in self._fenced_prose else line
        if (remark := _REMARK.search(line)) is None:
            return line
        return line[: remark.start()] + self(line[remark.start() :], is_signed=True)

    def __call__(self, text: str, *, is_signed: bool = False) -> str:
        """The masked text. In one that `is_signed`, any well-known name may be its writer's."""
        masked = self._masked(text, is_signed)
        # A name that is written with escapes is still a name.
        spelt = self._masked(with_letters(text), is_signed) if "\\u" in text else masked
        return spelt if spelt.count(MASK) > masked.count(MASK) else masked

    def _masked(self, text: str, is_signed: bool) -> str:
        text, pieces, position = _SIGNER.sub(rf"\1\2{MASK}", text), list[str](), 0
        for found in self._names.finditer(text):
            if self._tells(found, position or None, is_signed):
                pieces += [text[position : found.start()], MASK]
                position = found.end()
        masked = "".join(pieces) + text[position:]
        if not UNLISTED_HINT.search(masked):
            return masked
        # The second pass finds the maker that follows a name which the first has hidden.
        return UNLISTED().sub(self._hide_unlisted, UNLISTED().sub(self._hide_unlisted, masked))


def _letters(text: str) -> str:
    """What stays of a line on every page, whatever its indent or a diff's sign."""
    return re.sub(r"\W+", "", text)


def mask_for(case: Prompted, models: Iterable[str], answers: Iterable[Answer] = ()) -> NameMask:
    """With the answers, it knows which of their fenced lines are prose."""
    answers = tuple(answers)
    models = {*models, *(each.agent for each in answers if each.agent)}
    return NameMask(sorted(models), case.all_prompts, answers)


def masked_outside_code(line: str, mask: Callable[[str], str]) -> str:
    pieces, position = [], 0
    for found in _CODE_OR_PHI.finditer(line) if "`" in line or "\\" in line else ():
        pieces += [mask(line[position : found.start()]), masked_code(found[0], mask)]
        position = found.end()
    return "".join(pieces) + mask(line[position:])


def masked_code(line: str, mask: Callable[[str], str]) -> str:
    return mask.in_code(line) if isinstance(mask, NameMask) else line


def masked_source(text: str, mask: Callable[[str], str]) -> str:
    """The whole text, masked for another program to show. It goes line by line, so no search takes long."""
    pieces, position = list[str](), 0
    for fence in (*fences(text), None):
        start, end = (fence.start, fence.end) if fence else (len(text), len(text))
        prose, code = (part.splitlines(keepends=True) for part in (text[position:start], text[start:end]))
        pieces += (line if line.isspace() else masked_outside_code(line, mask) for line in prose)
        pieces += (masked_code(line, mask) for line in code)
        position = end
    return "".join(pieces)


def without_names(case: Prompted, models: Iterable[str], answers: Collection[Answer]) -> Iterator[Answer]:
    """Each text once, masked, in an order that tells nothing."""
    mask = mask_for(case, models, answers)

    def masked(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: each if key in ("role", "type") else masked(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(masked, value))
        return masked_source(value, mask) if isinstance(value, str) else value

    for _, answer in sorted({each.ref.hash: each for each in answers}.items()):
        said = {name: masked(getattr(answer, name)) for name in ("text", "reasoning", "messages")}
        yield replace(answer, **said)
