"""A name that one page of an answer hides is hidden on all of them, and from an export and a judge."""

import pytest

from reviewtui.answers.masking import MASK, mask_for, masked_source
from reviewtui.store.workspace import Workspace
from tests.patch_sample import GOOD, build_patches, replacing
from tests.support import run
from tests.ui.driving import build, reviewing

MODELS, SIZE = ("acmebot", "m2"), (160, 60)
SIGNED = "AcmeBot's notes\n"
DOCUMENTS = {
    "diff": f"```diff\n--- /dev/null\n+++ b/NOTES.md\n@@ -0,0 +1 @@\n+{SIGNED}```\n",
    "search": replacing("NOTES.md", "", SIGNED),
    "patch form": f"```\n*** Begin Patch\n*** Add File: NOTES.md\n+x = 1\n+{SIGNED}*** End Patch\n```\n",
    "whole file": f"NOTES.rst\n```\nx = 1\n{SIGNED}```\n",
    "never closed": f"NOTES.md\n```diff\n<<<<<<< SEARCH\n=======\n{SIGNED}```\n",
}
REPLIES = {
    "json": '```json\n{"by": "AcmeBot"}\n```',
    "escaped": '```json\n{"by": "\\u0041cmeBot"}\n```',
    "escaped, no fence": '{"by": "\\u0041cmeBot"}',
    "markdown": f"Here:\n```markdown\nx = 1\n{SIGNED}```",
    "words in a fence": "Here:\n```\nI am AcmeBot\n```",
}


async def check_every_page(root, keys):
    async with reviewing(root, MODELS, size=SIZE) as ui:
        pages = [ui.text] + [await ui.press(key) for key in keys]
    assert any(MASK in page for page in pages)
    assert not [page for page in pages if "cmeBot" in page]
    run(root, "export", "out")
    exported = "".join(each.read_text() for each in (root / "out").rglob("*.md"))
    assert MASK in exported and "cmeBot" not in exported


@pytest.mark.parametrize("text", DOCUMENTS.values(), ids=DOCUMENTS)
async def test_a_document_that_an_answer_writes_is_prose(tmp_path, text):
    build_patches(tmp_path, (text, GOOD), models=MODELS)
    await check_every_page(tmp_path, "Prd")


@pytest.mark.parametrize("text", REPLIES.values(), ids=REPLIES)
async def test_a_fence_that_holds_no_code_is_prose(tmp_path, text):
    build(tmp_path, texts={"acmebot": text, "m2": '```json\n{"by": "me"}\n```'})
    await check_every_page(tmp_path, "rd")


def test_code_beside_a_document_keeps_its_names(tmp_path):
    text = replacing("NOTES.md", "", SIGNED) + replacing("bot.py", "", "import acmebot\n")
    build(tmp_path, texts={"acmebot": text, "m2": "```\nimport acmebot\n```"})
    workspace = Workspace(tmp_path)
    evidence = workspace.evidence(workspace.cases["c1"])
    shown = masked_source(text, mask_for(evidence.case, MODELS, evidence.answers.values()))
    assert shown == text.replace("AcmeBot", MASK)


@pytest.mark.parametrize("line", ["x = 1  # Gemini's idea", '__author__ = "Gemini"'])
async def test_quoting_a_signed_line_does_not_show_its_name(tmp_path, line):
    build(tmp_path, texts=dict.fromkeys(MODELS, f"```python\n{line}\n```"))
    async with reviewing(tmp_path, MODELS, size=SIZE) as ui:
        pages = [await ui.press(key) for key in ("f", "enter", "escape", "f", "escape", "u")]
    assert any("✖ “" in page for page in pages)
    assert not [page for page in pages if "Gemini" in page]
