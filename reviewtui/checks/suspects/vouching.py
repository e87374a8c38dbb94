"""Leaves out the names that an answer does not vouch for: it was given them, or says that they are wrong."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from reviewtui.checks.suspects.model import Snippet, Subject
from reviewtui.records import Suspect

_NEAR = 160  # Characters on each side of a name that may speak of it.
_MENTIONS = 20  # That are read on one line.
_KIND = r"(?:(?:function|method|attribute|parameter|argument|keyword|option|flag|module|class|constant)s? )*"
_FILLER = (
    r"(?:(?:an?|the|any|such|thing|as|like|called|named|built-?in|direct|native|old|use|of|using|calling"
    rf"|call|pass|passing|import|for) |{_KIND[:-1]}){{0,6}}"
)
# These are matched on the words beside a name, in which all other code is ¤.
_OTHERS_BEFORE, _OTHERS_AFTER = r"(?:¤(?:,|,? or|,? nor|,? and) )*", r"(?:(?:,|,? or|,? nor|,? and) ¤)*"
_DENIED_BEFORE = re.compile(
    r"(?:\b(?:(?:is|are|was|has|have|had|'s|takes|accepts|offers|provides) (?:no|neither)"
    r"|(?:not|never|no longer) (?:actually |even )?(?:have|has|had|provide|support|accept|take|offer|include"
    r"|define|expose|recogni[sz]e)s?|lacks|removed|dropped|deprecated|non-?existent|hypothetical|made-up"
    r"|invalid|unknown|unrecogni[sz]ed|unexpected|illegal|unsupported|misspell(?:ed|t)|cannot import name)"
    rf"|^no):? {_FILLER}{_OTHERS_BEFORE}$"
)
_DENIED_AFTER = re.compile(
    rf"{_OTHERS_AFTER},? \(?{_KIND}(?:(?:in|on|of|from|for) (?:the )?\S+ {_KIND})?(?:which |that )?"
    r"(?:(?:do|does|did) not (?:\w+ )?(?:exist|work)|never existed|no longer (?:exists?|works?)"
    r"|(?:is|are|was|were) (?:not|no longer) (?:an? |actually |really )*"
    r"(?:real|valid|available|supported|defined|part|thing|standard|built-?in|recogni[sz]ed|function|method"
    r"|attribute|parameter|argument|option|flag|in\b)"
    r"|(?:is|are|was|were|has been|have been|got) (?:\w+ )?(?:removed|deprecated|renamed|replaced|dropped"
    r"|gone|wrong|incorrect|invalid|obsolete|typo|mistake|made up|misspell(?:ed|t))"
    r"|(?:will |would )?(?:raises?|throws?|gives?|fails? with) (?:an? )?(?:attribute|import)error"
    r"|should be ¤)"
)
_SET_ASIDE = re.compile(
    r"\b(?:instead of|rather than|in place of|not|never|avoid|replaced?|replaces|replacing|remove|formerly"
    rf"|previously|you (?:wrote|used|typed)) {_FILLER}{_OTHERS_BEFORE}$"
)
_CHANGED = re.compile(rf"\b(?:changed?|rename|swap|switch from) {_FILLER}$")
_ERROR = re.compile(
    r"\b(?:Attribute|Import|ModuleNotFound|Type|Name)Error: |has no attribute|unexpected keyword argument"
    r"|(?i:(?:unrecogni[sz]ed|unknown|invalid|illegal|no such) (?:option|argument|flag|switch)s?:? +['`‘\"-])"
)
_WRONG = (
    r"(?:wrong|incorrect|bad|broken|buggy|invalid|old|before|original|deprecated|removed|fails|error"
    r"|do not|don't|not this|instead of|python ?2)"
)
_LABEL = rf"(?:the |this is |this )?{_WRONG}(?: (?:way|code|version|usage|example|do this|use this))?"
_WRONG_COMMENT = re.compile(
    rf"[❌✗✘]|^\W*{_LABEL}\s*(?:$|[:!(,.—-])"
    r"|^\W*(?:this |it )?(?:does|will|wo)(?: not|n't) (?:exist|work)\b|\b(?:Attribute|Import)Error\b",
    re.IGNORECASE,
)
_WRONG_LEAD = re.compile(
    rf"[❌✗✘]|^\W*{_LABEL}\W*(?:\(.*\)\W*)?$|\b(?:instead of|rather than|replace|change)(?: this| these)?"
    r"(?: lines?| code| writing| using| doing)?\W*$|\b(?:does|will|wo)(?: not|n't) work\W*$",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"(?:^|\s)(?:#|//)(.*)")
_DIFF = re.compile(r"^(?:@@ |\+\+\+ |\*\*\* Update File)", re.MULTILINE)


def vouched_for(subject: Subject, suspects: Sequence[Suspect], given: str) -> list[Suspect]:
    """The suspects that the answer itself puts forward. `given` is all that the model was shown."""
    lines = subject.text.split("\n")
    wrong = {at for block in subject.snippets if not block.inline for at in _shown_as_wrong(block, lines)}
    kept = []
    for text in dict.fromkeys(suspect.text for suspect in suspects):
        name, last = _pattern(text), _last_part(text)
        if name.search(given) or any(_denies(line, name, last) for line in lines if last in line):
            continue
        own = (each for each in suspects if each.text == text and each.line not in wrong)
        kept += [each for each in own if not _sets_aside(lines[each.line], name)]
    return kept


def _last_part(text: str) -> str:
    return [text, *re.findall(r"[\w-]+", re.split(r"[(=]", text)[0])][-1]


def _pattern(text: str) -> re.Pattern[str]:
    """Finds the name where it stands as code, so that `strict=` is not found in "be strict"."""
    last = re.escape(_last_part(text))
    if "." in text:
        return re.compile(rf"(?:\.|(?<=`)){last}(?![\w-])")
    if _last_part(text).isalpha():
        return re.compile(rf"(?:(?<=[`.'])|(?<=import )){last}\b|\b{last}(?=[=(])")
    return re.compile(rf"(?<![\w-]){last}(?![\w-])")


def _sentences(line: str, name: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    """The words before and after each mention of the name, with other code as ¤."""

    def plain(words: str) -> str:
        words = re.sub(r"`[^`]*`", "¤", words).lower().replace("’", "'").replace("n't", " not")
        return re.sub(r"[*\"]", "", words)

    for found in islice(name.finditer(line), _MENTIONS):
        before, after = line[max(0, found.start() - _NEAR) : found.start()], line[found.end() :][:_NEAR]
        if line.count("`", 0, found.start()) % 2:
            before, after = before.rpartition("`")[0], after.partition("`")[2]
        else:
            before, after = re.sub(r"[\w.']+$", "", before), re.sub(r"^(?:\(\)|')", "", after)
        yield re.split(r"[.!?] ", plain(before))[-1].lstrip("#/-> "), plain(after)


def _denies(line: str, name: re.Pattern[str], last: str) -> bool:
    if (error := _ERROR.search(line)) and re.search(rf"(?<!\w){re.escape(last)}\b", line[error.start() :]):
        return True
    sentences = _sentences(line, name)
    return any(_DENIED_BEFORE.search(before) or _DENIED_AFTER.match(after) for before, after in sentences)


def _sets_aside(line: str, name: re.Pattern[str]) -> bool:
    """Whether prose names it only as what to turn away from."""
    return "`" in line and any(
        _SET_ASIDE.search(before) or (_CHANGED.search(before) and re.match(" (?:to|for) ¤", after))
        for before, after in _sentences(line, name)
    )


def _shown_as_wrong(block: Snippet, lines: list[str]) -> Iterator[int]:
    """The lines of a block that an edit takes out, or that are labelled as the wrong way."""
    above = [line for line in lines[max(0, block.line - 4) : max(0, block.line - 1)] if line.strip()]
    is_wrong = bool(above and _WRONG_LEAD.search(above[-1][-_NEAR:]))
    is_diff = block.language in ("diff", "patch") or bool(_DIFF.search(block.code))
    labelled = searched = False
    for at, line in enumerate(block.code.split("\n"), block.line):
        comment = _COMMENT.search(line)
        says_wrong = bool(comment and _WRONG_COMMENT.search(comment[1][:_NEAR]))
        if not line.strip() or (comment and not line[: comment.start()].strip()):
            labelled = says_wrong  # A comment of its own speaks of the lines down to the next gap.
        searched = line.startswith("<<<<<") or (searched and not line.startswith("====="))
        if is_wrong or labelled or says_wrong or searched or (is_diff and line.startswith("-")):
            yield at
