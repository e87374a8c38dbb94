"""opencode. Its models are named provider/model."""

from reviewtui.answers.turns import content_text
from reviewtui.models.agents.program import Launch, Log, Login, Program, Start, Tokens, summed
from reviewtui.text import JsonObject, amount, as_object, to_json

_USUAL_PROVIDERS = ("anthropic", "openai", "gemini", "openrouter")


def _variables(model: str) -> list[str]:
    provider = model.partition("/")[0].replace("-", "_")
    providers = {"": _USUAL_PROVIDERS, "google": ("gemini", "google_generative_ai")}.get(provider, [provider])
    return [f"{name.upper()}_{end}" for name in providers for end in ("API_KEY", "BASE_URL")]


def _launch(start: Start) -> Launch:
    provider, _, model = start.model.partition("/")
    # With no title, it asks a second model for one. Its log says when it retries.
    arguments = ["run", "--format", "json", "--title", "task", "--print-logs", "--log-level", "ERROR"]
    arguments += ["--auto"] * start.has_full_rights
    rights = {"*": "allow"} if start.has_full_rights else {"bash": "deny", "external_directory": "deny"}
    rights |= dict.fromkeys(("webfetch", "websearch", "codesearch", "question"), "deny")
    # With no login, it would send the code to its makers' free models.
    settings: JsonObject = {
        "share": "disabled",
        "disabled_providers": ["opencode"] * (provider != "opencode"),
    }
    if options := {name: each for name, each in (("baseURL", start.base_url), ("apiKey", start.key)) if each}:
        settings["provider"] = {provider: {"options": options, "models": {model: {}}}}
    variables = {
        "OPENCODE_PERMISSION": to_json(rights),
        "OPENCODE_CONFIG_CONTENT": to_json(settings),
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
    }
    return Launch([*arguments, *(("--model", start.model) if start.model else ())], variables)


def _read(event: JsonObject, log: Log) -> None:
    kind, part = event["type"], as_object(event.get("part"))
    if kind == "step_start":
        log.has_begun, log.ending = True, None
    elif kind in ("text", "reasoning"):
        (log.said if kind == "text" else log.reasoning).append(content_text(part.get("text")))
    elif kind == "tool_use":
        state = as_object(part.get("state"))
        is_error = state.get("status") == "error" or as_object(state.get("metadata")).get("exit")
        log.has_uncounted |= part.get("tool") == "task"
        log.call(part.get("callID"), part.get("tool"), state.get("input"))
        log.result(part.get("callID"), content_text(state.get("output") or state.get("error")), is_error)
    elif kind == "step_finish":
        log.ending = None if part.get("reason") == "tool-calls" else str(part.get("reason") or "stop")
        counts = as_object(part.get("tokens"))
        cache = [summed(as_object(counts.get("cache")), name) for name in ("read", "write")]
        read, written = summed(counts, "input") + sum(cache), summed(counts, "output", "reasoning")
        log.tokens.append(("", Tokens(read, written, *cache)))
        # It says 0 for a model whose price it does not know.
        log.cost = (log.cost or 0) + (amount(part.get("cost")) or 0) or None
    elif kind == "error":
        error = as_object(event.get("error"))
        said = as_object(error.get("data")).get("message") or error or event.get("error")
        log.error = content_text(said) or "an error"


PROGRAM = Program(
    "opencode",
    [Login(".local/share/opencode/auth.json", "XDG_DATA_HOME", ".local/share")],
    _variables,
    _launch,
    _read,
    reports_cost=True,
)
