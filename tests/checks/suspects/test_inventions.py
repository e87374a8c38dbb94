import json
import os
import sys
from pathlib import Path

import yaml

from tests.support import needs_sandbox, run, write

INVENTIONS = yaml.safe_load(Path(__file__).with_name("inventions.yaml").read_text())


@needs_sandbox
def test_eight_in_ten_python_inventions_are_found(tmp_path):
    # Which programs are installed, and with which man pages, differs between machines.
    chosen = [each for each in INVENTIONS if not each["name"].startswith("--")]
    rows = (
        {"id": f"c{n}", "prompt": f"Task {n}", "model": "m", "answer": each["answer"]}
        for n, each in enumerate(chosen)
    )
    write(tmp_path / "in.jsonl", "\n".join(map(json.dumps, rows)))
    run(
        tmp_path,
        "import",
        "in.jsonl",
        env={"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"},
    )
    records = map(json.loads, run(tmp_path, "export", "-", "--format", "jsonl").stdout.splitlines())
    found = [
        any(chosen[int(row["case"][1:])]["name"].split(".")[-1] in each["text"] for each in row["suspects"])
        for row in records
        if row["type"] == "answer"
    ]
    assert len(found) == len(chosen) and sum(found) >= 0.8 * len(chosen)
