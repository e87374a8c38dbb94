import pytest

from reviewtui.cases.yaml_tree import parse
from reviewtui.errors import InputError


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("checks:\n\tby_eye: right\n", "c.yaml:2: .* indented with a tab"),
        ("```yaml\nprompt: Why?\n```\n", "c.yaml:1: .* Remove the ``` lines"),
        ("id:\xa0c1\nprompt: Why?\n", "c.yaml:2: .* no-break space"),
        ("prompt: Why: this?\n", "c.yaml:1: .* in quotes"),
    ],
)
def test_pasted_yaml_gets_its_real_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        parse(source, "c.yaml")
