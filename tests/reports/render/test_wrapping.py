import pytest

from reviewtui.reports.render.spans import plain, text_of, wrap


@pytest.mark.parametrize("width", range(8, 30))
def test_a_latin_word_in_chinese_stays_whole(width):
    text = "已知质量是 5 kg，参考加速度aref，重力加速度是gravity。"
    rows = wrap([(text, "")], width, [], [])
    assert text_of(rows) == text
    assert all(any(word in plain(row) for row in rows) for word in ("kg，", "aref，", "gravity"))
