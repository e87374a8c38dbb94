"""Synthetic workspaces of a given size."""

import random

from reviewtui.records import Mark
from reviewtui.store.workspace import Workspace
from tests.support import add_case, write

MODELS = ("one", "two")
WORDS = "the cache holds each value until a writer replaces it so every reader sees one whole record".split()  # noqa: SIM905


def dense_markdown(size, seed):
    chance = random.Random(seed)

    def sentence():
        a, b, c, *rest = chance.choices(WORDS, k=12)
        return f"**{a}** `{b}_{chance.randrange(999)}()` *{c}* {' '.join(rest)}."

    def section():
        name = chance.choice(WORDS)
        return (
            f"## {name} {chance.randrange(999)}\n\n{sentence()} {sentence()}\n\n"
            f"- {sentence()}\n  - {sentence()}\n\n"
            f"```python\ndef {name}(items, limit={chance.randrange(99)}):\n"
            f'    return [each for each in items if each.size < limit]  # {name} "only"\n```\n\n'
            f"| name | size |\n|---|---|\n| {name} | {chance.randrange(999)} |\n\n> {sentence()}\n\n"
        )

    sections, length = [], 0
    while length < size:
        sections.append(section())
        length += len(sections[-1])
    return "".join(sections)


def write_workspace(root, cases, answer_size, criteria=2):
    """Cases and an answer folder. Each case's last criterion is its marker on screen."""
    for number in range(cases):
        by_eye = [f"criterion {index}" for index in range(criteria - 1)] + [f"marker-c{number}."]
        add_case(root, f"c{number}", f"category-{number % 4}", f"Question {number}?", by_eye)
        for model in MODELS:
            write(root / "answers" / model / f"c{number}.md", dense_markdown(answer_size, f"{model}{number}"))
    return root


def mark_everything(root, reviewer):
    workspace = Workspace(root)
    for each in workspace.all_evidence():
        refs = [answer.ref for answer in each.answers.values()]
        texts = [criterion.text for criterion in each.case.criteria]
        workspace.record(
            each, [Mark(ref=ref, by=reviewer, criterion=text, met=True) for ref in refs for text in texts]
        )
