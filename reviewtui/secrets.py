"""The one scanner for keys, tokens and passwords, in text from any source."""

import os
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from pkgutil import resolve_name
from typing import NamedTuple

from reviewtui.text import listing

# Secrets that are known by their format.

# Of detect-secrets, the rules that know a vendor's format. Its others also fit most hashes and names.
_DETECTORS = (
    *("artifactory:ArtifactoryDetector", "aws:AWSKeyDetector", "discord:DiscordBotTokenDetector"),
    *("github_token:GitHubTokenDetector", "mailchimp:MailchimpDetector", "sendgrid:SendGridDetector"),
    *("slack:SlackDetector", "square_oauth:SquareOAuthDetector", "stripe:StripeDetector"),
)
# The formats that it lacks, most of them the model providers'.
_OTHER_FORMATS = (
    r"\b(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|hf_|gsk_|xai-|pplx-|r8_|npm_|whsec_)"
    r"[\w-]{0,20}[A-Za-z0-9]{20}",
    r"\b(?:sk-(?:ant|proj|svcacct|admin)-|xox[abprs]-\d|glpat-|AIza|pypi-AgE|ya29\.|GOCSPX-|nvapi-)[\w-]{20}",
    r"\beyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]{8,}",
)
_LONG_WORD = re.compile(r"(?<![\w.:/+-])[\w.:/+-]{20,}+", re.ASCII)
_LONGEST_WORD = 4000  # Beyond that it is data, on which some rules would take very long.
_REST_OF_KEY = re.compile(r"[\w-]*(?:\.[\w-]{6,})*", re.ASCII)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?!-----).){0,200}?([A-Za-z0-9+/]{16}"
    r"(?:(?!-----).){0,10000}?(?=\s{0,20}-----END)|[A-Za-z0-9+/]{16}(?:[\s\\]*[A-Za-z0-9+/=]{16,})*[A-Za-z0-9+/=]*)",
    re.DOTALL,
)


@cache
def _formats() -> list[re.Pattern[str]]:
    rules = (
        rule for each in _DETECTORS for rule in resolve_name(f"detect_secrets.plugins.{each}")().denylist
    )
    return [*rules, *map(re.compile, _OTHER_FORMATS)]


def _by_format(text: str) -> Iterator[tuple[int, str]]:
    for word in _LONG_WORD.finditer(text):
        # A key has a long stretch with no separator, and nearly always a digit. Names and paths seldom do.
        if len(word[0]) > _LONGEST_WORD or not re.search(r"[A-Za-z0-9]{16}|\d.*[A-Z]|[A-Z].*\d|-\d", word[0]):
            continue
        for found in (each for rule in _formats() for each in rule.finditer(word[0])):
            rest = _REST_OF_KEY.match(word[0], found.end())
            yield word.start() + found.start(), found[0] + (rest[0] if rest else "")
    for found in _PRIVATE_KEY.finditer(text):
        yield found.start(1), found[1]


# Secrets that are known by where they stand: beside a telling name, in a URL, or in a login.

BLANK = "[key]"
SHORTEST_KEY = 12  # A shorter one, such as a local server's "ollama", is a word that an answer may need.
SHORTEST_PASSWORD = 6

_PASSWORDS = {"pass", "password", "passwd", "passphrase", "pwd", "pgpassword", "dbpass", "secret"}
_KEYS = {"token", "apikey", "authtoken", "secretkey", "credential", "credentials", "auth", "pat"}
_KINDS_OF_KEY = {"api", "secret", "access", "private", "auth", "account", "signing", "encryption", "master"}
_PLACEHOLDERS = {"your", "example", "placeholder", "redacted", "changeme", "changethis", "todo"}

_IN_URL = re.compile(r"""://[^\s/:@'"]{0,100}:([^\s/'"]{1,200})@""")
_LOGINS = tuple(
    map(
        re.compile,
        (
            r"(?i)(?:\bbearer|authorization\W{1,5}(?:basic|token)) +([\w+/.~-]{12,}=*)",
            r""" (?:-u|--user) ?['"]?[\w.@-]+:([^\s'"]{1,200})""",
            r"""(?:mysql\w* [^\n]{0,100}?-p|(?:login|sshpass) [^\n]{0,100}?-p )['"]?([^\s'"]{1,200})""",
            r"""(?i)(?:identified by|auth=\(['"][^'"\n]{1,50}['"],) ?['"]([^\s'"]{1,200})""",
            r""":([^\s:'"]{1,200})@tcp\(""",
        ),
    )
)

# The last word of a telling name, perhaps with a suffix such as _prod.
_NAME_END = re.compile(
    r"(?i)(pass(?:word|wd|phrase)?|pwd|secret|token|key|credentials?|auth|pat)"
    r"(?:_(?:base|prod|production|live|staging|dev|\d))?\b"
)
_NAME = re.compile(r"[\w-]{0,60}\Z")
_ASSIGNS = (
    r"""\\?["'`]?\[?\d{0,4}\]?(?:: ?[&\w.\[\]]{1,20}| \w{1,10}(?= =))?"""
    r"""[ \t]{0,40}(?::=|=>|[:=](?![:=]))-?[ \t]{0,40}"""
    r"""(?:\(\s{0,40}(?=["']))?| is |>(?=[^<>]{1,500}</)|["']?\s{1,40}value[:=] ?"""
)
# These stand between many other things too, so the value must look more like a secret.
_PASSES = r"""["'], ?|["']?[)\]]? (?:\|\||\?\?|or) |\(| +"""
_VALUE = re.compile(
    rf"(?:(?P<assigns>{_ASSIGNS})|{_PASSES})"
    r"""(?:[bru]?(?P<quote>\\?["'`])(?P<quoted>[^\n]{1,500}?)(?P=quote)|(?P<bare>[^\s"'`\\]{1,500}))"""
)
_LINE_END = re.compile(r"[ \t]*(?:[#\r\n]|\Z)")
_NOT_A_VALUE = re.compile(
    r"[$<{\[(%@*&]\W?[A-Za-z_ (]|[~.]{0,2}/[\w.-]+/|\w+://|[\^~]?\d+\.\d+\.|\w+\[.*\]$|--|\}\}"
    r"|.*(?:[$#]\{|\{\{|(.)\1{5}|\.\.\.|…)"
)
_CODE = re.compile(r"[-!+]?[A-Za-z_$][\w$]*(?:[(\[{<]|(?:\??\.|->|::)[A-Za-z_$])")
# Such as s3_api_key, Uint8Array and color.primary.500.
_MADE_OF_WORDS = re.compile(
    r"(?:\d+_)?[A-Za-z]+\d{0,3}(?:[_.-](?:[A-Za-z]+\d{0,3}|\d{1,3}[a-z]?))+"
    r"|[A-Za-z][a-z]+\d{0,3}(?:[A-Z][a-z]{2,}\d{0,3})+"
)


def _words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def is_mixed(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))


def _is_placeholder(value: str) -> bool:
    """Whether it is a reference, a placeholder, or only a name such as access_token or DB_PASSWORD."""
    words = set(_words_of(value))
    is_name = re.fullmatch(r"[A-Za-z_.:-]+\d?", value) and words & {*_PASSWORDS, *_KEYS, "key"}
    is_short_name = is_name and len(words - {"x"}) < 3
    return bool(is_short_name or words & _PLACEHOLDERS or _NOT_A_VALUE.match(value) or BLANK in value)


def _is_secret(name: str, value: str, *, is_literal: bool, is_variable: bool) -> bool:
    """Whether a value under this name is a secret. `is_variable` also holds for a command's option."""
    *before, last = ["", *_words_of(name)]
    # Such as POSTGRES_PASSWORD=postgres, a label in another language, or a variable's name.
    if not is_mixed(value) and (
        set(_words_of(value)) & set(before) or re.fullmatch("[A-Z]+(_[A-Z]+)+", value)
    ):
        return False
    # 'pass' and 'token' have other meanings in code, where their values are names made of words.
    is_vague = last in _KEYS - {"apikey", "secretkey"} or (last == "pass" and not name.isupper())
    is_vague = is_vague and before[-1] not in _KINDS_OF_KEY and not is_variable
    if (is_vague or not is_literal) and _MADE_OF_WORDS.fullmatch(value):
        return False
    if last in _PASSWORDS and (last not in ("pass", "pwd") or before[-1] or name.isupper()):
        is_odd = is_mixed(value) or (is_literal and bool(re.search(r"[\d!#$%&*+@^~]", value)))
        is_long = is_literal and len(value) >= (8 if name.isupper() else SHORTEST_KEY) and value.isascii()
        return len(value) >= SHORTEST_PASSWORD and (is_odd or is_long)
    is_key = last in _KEYS or (last == "key" and before[-1] in _KINDS_OF_KEY)
    if is_key and len(value) >= (8 if last == "key" else SHORTEST_KEY):
        return is_mixed(value) or (is_literal and (name.isupper() or name[0] == "-") and len(value) >= 16)
    # Any other key is as often a dictionary's, unless it looks drawn at random.
    return last == "key" and any(map(is_mixed, re.findall(r"[A-Za-z0-9+/]{20,}", value)))


def _is_setting(text: str, start: int, found: re.Match[str]) -> bool:
    """Whether a line of a settings file gives this value, which then needs no quotes."""
    before = re.split("[\r\n]", text[max(0, start - 80) : start])[-1]
    is_alone = re.fullmatch(r"\s*(?:- )?[\w.]*", before) and _LINE_END.match(text, found.end())
    is_code = re.fullmatch(r"(?:[A-Z][a-z]+\d{0,3}){2,}|\w*_\w*|[a-z]+[A-Z]\D*|.*[,;]", found["bare"] or "")
    return bool(is_alone and found["assigns"] in (": ", "=") and not is_code)


def _value_after(text: str, end: re.Match[str], found: re.Match[str]) -> tuple[int, str] | None:
    start = _NAME.search(text, max(0, end.start() - 60), end.start())
    name, group = (start[0] if start else "") + end[1], "quoted" if found["quoted"] else "bare"
    value = found["quoted"] or re.split(r"&\w+=|</", found["bare"])[0].rstrip(".,;:)]}")
    is_option = name.startswith("-")
    is_variable = is_option or (found["assigns"] == "=" and name.isupper())
    is_literal = bool(found["quoted"]) or is_variable
    is_literal = is_literal or _is_setting(text, end.start() - len(name) + len(end[1]), found)
    if not (found["assigns"] or is_option):
        is_given = found["quoted"] or (name.isupper() and text[end.end()] == " ")
        if not (is_given and is_mixed(value)) or _MADE_OF_WORDS.fullmatch(value):
            return None
    if found["bare"] and _CODE.match(value) and not (is_literal and is_mixed(value) and "(" not in value):
        return None
    if re.search(r"\s", value) or _is_placeholder(value):
        return None
    is_secret = _is_secret(name, value, is_literal=is_literal, is_variable=is_variable)
    return (found.start(group), value) if is_secret else None


def _by_name(text: str) -> Iterator[tuple[int, str]]:
    for end in _NAME_END.finditer(text):
        if (found := _VALUE.match(text, end.end())) and (secret := _value_after(text, end, found)):
            yield secret
    for pattern in (_IN_URL, *_LOGINS):
        for found in pattern.finditer(text):
            is_odd = pattern is _IN_URL or is_mixed(found[1])
            # Such as postgres:postgres, in which the password only repeats the user or the scheme.
            is_own = f"{found[1]}:" not in text[max(0, found.start() - 20) : found.start(1)]
            if is_odd and is_own and len(found[1]) >= SHORTEST_PASSWORD and not _is_placeholder(found[1]):
                yield found.start(1), found[1]


# Finding secrets of both kinds, and blanking them.


class Secret(NamedTuple):
    start: int
    value: str
    is_certain: bool  # By its format, or as one of the user's own. Otherwise it may be a made-up example.


def secrets_in(text: str, known: Collection[str] = ()) -> list[Secret]:
    """Each secret once, in the order of the text. `known` are secrets that may stand there with no name."""
    certain = (Secret(*each, True) for each in (*_places(text, known), *_by_format(text)))
    found: dict[str, Secret] = {}
    for each in (*certain, *(Secret(*each, False) for each in _by_name(text))):
        found.setdefault(each.value, each)
    return sorted(found.values())


def secret_values(*texts: str, known: Collection[str] = ()) -> set[str]:
    return {each.value for text in texts for each in secrets_in(text, known)}


def _places(text: str, values: Collection[str]) -> Iterator[tuple[int, str]]:
    """Where the values stand, from left to right, in a time that does not grow with their number."""
    lengths: dict[str, set[int]] = defaultdict(set)
    for value in (values := set(filter(None, values))):
        lengths[value[:SHORTEST_PASSWORD]].add(len(value))
    starts = re.compile("|".join(map(re.escape, lengths)) if len(lengths) < 100 else "(?s).")
    position = 0
    while values and (start := starts.search(text, position)):
        at, position = start.start(), start.start() + 1
        sizes = sorted(lengths.get(text[at : at + SHORTEST_PASSWORD], ()), reverse=True)
        if not (value := next((each for size in sizes if (each := text[at : at + size]) in values), "")):
            continue
        # Unless it is given to a name, a short word is only a word.
        is_word = value.isalpha() and len(value) < SHORTEST_KEY
        is_given = re.search(r"""(?:[=:"'`]|[=:] |-\w+ |\bis )\Z""", text[max(0, at - 20) : at])
        if not is_word or (is_given and not text[at + len(value) : at + len(value) + 1].isalnum()):
            position = at + len(value)
            yield at, value


def blanked(text: str, values: Collection[str]) -> str:
    """The text without these values, wherever they stand. Its lines keep their numbers."""
    pieces, end = list[str](), 0
    for start, value in _places(text, values):
        pieces += (text[end:start], BLANK, "\n" * value.count("\n"))
        end = start + len(value)
    return "".join(pieces) + text[end:]


def restored(text: str, source: str, values: Collection[str]) -> str:
    """The text, in which each line that was copied from the blanked `source` is as it really stands."""
    lines = {}
    for start, value in _places(source, values):
        end = source.find("\n", start + len(value))
        line = source[source.rfind("\n", 0, start) + 1 : end if end >= 0 else None].strip()
        lines[blanked(line, values)] = line
    for shown in sorted(lines.keys() - {BLANK}, key=len, reverse=True):
        text = text.replace(shown, lines[shown])
    return text


def without_secrets(text: str, known: Collection[str] = (), kept: str = "") -> str:
    """The text with its secrets blanked, apart from those that merely seem so and are in `kept` anyway."""
    return blanked(
        text, [each.value for each in secrets_in(text, known) if each.is_certain or each.value not in kept]
    )


def lines_with(text: str, values: Collection[str]) -> str:
    """Where these values stand, as in "line 3" or "lines 3, 9"."""
    ends = [each.start() for each in re.finditer("\n", text)]
    numbers = list(dict.fromkeys(str(bisect(ends, start) + 1) for start, _ in _places(text, values)))
    return f"line{'s' * (len(numbers) > 1)} {listing(numbers)}"


def keys_in_environment(key_env: str | None = None) -> set[str]:
    """What a command could repeat: the variables that are named as keys are, and passwords in URLs."""
    found = set()
    for name, value in os.environ.items():
        found.update(_IN_URL.findall(value))
        words = {word.removesuffix("s") for word in _words_of(name)}
        if name == key_env or words & {"key", "pas", "authorization", *_PASSWORDS, *_KEYS}:
            found.add(value.strip())
    long_enough = (key for key in found if len(key) >= (8 if is_mixed(key) else SHORTEST_KEY))
    return {key for key in long_enough if not os.path.lexists(key)}


def without_keys(command: str) -> str:
    """A command line as it is stored and shown."""
    return without_secrets(command, keys_in_environment())
