"""Wrong types and damaged bytes are reported, and leave a workspace that still works."""

import copy
import json
import os
import random
import zipfile

import pytest

from reviewtui.reports.export.records import csv_lines
from reviewtui.store.workspace import Workspace
from tests.importers import samples
from tests.importers.samples import lines, records, take_file
from tests.support import write
from tests.ui.review.sessions import cards_of

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "25"))
OVERFLOW = 1234.56789
ODD = (None, True, 0, -1, 2.5, 10**30, OVERFLOW, "", " ", "c1", "\ud800", "a\0\n", "../x", "x" * 300)
ODD += ([], [None], [[]], ["a", 1], {}, {"type": "image"}, [{}], [{"role": 1}], [{"type": "text", "text": 1}])
CASE = {"type": "case", "id": "c2", "prompt": "How?", "was": ["c0"], "variant_of": "c1", "variant": "wording"}
CASE |= {"tools": [{"name": "add", "parameters": {"type": "object"}}], "follow_ups": ["Sure?"]}
CASE |= {"checks": {"mechanical": [{"run": "true", "weight": 2}], "files": {"a.py": "pass"}}}
FILES = {
    "table.json": samples.TABLE,
    "records.jsonl": [*samples.RECORDS, CASE],
    "question.jsonl": samples.QUESTIONS,
    "model_answer/m1.jsonl": samples.FASTCHAT,
    "promptfoo.json": samples.PROMPTFOO,
    "inspect.json": samples.inspect_log(
        samples.inspect_sample(events=[{"tools": [{"name": "add"}]}], messages=samples.PATH),
        samples.inspect_sample(2, error={"message": "busy"}, metadata={"by_eye": ["right"], "level": 1}),
    ),
    "tau.json": [samples.tau_trial()],
    "science.json": samples.SCIENCE,
}


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("name", FILES)
def test_wrong_types_and_nulls(tmp_path, name):
    for seed in range(ROUNDS):
        dice, data, root = random.Random(seed), json.loads(json.dumps(FILES[name])), tmp_path / str(seed)
        for _ in range(dice.randint(1, 3)):
            holder, key = dice.choice(list(places(data)) or [([0], 0)])
            if dice.random() < 0.15:
                del holder[key]
            else:
                holder[key] = copy.deepcopy(dice.choice(ODD))
        text = lines(data) if name.endswith("l") else json.dumps(data)
        write(root / "in" / "question.jsonl", lines(samples.QUESTIONS))
        take_file(root, name, text.replace(str(OVERFLOW), "1e999"), model="m1" if "tau" in name else None)
        workspace = Workspace(root)
        assert list(csv_lines(workspace.all_evidence(), workspace.settings))
        json.dumps(records(root), allow_nan=False)
        cards_of(root)


def test_damaged_archives(tmp_path):
    with zipfile.ZipFile(tmp_path / "whole.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", json.dumps(samples.inspect_log()))
        archive.writestr("samples/1_epoch_1.json", json.dumps(samples.inspect_sample()))
    for seed in range(4 * ROUNDS):
        dice, data = random.Random(seed), bytearray((tmp_path / "whole.eval").read_bytes())
        for _ in range(3):
            data[dice.choice((dice.randrange(4, 40), -dice.randrange(1, 150)))] = dice.randrange(256)
        take_file(tmp_path / str(seed), "log.eval", bytes(data))
