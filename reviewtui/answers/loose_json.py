"""Mends JSON as models write it: trailing commas, comments, Python's capitals and LaTeX's backslashes."""

import re

STRING = r'"(?:[^"\\]|\\.)*+"'
# The last string may be open, and must still be passed in one step.
_SLIP = re.compile(
    rf"(?P<text>{STRING}?)|(?P<word>True|False)|//[^\n]*|,(?=\s*+(?://[^\n]*+\s*+)*+[}}\]])", re.DOTALL
)
# JSON would take the start of \frac or \times for a control character.
_ESCAPE = re.compile(
    r'(\\[\\"/]|\\u[0-9a-fA-F]{4})|\\(?=[^bfnrt]|[bf][a-z]|r(?:ho|ight|m\b)|n(?:u|eq?|abla)\b'
    r"|t(?:imes|ext|heta|au|anh?\b|frac))"
)


def mended(source: str) -> str:
    def mend(slip: re.Match[str]) -> str:
        if slip["text"]:
            return _ESCAPE.sub(lambda escape: escape[1] or r"\\", slip["text"])
        return (slip["word"] or "").lower()

    return _SLIP.sub(mend, source)
