import json
import random

from reviewtui.capture.overlap import chunks, closest
from tests.support import add_case, run, write

PROMPTS = {
    "same": "A kettle of 2.2 kW heats 1.5 litres of water from 18 degrees. How long does it take to boil?",
    "edited": "Two trains leave stations 300 km apart at 70 and 80 km/h. When and where do they meet?",
    "chinese": "一个质量为两千克的小球从十米高处自由落下，求它落地时的速度和动能。",
    "escaped": "把五克氯化钠溶解在一百克水中，求所得溶液的质量分数。",
    "absent": "Write a bash loop that renames every photograph by the date in its metadata.",
}
WORDS = "the water train of heat how long does it a speed and meet line take from at when where".split()  # noqa: SIM905


def filler(chance, lines):
    return "".join(" ".join(chance.choices(WORDS, k=15)) + "\n" for _ in range(lines))


def test_prompts_are_found_inside_long_files(tmp_path):
    chance = random.Random(1)
    for case_id, prompt in PROMPTS.items():
        add_case(tmp_path, case_id, prompt=prompt)
    same = PROMPTS["same"].upper().replace(" OF WATER", "\n   OF WATER")
    edited = PROMPTS["edited"].replace("300", "450").replace("70", "65")
    text = f"{filler(chance, 20_000)}so {same} and\n"
    text += f"{filler(chance, 99)}{edited}\n前言{PROMPTS['chinese']}答案略。"
    write(tmp_path / "corpus" / "book.txt", "\ufeff" + text.replace("\n", "\r\n"))
    write(tmp_path / "corpus" / "data.jsonl", "{}\n" + json.dumps({"q": PROMPTS["escaped"]}))
    write(tmp_path / "corpus" / "photo.png", b"\x89PNG\xff")
    done = run(tmp_path, "overlap", ".", "--json")
    assert "photo.png: warning: not UTF-8" in done.stderr
    found = {row["case"]: row for row in json.loads(done.stdout)["cases"]}
    assert {case_id: row["verdict"] for case_id, row in found.items()} == {
        **dict.fromkeys(("same", "chinese", "escaped"), "same text"),
        "edited": "warning",
        "absent": None,
    }
    assert (found["same"]["line"], found["same"]["passage"]) == (20_001, same)
    assert (found["chinese"]["passage"], found["escaped"]["line"]) == (PROMPTS["chinese"], 2)
    assert "4 of 5 prompts" in run(tmp_path, "overlap", "corpus").stdout


def test_a_prompt_is_found_wherever_the_chunks_are_cut(tmp_path):
    chance = random.Random(2)
    for lines in range(10, 20):
        path = write(tmp_path / "a.txt", f"{filler(chance, lines)}{PROMPTS['same']}\n{filler(chance, 20)}")
        (match,) = closest([PROMPTS["same"]], chunks([path], 500, 200, []))
        assert (match.similarity, match.passage.line) == (1, lines + 1)


def test_nothing_in_common_is_no_match(tmp_path):
    files = [write(tmp_path / "a.txt", "zzzzzzzz"), write(tmp_path / "empty.txt", "")]
    assert closest(["?", "A question."], chunks(files, 500, 200, [])) == [None, None]
    assert closest(["?"], chunks(files[1:], 500, 200, [])) == [None]


def test_a_passage_does_not_start_or_end_inside_a_number(tmp_path):
    passage = "1,450 km lie between two stations, and the train leaves at 18.45"
    path = write(tmp_path / "a.txt", f"Exercise: {passage}. Why?")
    (match,) = closest([passage[3:-3]], chunks([path], 500, 200, []))
    assert match.passage.text == passage
