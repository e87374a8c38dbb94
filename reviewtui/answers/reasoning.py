"""Separates a model's inline reasoning from its answer."""

import re

from reviewtui.answers.fences import fences

_TAGS = "think|thinking|thought|thoughts|seed:think"
# Each form opens the reply. Without its end, the model was cut off while it reasoned.
_FORMS = tuple(
    re.compile(rf"\s*+{form}", re.DOTALL)
    for form in (
        rf"(?i:<(?P<tag>{_TAGS})>(?P<reasoning>.*?)(?:</(?P=tag)>|\Z))",
        r"\[THINK\](?P<reasoning>.*?)(?:\[/THINK\]|\Z)",
        r"◁think▷(?P<reasoning>.*?)(?:◁/think▷|\Z)",
        r"<\|begin_of_thought\|>(?P<reasoning>.*?)(?:<\|end_of_thought\|>|\Z)",
        # gpt-oss's channels, with their tokens and with those stripped.
        r"(?:<\|start\|>assistant)?<\|channel\|>(?:analysis<\|message\|>(?P<reasoning>.*?)"
        r"(?:<\|end\|>\s*+(?:<\|start\|>)?(?:assistant)?<\|channel\|>final[^\n]{0,40}?<\|message\|>|\Z)"
        r"|final<\|message\|>)",
        r"(?:assistant)?analysis(?P<reasoning>.*?)assistant ?final",
        r"(?:assistant)?analysis(?P<reasoning>[A-Z][a-z]*(?:'|,? +(?=[\w\"'`*$\\])).*)",
        # Ollama's command line.
        r"Thinking\.\.\.\r?\n(?P<reasoning>.*?)\.\.\.done thinking\.",
    )
)
_END_TOKEN = re.compile(r"<\|(?:return|end)\|>\s*+\Z")
_LONE_CLOSE = re.compile(r"""(?<![`'"])</think>(?![`'"])""", re.IGNORECASE)


def split_reasoning(reply: str) -> tuple[str, str | None]:
    """The answer and its reasoning. A tag that the answer only talks about stays in the answer."""
    for form in _FORMS:
        if leading := form.match(reply):
            answer = _END_TOKEN.sub("", reply[leading.end() :]).lstrip("\r\n")
            return answer, (leading["reasoning"] or "").strip() or None
    # Some chat templates open the tag in the prompt, so that the reply only closes it.
    close = _LONE_CLOSE.search(reply)
    if close is None or "<think>" in reply[: close.start()].lower() or _in_code_or_sentence(reply, close):
        return reply, None
    return reply[close.end() :].lstrip("\r\n"), reply[: close.start()].strip() or None


def _in_code_or_sentence(reply: str, tag: re.Match[str]) -> bool:
    before, after = reply[tag.start() - 1 : tag.start()], reply[tag.end() : tag.end() + 1]
    if before == " " and after in (" ", ",", "."):
        return True
    if _is_in_an_edit(reply[: tag.start()]):
        return True
    found = list(fences(reply))
    around = next((fence for fence in found if fence.end > tag.start()), None)
    if around is None or not (around.closed and around.regular) or around.start > tag.start():
        return False
    # A draft's unclosed fence seems to be closed by the real block's, whose opening it then holds.
    # If that opening has no label, it does the closing, and a bare fence is left over at the end.
    left_over = not found[-1].closed and not found[-1].info
    return "```" not in reply[tag.end() : around.code_end] and not left_over


def _is_in_an_edit(before: str) -> bool:
    """Whether a diff or a SEARCH block with no fence is still open at the end of this text."""
    _, is_hunk, hunk = f"\n{before}".rpartition("\n@@")
    *lines, last = hunk.split("\n")
    is_in_hunk = (
        is_hunk and lines and last[:1] in ("+", "-", " ") and all(line[:1] in "+- \\\r" for line in lines[1:])
    )
    _, is_block, block = before.rpartition("<<<<<<< SEARCH")
    return bool(is_in_hunk or (is_block and ">>>>>>> REPLACE" not in block and before[-1:] != "\n"))
