"""What a card opens with: the decision or the pick in plain words, no surer than the evidence."""

from collections.abc import Iterator

from reviewtui.reports.decision import TITLES, advised, decision_sentence
from reviewtui.reports.parts import Cell, Sentence, Tone
from reviewtui.reports.wording import DISQUALIFIED, SURE, are, joined, percent, price_beside, result_words
from reviewtui.scoring.card import Decision, ModelCard, Pick, Scorecard
from reviewtui.scoring.pick import beaten_by, most_preferred
from reviewtui.scoring.rule import ENOUGH, LOW, Advice
from reviewtui.text import count, listing

# Why a card has no pick.


def _why_no_pick(card: Scorecard) -> str:
    candidates = [model for model in card.models if model.candidate]
    if not any(model.answers for model in card.models):
        is_stale = any(model.stale for model in card.models)
        return "every answer is stale" if is_stale else "there are no answers to show yet"
    if card.mix_ups:
        return "it is not clear which model answered"
    if all(model.disqualified for model in card.models):
        return f"every model is {DISQUALIFIED}"
    if all(model.disqualified or model.stopped_early for model in card.models):
        return "the model that leads is not on this card"
    if any(model.is_part_read for model in card.models):
        return "the guided review is not finished"
    if not candidates:
        unreviewed = [model.name for model in card.models if not model.disqualified]
        started = any(model.scored for model in card.models)
        if not started and any(model.already_failed or model.already_passed for model in card.models):
            return "every answer waits for marks"
        return f"not yet reviewed enough ({listing(unreviewed)})" if started else "nothing is scored yet"
    if all((model.pass_rate or 0) < LOW for model in candidates):
        return "no model in the running passes a quarter of its cases"
    above: dict[str, str] = {}
    for model in sorted(candidates, key=lambda each: (each.pass_rate or 0) < LOW):
        if (better := next(beaten_by(model, candidates, card.pairs), None)) is None:
            return _undecided(card, model)
        above[model.name] = better.name
    return _circle(above)


def _undecided(card: Scorecard, best: ModelCard) -> str:
    """What keeps a model that no candidate is ahead of from being the pick."""
    own = card.pairs.of(best.name)
    others = [model.name for model in card.models if model.candidate and model is not best]
    if unmet := [name for name in others if own[name].passes is None]:
        return f"{best.name} shares no scored case with {listing(unmet)}, so they cannot be compared"
    if level := [name for name in others if own[name].ahead is None]:
        return f"nothing separates {best.name} from {joined(level)} on the cases scored for both"
    if (best.pass_rate or 0) < LOW:
        return f"{best.name} is ahead on the cases that it shares, but passes under a quarter of its own"
    unread = listing([model.name for model in beaten_by(best, card.models, card.pairs)])
    return f"{best.name} is behind {unread}, not yet reviewed enough"


def _circle(above: dict[str, str]) -> str:
    """Follows each model to one that is ahead of it, until a name comes round again."""
    path = [next(iter(above))]
    while (name := above[path[-1]]) not in path:
        path.append(name)
    circle = path[path.index(name) :][::-1]
    steps = [f"{a} is ahead of {b}" for a, b in zip(circle, [*circle[1:], circle[0]], strict=True)]
    return f"the comparisons are circular ({', '.join(steps)})"


# The decision or the pick, and its caveats.

_OTHER_DECISIONS: dict[Advice, str] = {
    "switch": "Also worth a switch",
    "promising": "Also promising",
    "undecided": "Not yet decided",
    "stay": "No reason to switch",
    "neither": "Not good enough",
}
_GROUNDS = {"cost": "on cost", "latency": "on speed"}


def headline(card: Scorecard) -> Iterator[Sentence]:
    """The decision, or without one the pick. Then what those leave unsaid."""
    if card.decision:
        yield decision_sentence(card.decision)
        rest = [*_other_decisions(card, card.decision), *_preference_alone(card)]
    elif pick := card.pick:
        yield Sentence(_reason(card, pick, _how_sure(card, pick)), badge(card).tone)
        rest = [*_objections(card, pick), *_caveats(card, pick)]
    else:
        yield Sentence(f"No pick: {_why_no_pick(card)}.", "warn")
        rest = list(_preference_alone(card))
    if rest:
        yield Sentence(" ".join(rest))


def badge(card: Scorecard) -> Cell:
    """The headline in two or three words, and no surer than it."""
    words, model, tone = _in_brief(card)
    return Cell(words.format(model), tone, naming=(words, model))


def _in_brief(card: Scorecard) -> tuple[str, str, Tone]:
    """The badge's words with {} for a model's name, then that name."""
    if found := card.decision:
        words = "Promising: {}" if found.decision == "promising" else TITLES[found.decision]
        return words, advised(found), decision_sentence(found).tone
    if card.preferred and not card.pick:
        return "{} is preferred", card.preferred.model, "warn"
    if (pick := card.pick) is None:
        is_open = any(model.pending or model.stale for model in card.models if not model.out_of_reach)
        return "No pick" + " yet" * is_open, "", "warn"
    own, sure = card.model(pick.model), _how_sure(card, pick)
    if any(_objections(card, pick)):
        return "{} leads, in part", own.name, "warn"
    if pick.against is None and not _is_last(card, own):
        return "Only {} is rated", own.name, "warn"
    if pick.against is None and (own.pass_rate or 0) < ENOUGH:
        return "Only {} is left, and weak", own.name, "warn"
    if pick.against is None:
        return "Only {} is left", own.name, "accent"
    if sure in ("proven", "clear") and _is_settled(card, own):
        return "Use {}", own.name, "good"
    return "{} leads" + f" {sure}" * (sure not in SURE), own.name, "accent"


def _how_sure(card: Scorecard, pick: Pick) -> str:
    """Proven, clear or could be luck, over every other model; or what decided, if results did not."""
    if pick.ahead_on is None:
        return _GROUNDS.get(pick.basis, "no other to compare with")
    own, model = card.pairs.of(pick.model), card.model(pick.model)
    is_clear = all(pick.model in own[each.name].clear.values() for each in _compared_with(card, pick))
    # A proof covers the cases that were scored, and a model's failed requests may be its hardest ones.
    if pick.basis == "proven" and (is_clear or not (model.failed_requests or model.stale)):
        return "proven"
    return "clear" if is_clear else "could be luck"


def _other_decisions(card: Scorecard, found: Decision) -> Iterator[str]:
    out = card.disqualified
    others = {name: advice for name, advice in card.decisions.items() if name != found.new}
    for advice, words in _OTHER_DECISIONS.items():
        if names := [name for name, own in others.items() if own == advice and name not in out]:
            yield f"{words}: {joined(names)}."
    if names := [name for name in out if name in others]:
        yield f"{are(names)} {DISQUALIFIED}."


def _compared_with(card: Scorecard, pick: Pick) -> list[ModelCard]:
    """The models that the pick was measured against."""
    return [model for model in card.models if model.contends and model.name != pick.model]


def _reason(card: Scorecard, pick: Pick, sure: str) -> str:
    name, others = pick.model, _compared_with(card, pick)
    if pick.against is None:
        is_last = _is_last(card, own := card.model(name))
        why = "as the only model left" if is_last else "with no other model to compare it with"
        poor = ", too few to switch to it" if is_last and (own.pass_rate or 0) < ENOUGH else ""
        return f"{name} is the pick, {why}: it {_pass_count(own)}{poor}."
    pair = card.pairs.between(name, pick.against)
    if pair.ahead and pair.is_ahead(name) and pair.ahead.on == (pick.ahead_on or pick.basis):
        why = result_words(name, pair, "the runner-up " if others[1:] else "")
    else:
        why = f"it {_pass_count(card.model(name))}, and {pick.against} cannot catch up"
    is_read = _is_settled(card, card.model(name))
    if sure not in SURE:
        return f"{name} is {'the pick' if is_read else 'ahead so far'}, but only {sure}: {why}."
    if price := price_beside(pair.price(name), pair.price(pick.against)):
        why += f", and {name} {price}"
    verdict = f"Use {name}" if is_read and sure != "could be luck" else f"{name} is ahead so far"
    return f"{verdict}: {why}. {SURE[sure]}"


def _is_last(card: Scorecard, pick: ModelCard) -> bool:
    others = [each for each in card.models if each is not pick]
    return bool(others) and all(each.disqualified for each in others)


def _is_settled(card: Scorecard, pick: ModelCard) -> bool:
    """Whether a person has looked for the pick's confabulations, no check waits, and no other is unread."""
    waiting = pick.waiting
    is_open = any(model.pending and not (model.contends or model.out_of_reach) for model in card.models)
    return not (is_open or waiting.unreviewed or waiting.unsure or waiting.to_redo or pick.unseen_suspects)


def _pass_count(model: ModelCard) -> str:
    share = f"{model.passed:,}" if model.scored == model.scored_cases else percent(model.pass_rate or 0)
    return f"passes {share} of {count(model.scored_cases, 'case')}"


def _objections(card: Scorecard, pick: Pick) -> Iterator[str]:
    """A sentence for each proof on the card that another model is better than the pick."""
    own = card.pairs.of(pick.model)
    for other in card.models:
        if other.name == pick.model or other.disqualified:
            continue
        for measure, lead in own[other.name].leads.items():
            if lead.proven == other.name:
                unread = "" if other.candidate else ", though it is scored on too few cases"
                cases = count(lead.cases, "case")
                yield f"But {other.name} is proven better on {measure} over {cases}{unread}."


def _caveats(card: Scorecard, pick: Pick) -> Iterator[str]:
    """Names the models that the pick was not measured against, and explains a rate above its own."""
    own = card.model(pick.model)
    if lacking := max(len(own.failed_requests), own.stale):
        yield f"These figures leave out {count(lacking, 'missing or stale answer')} by {own.name}."
    if own.unseen_suspects:
        yield f"Nobody has looked at the suspects in {count(own.unseen_suspects, 'answer')} by {own.name}."
    if pick.cheaper not in (None, pick.against):
        yield f"{pick.cheaper} costs less and is not proven worse."
    compared = {pick.model, *(model.name for model in _compared_with(card, pick))}
    rest = [model for model in card.models if model.name not in compared]
    if out := [model.name for model in rest if model.disqualified]:
        yield f"{are(out)} {DISQUALIFIED}."
    if behind := [model.name for model in rest if model.stopped_early and not model.disqualified]:
        yield f"{joined(behind)} cannot catch up."
    if unread := [model.name for model in rest if not (model.disqualified or model.stopped_early)]:
        yield f"Too little is scored to compare {joined(unread)}."
    rates = {model.name: model.pass_rate or 0 for model in card.models if model.candidate}
    if higher := [name for name, rate in rates.items() if rate > rates[pick.model]]:
        yield f"The higher rate of {joined(higher)} comes from being scored on different cases."


def _preference_alone(card: Scorecard) -> Iterator[str]:
    """Where reviewers have only chosen between answers, whom they chose."""
    is_scored = any(model.scored for model in card.models if not model.disqualified)
    if is_scored or not most_preferred(card.models, card.pairs):
        return
    if (best := card.preferred) is None:
        yield "Reviewers' preferences put no one model ahead."
        return
    leads = [pair.preference for pair in card.pairs.of(best.model).values()]
    sure = (
        "is more than luck" if all(each and each.proven == best.model for each in leads) else "could be luck"
    )
    won = count(best.won, "comparison")
    yield f"Reviewers preferred {best.model} most: it won {won} and lost {best.lost:,}."
    yield f"That lead {sure}, and it is only a preference: it does not say that the answers are right."
