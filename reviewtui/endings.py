"""What a reply's finish reason says: that it is whole, that it was cut off, or that it is no answer."""

import re

OUT_OF_TIME = "timeout"  # A command was ended at its time limit.
OUT_OF_STEPS = "max_steps"
BAD_CALL = "malformed_call"  # The endpoint could not read the model's tool call, which is then its answer.
COMPOSED = "composed"  # `compose` made the path. It is the model's name too, which a user's model may share.

_WHOLE = {
    *("stop", "stopped", "end", "end_turn", "stop_sequence", "eos", "eos_token", "done", "success"),
    *("complete", "completed", "finished", "tool_call", "tool_calls", "tool_use", "function_call"),
    *("none", "null", "nan", "unknown"),  # How tools write that they were told no reason.
    *(BAD_CALL, COMPOSED),
}
_FILTERED = {
    *("content_filter", "content_filtered", "refusal", "guardrail_intervened", "sensitive"),
    *("safety", "recitation", "blocklist", "prohibited_content", "spii", "image_safety"),
}
_TROUBLE = {"error", "abort", "aborted", "cancelled", "insufficient_system_resource", "network_error"}


def _kind(reason: str | None) -> str:
    """The reason's first words in one spelling, as of 'content_filter: RECITATION' or 'FinishReason.STOP'."""
    said = re.sub(r"^\w*reason[._]", "", (reason or "").strip(" ").lower())
    words = re.match(r"[a-z][\w -]*", said)
    # vLLM's `stop_reason` is the token, or the text such as 'Observation:', at which it was told to stop.
    return re.sub("[ -]", "_", words[0].strip()) if words and not said.endswith((":", "\n")) else "none"


def is_at_cap(reason: str | None) -> bool:
    return _kind(reason) in ("length", "max_tokens", "max_output_tokens")


def is_whole(reason: str | None) -> bool:
    return _kind(reason) in _WHOLE


def unless_whole(reason: object) -> str | None:
    return reason if isinstance(reason, str) and not is_whole(reason) else None


def ends_mid_text(reason: str | None) -> bool:
    return not is_whole(reason) and reason not in (OUT_OF_TIME, OUT_OF_STEPS)


def is_trouble(reason: str | None) -> bool:
    """Whether the server gave up, so that another attempt may do."""
    return _kind(reason) in _TROUBLE


def why_failed(reason: str | None) -> str:
    """Why a reply that ended so is not the model's doing, and so no answer at all."""
    if _kind(reason) in _FILTERED:
        return f"The endpoint's content filter withheld the answer ({reason})"
    return f"The endpoint gave up before the answer was whole ({reason})" if is_trouble(reason) else ""
