import random

import pytest

from reviewtui.records import Confabulation
from reviewtui.reports.render.conversation import answer_lines
from reviewtui.reports.render.inline import unmasked
from reviewtui.reports.render.spans import text_of, width_of
from reviewtui.store.workspace import Workspace
from tests.support import SHARED_DATA, needs_shared_data, run
from tests.traces import answer, case, import_records, trace
from tests.ui.driving import reviewing, stored

MODELS = ("acmebot", "zetabot")
LONG = "\n".join(f"row {number}" for number in range(1, 31))
PICTURE = [{"type": "image_url", "image_url": {"url": "data:image/png;base64,QUJD"}}]
STEPS = [
    ("find", {"q": "[bold]"}, {"error": "I am acmebot\x1b[2J"}),
    ("find", {"q": "[bold]"}, LONG),
    ("plot", {}, PICTURE),
    ("count", {}, 7),
]


@pytest.fixture
def root(tmp_path):
    paths = (trace(*STEPS, final="The supplier confirmed."), trace(STEPS[3], final=None))
    answers = [
        record for model, path in zip(MODELS, paths, strict=True) for record in answer("c1", model, path)
    ]
    import_records(tmp_path, case("c1", reference_steps=2), *answers)
    return tmp_path


async def test_a_path_shows_numbered_steps_with_flags_and_folds(root):
    async with reviewing(root, MODELS, (140, 60)) as screen:
        for words in (
            "4 calls (expert 2) · 1 error",
            "1  find  ✗ error",
            "2  find  ↻ as step 1",
            "Trying find.",
            '{"q": "[bold]"}',
            "▸ 26 more lines · O",
            "[image]",
            "final answer",
            "no final answer",
        ):
            assert words in screen.text
        assert not any(word in screen.text for word in ("row 30", "QUJD", "\x1b", *MODELS))
        await screen.press("O")
        assert "row 30" in screen.text
    assert "QUJD" in run(root, "export", "-", "--format", "jsonl").stdout


async def test_keys_jump_between_steps_and_a_step_can_be_quoted(root):
    async with reviewing(root, MODELS, (100, 16)) as screen:
        await screen.focus("acmebot")
        await screen.press("F")
        assert "The supplier confirmed." in screen.text
        await screen.press("g", "}", "}", "{")
        assert "as step 1" in screen.text
        await screen.press("f", "v", "j", "j", "j", "enter")
        assert "CONFABULATED" in screen.text
    (mark,) = stored(root, Confabulation)
    assert mark.quote == 'Call: find\nTrying find.\n{"q": "[bold]"}\nResult:\nrow 1'


@needs_shared_data
@pytest.mark.parametrize("source", ["sciagentgym", "tau-bench"])
def test_real_paths_fit_any_width_and_lose_no_reply(tmp_path, source):
    run(tmp_path, "import", SHARED_DATA / source, *(["--model", "m"] if source == "tau-bench" else []))
    chance = random.Random(source)
    for evidence in Workspace(tmp_path).all_evidence():
        for each in evidence.answers.values():
            width = chance.randrange(20, 120)
            lines = list(answer_lines(each, unmasked, prompt=evidence.case.prompt, unfold_key="O"))
            rows = [row for line in lines for row in line.rows(width)]
            assert max(map(width_of, rows)) <= width
            assert "base64" not in text_of(rows)
            source_text = "".join(line.source for line in lines)
            replies = [message.get("content") for message in each.messages if message["role"] == "assistant"]
            assert all(reply.strip() in source_text for reply in replies if reply)
