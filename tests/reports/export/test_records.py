import json

from reviewtui.reports.export.records import export_records
from reviewtui.store.workspace import Workspace
from reviewtui.text import to_json
from tests.support import add_answers, add_case, write
from tests.ui.review.sessions import finish, focus, sit


def exported(root):
    workspace = Workspace(root)
    rows = export_records(workspace.all_evidence(), workspace.settings)
    by_type = {}
    for row in map(json.loads, "\n".join(map(to_json, rows)).encode().decode().splitlines()):
        by_type.setdefault(row.pop("type"), []).append(row)
    return by_type


def test_the_records_of_a_review(tmp_path):
    text = "a\u2028b\x85c\ud800"
    write(tmp_path / "reviewtui.yaml", "categories: {sql: {pass_at: 80}}")
    add_case(tmp_path, "c1", "sql", checks={"mechanical": "true"})
    add_answers(tmp_path, {"c1": {"m1": text, "m2": "two"}}, cost=0.5)
    session = focus(finish(sit(tmp_path), "m1"), "m2")
    session.marking.confabulate("two")
    session.marking.write_note(text)
    rows = exported(tmp_path)
    assert rows["category"] == [{"name": "sql", "pass_at": 80}]
    assert rows["case"][0]["checks"] == {"mechanical": ["true"], "by_eye": ["right"]}
    assert [(row["text"], row["cost"], row["outcome"], row["score"]) for row in rows["answer"]] == [
        (text, 0.5, "pending", None),
        ("two", 0.5, "fatal", 0),
    ]
    assert (
        rows["answer"][0]["checks"][0].items() >= {"name": "true", "status": "not_run", "output": ""}.items()
    )
    hashes = {row["model"]: row["hash"] for row in rows["answer"]}
    assert {(row["hash"], row["met"], row["reviewer"]) for row in rows["mark"]} == {
        (hashes["m1"], True, "r1"),
        (hashes["m2"], False, "r1"),
    }
    [preference], [confabulation] = rows["preference"], rows["confabulation"]
    winner = preference["winner"]
    assert (preference[winner], preference[f"{winner}_hash"], preference["blind"]) == (
        "m1",
        hashes["m1"],
        True,
    )
    assert (confabulation["quote"], confabulation["note"]) == ("two", text)


def test_only_what_still_counts_is_exported(tmp_path):
    add_case(tmp_path, "c1")
    add_answers(tmp_path, {"c1": {"m1": "one", "m2": "two"}})
    session = focus(finish(sit(tmp_path), "m1"), "m2")
    session.marking.confabulate("two")
    session.marking.toggle_hedge()
    session.undo()
    add_answers(tmp_path, {"c1": {"m2": "new"}})
    counts = {kind: len(rows) for kind, rows in exported(tmp_path).items()}
    assert counts == {"case": 1, "answer": 2, "mark": 1, "confabulation": 1}
