"""SciAgentGym's trace files: one task by one model in each."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from reviewtui.answers.turns import content_text
from reviewtui.cases.model import Case
from reviewtui.files.json_rows import JsonRow
from reviewtui.importers.batch import Batch
from reviewtui.importers.chats import conversation_answer, tools_in
from reviewtui.records import Message


class _Notes(Struct):
    subject: Any = None
    tool_expected: list[Any] | None = None
    golden_answer: Any = None


class _Trace(Struct):
    id: str | int
    query: str
    messages: list[Message]
    model: str | None = None
    metadata: _Notes | None = None
    query_data: dict[str, Any] | None = None
    evaluation_score: float | None = None
    evaluation_summary: Any = None


def recognises(rows: list[JsonRow]) -> bool:
    return rows[0].has("id", "query", "messages")


def read(path: Path, rows: list[JsonRow], batch: Batch) -> None:
    for row in rows:
        with batch.reporting():
            trace = row.as_a(_Trace)
            notes = trace.metadata or _Notes()
            golden = notes.golden_answer
            golden = golden[0] if isinstance(golden, list) and len(golden) == 1 else golden
            asked = Case(
                batch.case_id(trace.id),
                batch.category(notes.subject, "sciagentgym"),
                trace.query,
                reference=_reference(golden),
                reference_steps=None if notes.tool_expected is None else len(notes.tool_expected),
                tools=tools_in((trace.query_data or {}).get("usage_tool_protocol")),
            )
            case, model = batch.add_case(row.where, asked), batch.model(row.where, trace.model)
            if not any(each.get("role") == "assistant" for each in trace.messages):
                batch.add_failure(row.where, case, model, 1, "The trace has no reply.")
                continue
            ref = batch.add_answer(
                row.where, case, conversation_answer(row.where, model, 1, trace.messages, keeps_messages=True)
            )
            if (score := trace.evaluation_score) is not None:
                reason = f"evaluation_score {score:.3g}. {content_text(trace.evaluation_summary)}".strip()
                batch.add_score(row.where, case, ref, "SciAgentGym", score >= 1, reason)


def _reference(golden: Any) -> str | None:
    if isinstance(golden, dict):
        return "\n\n".join(f"**{name}**\n{content_text(value)}" for name, value in golden.items()) or None
    return content_text(golden) or None
