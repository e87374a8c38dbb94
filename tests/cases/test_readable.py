import random

import pytest

from reviewtui.cases.model import Case
from reviewtui.cases.write import create_case_file, to_yaml
from reviewtui.cases.yaml_tree import parse
from reviewtui.store.workspace import Workspace


@pytest.mark.parametrize("line", ["\treturn nil", "trailing space ", "ship it 🚀", 'print("a\\n")'])
def test_a_written_case_keeps_code_on_its_own_lines(tmp_path, line):
    prompt = f"Fix this:\n{line}\nend\n"
    path = create_case_file(tmp_path, Case("c1", "general", prompt))
    assert f"\n  {line}\n" in path.read_text(encoding="utf-8")
    assert Workspace(tmp_path).cases["c1"].prompt == prompt


@pytest.mark.parametrize("seed", range(4))
def test_any_text_comes_back_exactly_and_printable_lines_stay_lines(seed):
    chance = random.Random(seed)
    signs = [" ", " ", "\n", "\n", "\t", "a", "9", "🚀", "#", "- ", ": ", "---", "...", "\\n", '"']
    rare = ["\ue000", "\ue0009\ue000", "\r", "\x1b", "\xa0", "\u2028", "\U000e0041", "\U0010ffff"]
    for number in range(500):
        text = "".join(chance.choices(signs + rare * (number % 2), k=chance.randrange(1, 9)))
        data = {"a": text, "b": [text, {text: text}], "c": text}
        written = to_yaml(data)
        assert parse(written, "").as_json() == data
        if not number % 2 and "\n" in text and text[0] != "\t":
            assert written.startswith("a: |")
            assert all(f"\n  {line}\n" in written for line in text.split("\n") if line)
