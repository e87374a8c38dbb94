"""Claude Code."""

from reviewtui.answers.turns import content_text
from reviewtui.models.agents.program import Launch, Log, Login, Program, Start, Tokens, summed
from reviewtui.text import JsonObject, amount, as_object, objects

_IN_ALL = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_WITHOUT_SUBAGENTS = (
    "input_tokens",
    "output_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
)


def _launch(start: Start) -> Launch:
    arguments = [
        *("-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
        *("--permission-mode", "bypassPermissions" if start.has_full_rights else "acceptEdits"),
        *("--disallowedTools", "WebSearch,WebFetch"),
        *(("--model", start.model) if start.model else ()),
        *(("--max-budget-usd", f"{start.max_cost:.6g}") if start.max_cost else ()),
    ]
    variables = {
        "ANTHROPIC_BASE_URL": start.base_url.rstrip("/").removesuffix("/v1"),
        "ANTHROPIC_API_KEY": start.key,
        "IS_SANDBOX": "1" * start.has_full_rights,  # Without it, root may not have full rights.
        "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "ENABLE_CLAUDEAI_MCP_SERVERS": "false",  # The account's connectors would come with the login.
    }
    # By itself it passes over an AGENTS.md that stands beside a CLAUDE.md.
    imported = f"@{start.place}/AGENTS.md".replace(" ", "\\ ")
    return Launch(arguments, variables, {".claude/CLAUDE.md": imported} if start.has_agents_file else {})


def _read(event: JsonObject, log: Log) -> None:
    kind, message = event.get("subtype") if event["type"] == "system" else event["type"], event.get("message")
    if kind == "api_retry":
        log.retrying = f"{event.get('error')} (status {event.get('error_status')})"
    elif kind == "model_fallback":
        log.error = f"it went over to another model, {event.get('fallback_model')}"
    elif kind in ("assistant", "user"):
        is_own = kind == "assistant" and not event.get("parent_tool_use_id")
        _read_message(as_object(message), log, is_own=is_own)
    elif kind == "result":
        log.ending, log.cost, said = "stop", amount(event.get("total_cost_usd")), event.get("result")
        log.said = [said] if isinstance(said, str) else log.said
        if event.get("is_error") or event.get("subtype", "success") != "success":
            why = "it reached --max-cost" if event.get("subtype") == "error_max_budget_usd" else said
            log.error = content_text(why or event.get("errors") or event.get("subtype") or "an error")
        counts = [(each, _IN_ALL) for each in as_object(event.get("modelUsage")).values()]
        log.tokens = []
        for usage, names in counts or [(event.get("usage"), _WITHOUT_SUBAGENTS)]:
            fresh, written, *cache = (summed(as_object(usage), name) for name in names)
            log.tokens.append(("", Tokens(fresh + sum(cache), written, *cache)))


def _read_message(message: JsonObject, log: Log, *, is_own: bool) -> None:
    """A subagent's calls are steps too, but its words are not the agent's."""
    if is_own and message.get("model") != "<synthetic>":
        log.served_by, log.ending = str(message.get("model") or ""), None
    for block in objects(message.get("content")):
        if block.get("type") == "tool_use":
            log.call(block.get("id"), block.get("name"), block.get("input"))
        elif block.get("type") == "tool_result":
            log.result(block.get("tool_use_id"), content_text(block.get("content")), block.get("is_error"))
        elif is_own and (kind := block.get("type")) in ("text", "thinking"):
            (log.said if kind == "text" else log.reasoning).append(content_text(block.get(kind)))


PROGRAM = Program(
    "Claude Code",
    [
        Login(".claude/.credentials.json", "CLAUDE_CONFIG_DIR", ".claude"),
        Login(".claude.json", "CLAUDE_CONFIG_DIR", part=("primaryApiKey", "oauthAccount")),
    ],
    lambda _: ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_OAUTH_TOKEN"),
    _launch,
    _read,
    has_cap=True,
    reports_cost=True,
)
