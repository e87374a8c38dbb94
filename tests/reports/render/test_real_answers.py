import json
import random

from reviewtui.reports.render.raw import raw_lines
from tests.reports.render.drawing import assert_faithful, assert_lazy_is_whole
from tests.support import SHARED_DATA, needs_shared_data


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings_in(each)


def real_texts():
    """The answer files, and every string in the logs that is more than a name or an image."""
    texts = {path.read_text("utf-8") for path in SHARED_DATA.glob("*/answers/*/*.md")}
    for path in set(SHARED_DATA.rglob("*.json*")) - set(SHARED_DATA.glob("llama-replies/*")):
        content = path.read_text("utf-8")
        for record in filter(None, content.split("\n")) if path.suffix == ".jsonl" else [content]:
            texts |= {text for text in strings_in(json.loads(record)) if " " in text or not text.isascii()}
    return sorted(texts)


@needs_shared_data
def test_every_real_text_is_drawn_whole_and_the_same_when_read_lazily():
    texts, chance = real_texts(), random.Random(1)
    assert len(texts) > 1000
    for text in texts:
        assert_faithful(text, [chance.randint(4, 120)])
        assert_faithful(text, [76], raw_lines)
        assert_lazy_is_whole(text, chance, steps=2)
