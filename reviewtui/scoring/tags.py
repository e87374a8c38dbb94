"""The #tags in a note."""

import re
import unicodedata

_CODE = re.compile(r"(?<!`)(`{1,3})(?!`).*?\1", re.DOTALL)
_ADDRESS = re.compile(r"(?:://|\bwww\.)\S*")
_JOINERS = "-_\u200c\u200d"


def folded_tag(word: str) -> str:
    return unicodedata.normalize("NFC", word.casefold())


def _is_in_word(sign: str) -> bool:
    # Not \w, which leaves out the vowel signs of Hindi or Thai.
    return unicodedata.category(sign)[0] in "LMN" or sign in _JOINERS


def opens_tag(before: str) -> bool:
    """Whether a # after this text starts a tag. Chinese and Japanese put no space before one."""
    if not (sign := before[-1:]) or unicodedata.east_asian_width(sign) == "W":
        return True
    return sign not in "&/#\\" and not sign.isalnum()


def tags_in(note: str) -> list[str]:
    """A note's tags, each once, with letter case folded and without the #."""
    text = note.replace("\uff03", "#")
    if "#" not in text:
        return []
    text, tags = _ADDRESS.sub(" ", _CODE.sub(" ", text)), []
    for found in re.finditer(r"#([^\s#]+)", text):
        length = next((at for at, sign in enumerate(found[1]) if not _is_in_word(sign)), None)
        word = found[1][:length].split("--")[0].rstrip(_JOINERS)
        is_word = word[:1].isalnum() and any(map(str.isalpha, word))
        if is_word and opens_tag(text[max(0, found.start() - 1) : found.start()]):
            tags.append(folded_tag(word))
    return list(dict.fromkeys(tags))
