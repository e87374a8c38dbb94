import random
import threading

import pytest

from reviewtui.scoring.tags import tags_in
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.selection import Selection
from reviewtui.ui.review.session import Session
from reviewtui.ui.review.tagging import TagsInUse
from tests.support import cards, run
from tests.ui.driving import build, reviewing


@pytest.mark.parametrize(
    ("note", "tags"),
    [
        ("#Format, then #too-long. #FORMAT!", ["format", "too-long"]),
        ("(#2fa) #a_b #wrong- #late--really", ["2fa", "a_b", "wrong", "late"]),
        ("#हिन्दी #Ошибка 太长#格式。 #cafe\u0301 \uff03誤り", ["हिन्दी", "ошибка", "格式", "café", "誤り"]),
        ("#123 #1-2 C# F#x # title ##big #-x &#x20; #!/bin/sh", []),
        ("https://a.example/?q=#top page.html#top www.a.example/-#top", []),
        ("`#include` ``a ` #b`` ```\n#define\n``` #real", ["real"]),
        ("a lone ` before #this", ["this"]),
    ],
)
def test_what_is_a_tag(note, tags):
    assert tags_in(note) == tags


def test_a_tag_that_is_typed_as_shown_is_the_same_tag():
    chance = random.Random(1)
    for _ in range(2000):
        for tag in tags_in("".join(chance.choices("##aZßİ1-_ `é格\u0301", k=12))):
            assert tags_in(f"#{tag}") == [tag]


async def test_tags_complete_filter_the_list_and_count_answers(tmp_path):
    build(tmp_path, ("c1", "c2", "c3"))
    async with reviewing(tmp_path, reviewer="r2") as screen:
        for case in ("c1", "c2"):
            await screen.press("o")
            await screen.click(screen.find(case))
            await screen.press("c", *"#Format", "enter", "l", "c", *"#format", "enter")
    async with reviewing(tmp_path) as screen:
        assert "#format" not in await screen.press("o")
        await screen.click(screen.find("c1"))
        assert "#format" in await screen.press("c", *"#F")
        await screen.press("tab", "enter")
        listed = await screen.press("o", "t")
        assert "Cases · #format" in listed and "c1" in listed and "c2" not in listed
    assert [model["tags"] for model in cards(tmp_path)["general"]["models"]] == [{"format": 2}] * 2
    assert "tagged #format" in run(tmp_path, "scorecard", "--reveal").stdout


async def test_a_hidden_note_gives_no_tag_away(tmp_path):
    build(tmp_path, texts={"m1": "one", "m2": "two", "m3": "three"})
    async with reviewing(tmp_path, models=("m1", "m2")) as screen:
        await screen.press("c", *"#secret", "enter", "l", "c", *"#secret", "enter")
    async with reviewing(tmp_path, models=("m1", "m3")) as screen:
        assert "secret" not in await screen.press("c", "#")
        assert "secret" not in await screen.press("escape", "o")


def test_a_large_workspace_is_read_aside(tmp_path, monkeypatch):
    build(tmp_path, ("c1", "c2"))
    Session(Workspace(tmp_path, "r2"), ["m1", "m2"], Selection(case="c2")).marking.write_note("#format")
    monkeypatch.setattr("reviewtui.ui.review.tagging.MOST_READ_AT_ONCE", 1)
    session, before = Session(Workspace(tmp_path), ["m1", "m2"], Selection(case="c1")), threading.enumerate()
    complete = TagsInUse(session).completer()
    for thread in set(threading.enumerate()) - set(before):
        thread.join()
    assert (complete("(#Fo"), complete("C#"), complete("fo")) == (["(#format"], [], [])
