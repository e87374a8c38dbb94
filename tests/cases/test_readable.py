import pytest

from reviewtui.cases.model import Case
from reviewtui.cases.write import create_case_file
from reviewtui.workspace import Workspace


@pytest.mark.parametrize("line", ["\treturn nil", "trailing space ", "ship it 🚀", 'print("a\\n")'])
def test_a_written_case_keeps_code_on_its_own_lines(tmp_path, line):
    prompt = f"Fix this:\n{line}\nend\n"
    path = create_case_file(tmp_path, Case("c1", "general", prompt))
    assert f"\n  {line}\n" in path.read_text(encoding="utf-8")
    assert Workspace(tmp_path).cases["c1"].prompt == prompt
