"""A model's setup (its name, settings and limits), and whether an answer was given under today's."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from reviewtui.records import OUT_OF_STEPS, OUT_OF_TIME, Answer, Setup
from reviewtui.text import digest

CAPS = ("max_completion_tokens", "max_output_tokens", "max_tokens")  # Names for the cap on a reply.
# The `setup` of an answer that was stale in the workspace that exported it.
OUTDATED = "outdated"
_IMPORTED = "imported-"  # Before the hash of the setup that was in force when an answer was imported.


def setup_hash(setup: Setup) -> str:
    """A hash of what affects every answer. The limits are left out: they affect only answers they cut off."""
    return digest([setup.model, _without_cap(setup.settings)])


def entry_hash(entry: Setup | None) -> str:
    return digest([setup_hash(entry), cap_in(entry.settings), float(entry.timeout)]) if entry else ""


def setup_in_force(entry: Setup | None, last_run: Setup | None) -> Setup | None:
    """The last run's setup, with its flags, unless the entry in reviewtui.yaml has changed since."""
    if entry and last_run and last_run.entry != entry_hash(entry):
        return replace(last_run, model=entry.model, settings=entry.settings, timeout=entry.timeout, typed=())
    return last_run or entry


def run_command(models: Sequence[str], setups: Mapping[str, Setup], repeats: int = 0) -> str:
    """The command line that asks these models under today's setups, by default with their repeats too."""
    wanted = (each for model in models if model in setups for each in setups[model].repeats.values())
    repeats = repeats or max(wanted, default=1)
    typed = {
        model: words if words[0] == model else (*words, "--as", model)
        for model in models
        if model in setups and (words := setups[model].typed)
    }
    plain = tuple(model for model in models if model not in typed)
    end = ("--repeats", str(repeats)) if repeats > 1 else ()
    runs = (shlex.join(("reviewtui", "run", *each, *end)) for each in (plain, *typed.values()) if each)
    return " && ".join(runs)


def as_imported(answer: Answer, setup: Setup | None) -> Answer:
    """Stamps an imported answer with today's setup, so that it goes stale when that changes."""
    if setup is None or answer.setup or _is_from_first_release(answer):
        return answer
    return replace(answer, setup=_IMPORTED + setup_hash(setup))


def is_outdated(answer: Answer, setup: Setup | None) -> bool:
    if setup is None:
        return answer.setup == OUTDATED
    if answer.setup and answer.setup.startswith(_IMPORTED):
        return answer.setup != _IMPORTED + setup_hash(setup)
    if answer.setup:
        is_same = answer.setup == setup_hash(setup)
    elif setup.first_hash is None:
        return False
    elif _is_from_first_release(answer):
        is_same = _fits_without_hash(answer, setup)
    else:
        return setup.first_hash != setup_hash(setup)
    if is_same and answer.finish_reason == OUT_OF_TIME:
        return answer.time_limit != setup.timeout
    if is_same and answer.truncated and answer.finish_reason != OUT_OF_STEPS:
        return cap_in(answer.settings or {}) != cap_in(setup.settings)
    return not is_same


def _is_from_first_release(answer: Answer) -> bool:
    return bool(answer.ran_at) and answer.settings is not None and not answer.setup


def _fits_without_hash(answer: Answer, setup: Setup) -> bool:
    """For the answers of version 0.1.0, which kept the settings and who replied, but not who was asked."""
    # An endpoint may have refused the temperature, which is then not kept.
    asked = {"temperature": setup.settings.get("temperature")} | (answer.settings or {})
    if _without_cap(asked) != _without_cap(setup.settings):
        return False
    replied = answer.served_by or setup.model
    is_likely = setup.model == answer.ref.model or is_same_model(setup.model, replied)
    return answer.served_by == setup.model or (setup.model == setup.first_model and is_likely)


def cap_in(settings: dict[str, Any]) -> object:
    return next((settings[name] for name in CAPS if name in settings), None)


def _without_cap(settings: dict[str, Any]) -> dict[str, Any]:
    """The other settings, in which 0 and 0.0 are the same."""
    return {
        name: int(value) if isinstance(value, float) and value.is_integer() else value
        for name, value in settings.items()
        if name not in CAPS and value is not None
    }


def is_same_model(asked: str, replied: str) -> bool:
    """Whether two names differ only in a maker, a date and their order. gpt-5-mini is not gpt-5."""
    if asked.startswith("/") and replied.startswith("/"):
        return asked == replied  # Two files of one name may be two fine-tunes.
    bare = [re.sub(r"latest$|free$", "", name.lower().rpartition("/")[2]) for name in (asked, replied)]
    words = {re.sub(r"[\W\d_]", "", name) for name in bare}
    short, long = sorted(re.sub(r"\D", "", name) for name in bare)
    return len(words) == 1 and long.startswith(short) and len(long) - len(short) in (0, 4, 8)
