"""The data exports of ChatGPT and Claude.ai. A row is a whole conversation."""

import re
from itertools import pairwise

from reviewtui.answers.fences import fence
from reviewtui.capture.chats.turns import (
    ATTACHMENTS,
    CONTEXT,
    TOOLS,
    ChatReader,
    ChatTurn,
    parts_of,
    parts_text,
    path_to,
)
from reviewtui.records import unless_whole
from reviewtui.text import JsonObject

# Citation markers, which ChatGPT's page shows as a source or a name.
_MARKER = re.compile("\ue200[^\ue200\ue201]*\ue201|【\\d[\\d:]*†[^【】]*】|[\ue203\ue204\ue206]")


class ChatGpt(ChatReader):
    NAME = "ChatGPT"

    @staticmethod
    def recognises(row: JsonObject) -> bool:
        return isinstance(row.get("mapping"), dict) and ("current_node" in row or "title" in row)

    def read(self, where: str, row: JsonObject) -> None:
        nodes, self.last = row["mapping"], None
        parents = {key: node.get("parent") for key, node in nodes.items()}
        if (leaf := row.get("current_node")) not in nodes:
            inner = set(parents.values())
            leaf = next((key for key in reversed(nodes) if key not in inner), None)
        chosen = row.get("default_model_slug")
        model, has_context = chosen if chosen and chosen != "auto" else "chatgpt", False
        for message in filter(None, (nodes[key].get("message") for key in path_to(leaf, parents))):
            role, content = message["author"]["role"], message["content"]
            facts = message.get("metadata") or {}
            is_text = content.get("content_type", "text") in ("text", "multimodal_text")
            parts = [each for each in content.get("parts") or () if each]
            texts = [each if isinstance(each, str) else each.get("text") for each in parts]
            text = "\n\n".join(filter(None, texts))
            has_context |= content.get("content_type") == "user_editable_context"
            if role == "tool" or message.get("recipient") not in (None, "all"):
                if self.last:
                    self.last.lacks.add(TOOLS)
            elif not is_text or facts.get("is_visually_hidden_from_conversation"):
                continue
            elif role == "user":
                at = message.get("create_time") or row.get("create_time")
                turn = self.add_turn(where, text, at, self.last, str(model))
                is_attached = bool(facts.get("attachments")) or not all(texts)
                turn.lacks.update([ATTACHMENTS] * is_attached, [CONTEXT] * has_context)
            elif role == "assistant" and self.last:
                self._reply(self.last, text, facts)

    def _reply(self, turn: ChatTurn, text: str, facts: JsonObject) -> None:
        shown = {each.get("matched_text"): each.get("alt") for each in facts.get("content_references") or ()}
        turn.add_reply(_MARKER.sub(lambda marker: shown.get(marker[0]) or "", text), facts.get("model_slug"))
        ending = (facts.get("finish_details") or {}).get("type")
        turn.is_finished = ending != "interrupted"
        turn.finish_reason = unless_whole(ending)


class ClaudeAi(ChatReader):
    NAME = "Claude.ai"

    @staticmethod
    def recognises(row: JsonObject) -> bool:
        return isinstance(row.get("chat_messages"), list)

    def read(self, where: str, row: JsonObject) -> None:
        messages: list[JsonObject] = row["chat_messages"]
        self.last = None
        if messages and all(each.get("parent_message_uuid") for each in messages):
            by_id = {each["uuid"]: each for each in messages}
            parents = {key: each["parent_message_uuid"] for key, each in by_id.items()}
            leaf = row.get("current_leaf_message_uuid") or messages[-1]["uuid"]
            messages = [by_id[key] for key in path_to(leaf, parents)]
        for before, message in pairwise([{}, *messages]):
            parts = parts_of(message.get("content") or message.get("text"))
            if message["sender"] == "human":
                if not any(part.get("type") == "tool_result" for part in parts):
                    self._ask(where, message, parts_text(parts) or message.get("text") or "")
            elif self.last:
                if before.get("sender") != "human":
                    # A second reply in a row is a retry.
                    self.last.replies.clear()
                self._reply(self.last, parts)

    def _ask(self, where: str, message: JsonObject, text: str) -> None:
        attached = message.get("attachments") or []
        read = [each for each in attached if each.get("extracted_content")]
        files = (
            f"{each.get('file_name') or 'Pasted'}:\n\n{fence(each['extracted_content'])}" for each in read
        )
        prompt = "\n\n".join(filter(None, [text, *files]))
        turn = self.add_turn(where, prompt, message.get("created_at"), self.last, "claude.ai")
        names = {
            each if isinstance(each, str) else each.get("file_name") for each in message.get("files") or ()
        }
        if len(read) < len(attached) or names - {each.get("file_name") for each in read}:
            turn.lacks.add(ATTACHMENTS)

    def _reply(self, turn: ChatTurn, parts: list[JsonObject]) -> None:
        for part in parts:
            turn.add_reply(parts_text([part]))
            if part.get("type") == "tool_use":
                given = part.get("input") or {}
                if part.get("name") == "artifacts" and given.get("content"):
                    turn.add_reply(fence(given["content"], given.get("language") or ""))
                else:
                    turn.lacks.add(TOOLS)
