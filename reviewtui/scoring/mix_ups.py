"""Whether each contestant is one model of its own. llama.cpp answers to any name."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from reviewtui.scoring.card import ModelCard
from reviewtui.scoring.results import Results
from reviewtui.setups import is_same_model
from reviewtui.text import listing

_REMEDY = "Load the right model, run it under a new name with --as, and 'forget' the old name."


def mix_ups(results: Results, cards: Sequence[ModelCard]) -> list[str]:
    """A sentence for each contestant that two models served, and for each model that served several."""
    setups = next((each.setups for each in results.cases.values()), {})
    found = [
        f"{card.name} was answered by more than one model ({listing(card.served_by)}). {_REMEDY}"
        for card in cards
        if not all(is_same_model(*two) for two in combinations(card.served_by, 2))
    ]
    names_of: dict[str, set[str]] = defaultdict(set)
    for a, b in combinations(cards, 2):
        asked = [setups[each.name].model for each in (a, b) if each.name in setups]
        for served in set(a.served_by) & set(b.served_by):
            # One model may well be entered twice, as with two system prompts.
            is_meant = len(set(asked)) == 1 or all(is_same_model(each, served) for each in asked)
            if not (is_meant if len(asked) == 2 else a.settings != b.settings):
                names_of[served] |= {a.name, b.name}
    return found + [
        f"One model, {served}, answered for {listing(sorted(names))}. {_REMEDY} "
        "To compare two set-ups of one model, give both the same 'model'."
        for served, names in sorted(names_of.items())
    ]
