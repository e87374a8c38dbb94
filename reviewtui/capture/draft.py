"""What every draft shares."""

import re

HEADING = "# A draft. Edit the criteria, and see that the prompt has enough context and no spoiler.\n"


def fence(code: str, label: str = "") -> str:
    bar = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    return f"{bar}{label}\n{code.removesuffix(chr(10))}\n{bar}\n"
