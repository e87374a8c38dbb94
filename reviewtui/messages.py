"""Conversations in OpenAI's chat form."""

from typing import Any

from reviewtui.text import to_json

IMAGE = "[image]"


def content_text(content: Any) -> str:
    """A message's content as text, whether it is a string, a list of parts or other JSON."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and content and all(map(_is_part, content)):
        return "\n".join(filter(None, map(_part_text, content)))
    return to_json(content, indent=2)


def _is_part(part: Any) -> bool:
    kind = part.get("type") if isinstance(part, dict) else None
    return isinstance(kind, str) and any(word in kind for word in ("text", "image", "reasoning", "thinking"))


def _part_text(part: dict[str, Any]) -> str:
    return IMAGE if "image" in part["type"] else str(part.get("text") or "") if "text" in part["type"] else ""
