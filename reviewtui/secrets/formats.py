"""Secrets that are known by their format."""

import re
from collections.abc import Iterator
from functools import cache
from pkgutil import resolve_name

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


def by_format(text: str) -> Iterator[tuple[int, str]]:
    for word in _LONG_WORD.finditer(text):
        # A key has a long stretch with no separator, and nearly always a digit. Names and paths seldom do.
        if len(word[0]) > _LONGEST_WORD or not re.search(r"[A-Za-z0-9]{16}|\d.*[A-Z]|[A-Z].*\d|-\d", word[0]):
            continue
        for found in (each for rule in _formats() for each in rule.finditer(word[0])):
            rest = _REST_OF_KEY.match(word[0], found.end())
            yield word.start() + found.start(), found[0] + (rest[0] if rest else "")
    for found in _PRIVATE_KEY.finditer(text):
        yield found.start(1), found[1]
