"""Seeded pairs of models, put to the real `compare` command. Only the store is in memory, for speed."""

import json
import math
import random
from collections import Counter
from unittest.mock import patch

from click.testing import CliRunner

from reviewtui.cli.main import cli
from reviewtui.records import Answer, Mark, Preference, Ref
from reviewtui.store.workspace import Workspace
from tests.support import add_case


class Dealt(Workspace):
    def records_of(self, case, areas):
        return self.dealt[case.id]

    def survey_categories(self, name, kind, summarise, given):
        return {category: summarise(category) for category in given}


def deal(chance, rates, cost, repeats, alike):
    """One case. With the chance `alike`, it is as hard for one model as for the other.

    The reviewer prefers an answer that passes to one that fails, and otherwise either or neither.
    """
    shared = chance.random() if chance.random() < alike else math.nan
    for repeat in range(1, repeats + 1):
        refs, passes = [Ref(model, repeat, model) for model in ("new", "old")], []
        for ref, rate, price in zip(refs, rates, (cost, 1), strict=True):
            passes.append((chance.random() if math.isnan(shared) else shared) < rate)
            yield Answer(ref=ref, text=ref.model, cost=price)
            yield Mark(ref=ref, by="r1", criterion="right", met=passes[-1])
        winner = chance.choice(["first", "second", "tie", "tie"])
        winner = winner if passes[0] == passes[1] else "first" if passes[0] else "second"
        yield Preference(ref=refs[0], second=refs[1], by="r1", winner=winner)


def shares(root, cases, rates, runs, *, cost=1, repeats=1, alike=0.5):
    """The share of the runs that end in each decision, and in each exit code of the gate."""
    for number in range(cases):
        add_case(root, f"c{number}", prompt=f"Why {number}?")
    workspace, chance, seen = Dealt(root), random.Random(1), Counter()
    workspace.models = {"new": cases, "old": cases}
    arguments = ["compare", "new", "--against", "old", "--json", "--gate"]
    with patch("reviewtui.cli.options.Invocation.workspace", return_value=workspace):
        for _ in range(runs):
            workspace.dealt = {
                each: list(deal(chance, rates, cost, repeats, alike)) for each in workspace.cases
            }
            done = CliRunner().invoke(cli, arguments, standalone_mode=False, catch_exceptions=False)
            seen.update([json.loads(done.stdout)["categories"][0]["decision"], done.return_value])
    return Counter({each: times / runs for each, times in seen.items()})
