"""Why a card has no pick."""

from reviewtui.reports.wording import MADE_UP, already_decided, joined
from reviewtui.scoring.card import ModelCard, Scorecard
from reviewtui.scoring.pick import beaten_by, pairs_of
from reviewtui.scoring.rule import LOW
from reviewtui.text import listing


def why_no_pick(card: Scorecard) -> str:
    candidates = [model for model in card.models if model.candidate]
    if not any(model.answers for model in card.models):
        is_stale = any(model.stale for model in card.models)
        return "every answer is stale" if is_stale else "there are no answers to show yet"
    if card.mix_ups:
        return "it is not clear which model answered"
    if all(model.disqualified for model in card.models):
        return f"every model is {MADE_UP}"
    if all(model.disqualified or model.stopped_early for model in card.models):
        return "the model that leads is not on this card"
    if not candidates:
        unreviewed = [model.name for model in card.models if not model.disqualified]
        started = any(model.scored for model in card.models)
        if not started and any(model.already_failed or model.already_passed for model in card.models):
            return f"every answer waits for marks, but {already_decided(card.models)}"
        return f"not yet reviewed enough ({listing(unreviewed)})" if started else "nothing is scored yet"
    if all((model.pass_rate or 0) < LOW for model in candidates):
        return "no model in the running passes a quarter of its cases"
    above = {model.name: beaten_by(model, candidates, card.pairs) for model in candidates}
    unbeaten = [model for model in candidates if not above[model.name]]
    return _undecided(card, unbeaten) if unbeaten else _circle(above)


def _undecided(card: Scorecard, unbeaten: list[ModelCard]) -> str:
    """What keeps a model that no candidate is ahead of from being the pick."""
    best = max(unbeaten, key=lambda model: (model.pass_rate or 0) >= LOW)
    own = pairs_of(best.name, card.pairs)
    rivals = [model.name for model in card.models if model.candidate and model is not best]
    if unmet := [name for name in rivals if own[name].passes is None]:
        return f"{best.name} shares no scored case with {listing(unmet)}, so they cannot be compared"
    if level := [name for name in rivals if own[name].ahead is None]:
        return f"nothing separates {best.name} from {joined(level)} on the cases scored for both"
    if (best.pass_rate or 0) < LOW:
        return f"{best.name} is ahead on the cases that it shares, but passes under a quarter of its own"
    unread = listing([model.name for model in beaten_by(best, card.models, card.pairs)])
    return f"{best.name} is behind {unread}, not yet reviewed enough"


def _circle(above: dict[str, list[ModelCard]]) -> str:
    """Follows each model to one that is ahead of it, until a name comes round again."""
    path = [next(iter(above))]
    while (name := above[path[-1]][0].name) not in path:
        path.append(name)
    circle = path[path.index(name) :][::-1]
    steps = [f"{a} is ahead of {b}" for a, b in zip(circle, [*circle[1:], circle[0]], strict=True)]
    return f"the comparisons are circular ({', '.join(steps)})"
