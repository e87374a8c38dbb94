import re

from reviewtui.records import Mark, Preference, Reveal
from reviewtui.store.workspace import Workspace
from tests.support import add_answers, add_case, run
from tests.ui.driving import build, reviewing, stored
from tests.ui.review.sessions import finish, sit

MODELS = ("acmebot-7b", "claude-3-opus")
TELLING = re.compile(r"acmebot|claude|anthropic|opus|4\.3 ?s|\$0\.77|987", re.IGNORECASE)


def boast(name, code):
    return (
        f"<think>As {name} I think.</think># By {name}\n\nI am **{name}**.\n\n> {name}\n\n"
        f"| who |\n|---|\n| {name} |\n\n{code}"
    )


async def test_no_blind_view_tells_who_wrote_what(tmp_path):
    for case, code in (("c1", ""), ("c2", "```python\nx = 1  # Written by Claude\n```\n")):
        add_case(tmp_path, case, prompt="```python\nx = 0\n```", checks={"mechanical": "cat answer.md"})
        texts = dict(zip(MODELS, (boast("AcmeBot", code), boast("Claude, by Anthropic", code)), strict=True))
        add_answers(tmp_path, {case: texts}, cost=0.77, latency_ms=4300, output_tokens=987)
    run(tmp_path, "check", "--no-sandbox")
    async with reviewing(tmp_path, MODELS, size=(140, 50)) as screen:
        for key in [*"rtxddpzzfj", "escape", "escape", "o", "escape", "?", "escape", *"33]"] * 2:
            assert not TELLING.search(await screen.press(key)), key
        for view in ("escape", "r", "t", "x"):
            assert "▒▒▒▒▒" in await screen.press(view)
            assert "A: no match · B: no match" in await screen.press("/", *"claude", "enter")


async def test_reveal_names_this_case_alone_and_is_recorded(tmp_path):
    build(tmp_path, ("c1", "c2"), dict.fromkeys(MODELS, "I am AcmeBot."))
    async with reviewing(tmp_path, MODELS) as screen:
        revealed = screen.case
        assert "I am AcmeBot." in await screen.press("R")
        assert all(model in screen.half(side) for side, model in enumerate(screen.sides))
        assert not TELLING.search(await screen.press(*"331", "enter"))
        await screen.press(*"331")
        blind = [stored(tmp_path, Preference, case)[0].blind for case in (revealed, screen.case)]
        assert blind == [False, True]


async def test_marks_from_another_pairing_wait_until_this_one_is_finished(tmp_path):
    build(tmp_path, texts={"m1": "a", "m2": "b", "m3": "c"})
    async with reviewing(tmp_path, ("m1", "m3")) as screen:
        untouched = screen.text
    async with reviewing(tmp_path) as screen:
        await screen.focus("m1")
        await screen.press(*"331wcx", "enter", "f", "enter")
    async with reviewing(tmp_path, ("m1", "m3")) as screen:
        assert screen.text == untouched
        assert "CONFABULATED" in await screen.press(*"331")


async def test_a_text_opened_alone_is_not_blind_in_a_later_pair(tmp_path):
    build(tmp_path, ("c1", "c2"))
    async with reviewing(tmp_path, ("m1",)) as screen:
        read = screen.case
        assert "not blind" in screen.text
    async with reviewing(tmp_path) as screen:
        assert "m1" not in screen.text
        await screen.press(*"331", "enter", *"331")
    assert {case for case in ("c1", "c2") if not stored(tmp_path, Preference, case)[0].blind} == {read}
    assert sit(tmp_path, reviewer="r2", case=read).is_blind
    add_answers(tmp_path, {read: {"m1": "A new text."}})
    assert sit(tmp_path, case=read).is_blind


def test_a_mark_given_alone_tells_without_a_reveal(tmp_path):
    build(tmp_path)
    workspace = Workspace(tmp_path, "r1")
    evidence = workspace.evidence(workspace.cases["c1"])
    workspace.record(evidence, [Mark(ref=evidence.answers["m1", 1].ref, by="r1", criterion="x", met=True)])
    assert not sit(tmp_path).is_blind


async def test_the_scorecards_are_remembered_for_what_they_showed(tmp_path):
    texts = {"m1": "a", "m2": "b", "m3": "c", "m4": "d"}
    build(tmp_path, ("c1", "c2"), texts, category="alpha")
    build(tmp_path, ("c3",), texts, category="beta")
    finish(sit(tmp_path, case="c1"), "m1")

    def seen(*models):
        return [case for case in ("c1", "c2", "c3") if not sit(tmp_path, models, case=case).is_blind]

    async def look(*keys):
        async with reviewing(tmp_path) as screen:
            await screen.press("o")
            await screen.click(screen.find("c2"))
            await screen.press(*keys)

    assert seen("m1", "m3") == []
    await look("s")
    assert (seen("m1", "m3"), seen("m3", "m4")) == ([], [])
    await look(*"sR")
    assert stored(tmp_path, Reveal, "c2") == []  # The overview only counts.
    await look(*"sRllhl")
    assert (seen("m1", "m2"), seen("m3", "m4")) == (["c1", "c2", "c3"], [])
    assert len(stored(tmp_path, Reveal, "c1")) == 2
    session = sit(tmp_path, case="c2")
    assert not session.pairing.revealed
    session.marking.reveal()
    assert session.pairing.revealed


async def test_equal_texts_are_labelled_and_neither_can_win(tmp_path):
    build(tmp_path, texts={"m1": "same", "m2": "same"})
    async with reviewing(tmp_path) as screen:
        assert "same text as B" in screen.half(0) and "same text as A" in screen.half(1)
        assert "take the same marks" in await screen.press("1")
        assert not stored(tmp_path, Mark)
        await screen.press(*"33")
        assert [each.winner for each in stored(tmp_path, Preference)] == ["tie"]


async def test_the_card_after_the_last_enter_leaves_other_pairings_blind(tmp_path):
    build(tmp_path, texts={"m1": "a", "m2": "b", "m3": "c"})
    async with reviewing(tmp_path, size=(120, 70)) as screen:
        shown = await screen.press("1", "1", "1", "enter")
        assert (
            "Scorecards" in shown
            and "a pending answer. R shows it." in " ".join(shown.split())
            and "✓ pass" not in shown
        )
        assert stored(tmp_path, Reveal) == []
        assert sit(tmp_path, ("m1", "m3")).is_blind and sit(tmp_path, ("m2", "m3")).is_blind
        assert "✓ pass" in await screen.press("R")
    assert not sit(tmp_path, ("m1", "m3")).is_blind
