import os
import subprocess
import time

from reviewtui.store.workspace import Workspace
from tests.support import PROGRAM, REPOSITORY, run, write


def test_a_killed_import_leaves_whole_files_and_the_next_one_finishes(tmp_path):
    rows = "".join(f'c{n},"Fix\n\tline {n} ",m,answer {n}\n' for n in range(400))
    write(tmp_path / "t.csv", "id,prompt,model,answer\n" + rows)
    env = os.environ | {"PYTHONPATH": str(REPOSITORY)}
    with subprocess.Popen([*PROGRAM, "import", "t.csv"], cwd=tmp_path, env=env) as child:
        while child.poll() is None and not any(tmp_path.glob("store/answers/*/*.json")):
            time.sleep(0.001)
        child.kill()
    kept = sum(len(each.answers) for each in Workspace(tmp_path).all_evidence())
    assert (
        kept and f"{400 - kept} new, 0 replaced, {kept} unchanged" in run(tmp_path, "import", "t.csv").stdout
    )
    found = {each.case.prompt: each.answers["m", 1].text for each in Workspace(tmp_path).all_evidence()}
    assert found == {f"Fix\n\tline {n} ": f"answer {n}" for n in range(400)}
