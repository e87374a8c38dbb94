import json

import pytest

from reviewtui.answers.loose_json import mended


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r'{"a": "\frac{1}{2} \times \beta \sqrt{2}"}', r"\frac{1}{2} \times \beta \sqrt{2}"),
        (r'{"a": "\\frac\nnext \"True\", ]"}', '\\frac\nnext "True", ]'),
        ('{"a": [True, False,], // why\n}', [True, False]),
        ('{"a": "http://x"}', "http://x"),
    ],
)
def test_slips_are_mended_and_text_stays(written, meant):
    assert json.loads(mended(written)) == {"a": meant}
