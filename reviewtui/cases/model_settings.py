"""A model's entry in reviewtui.yaml: where it is asked, with which key and which settings."""

import ipaddress
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from msgspec import Struct
from msgspec.structs import replace

from reviewtui.cases.laid_files import LaidFile, laid_digest, parse_files
from reviewtui.cases.setups import CAPS, cap_in
from reviewtui.cases.yaml_tree import Fields, Node
from reviewtui.errors import UserError, did_you_mean
from reviewtui.records import Setup
from reviewtui.text import whole_amount

# The table of protocols: each is a `Model`, imported only when it is asked.
APIS = {
    "chat": "reviewtui.models.chat:ChatCompletions",
    "anthropic": "reviewtui.models.anthropic:Messages",
    "responses": "reviewtui.models.responses:Responses",
}
AGENTS = ("claude", "codex", "gemini", "opencode")  # Each has a module in models/agents/.
_DEFAULT_URLS = {"anthropic": "https://api.anthropic.com/v1"}
_DEFAULT_KEYS = {"https://api.openai.com": "OPENAI_API_KEY", "https://api.anthropic.com": "ANTHROPIC_API_KEY"}
OWN_CAP = 32_000  # On a reply, where the protocol or a budget needs a cap and the user set none.
_REQUIRED_PARAMS = {"anthropic": {"max_tokens": OWN_CAP}}
DEFAULT_TIMEOUT = 600.0
KEY_NAME_RULE = "must be the name of an environment variable, such as MY_KEY, and never the key itself"
_RESERVED_PARAMS = ("model", "messages", "stream", "n", "tools")
_RESERVED_PARAMS_OF = {
    "anthropic": ("system",),
    "responses": ("input", "instructions", "store", "background", "conversation", "previous_response_id"),
}


class Price(Struct, frozen=True):
    """For a million tokens."""

    input: float
    output: float
    cached: float | None = None  # For input that was read from a cache.
    cache_write: float | None = None

    def cost(self, read: int, written: int, from_cache: int, to_cache: int) -> float:
        from_cache = 0 if self.cached is None else min(from_cache, read)
        to_cache = 0 if self.cache_write is None else min(to_cache, read - from_cache)
        caching = (self.cached or 0) * from_cache + (self.cache_write or 0) * to_cache
        return (self.input * (read - from_cache - to_cache) + caching + self.output * written) / 1e6


class Endpoint(Struct, frozen=True):
    name: str
    model: str
    base_url: str = ""
    key_env: str | None = None
    price: Price | None = None
    params: dict[str, Any] = {}
    stream: bool | None = None
    timeout: float = DEFAULT_TIMEOUT
    api: str = "chat"
    system: str | None = None  # Goes before a case's own.
    command: str = ""  # Run in place of asking at a URL.
    images: bool = True
    key_header: str | None = None  # In place of the protocol's own.
    context: int | None = None  # In tokens.
    agent: str = ""  # Its `model` is then empty, unless one is named.
    explores: bool = False  # It finds a repository's files for itself.
    files: dict[str, tuple[LaidFile, ...]] = {}  # By their names under `files`.

    @property
    def program(self) -> str:
        return self.command or self.agent

    @property
    def laid(self) -> list[LaidFile]:
        return [file for each in self.files.values() for file in each]

    @property
    def streams(self) -> bool:
        # Anthropic may drop a connection on which a long reply is awaited whole.
        return self.api == "anthropic" if self.stream is None else self.stream

    @property
    def cap(self) -> int | None:
        """The cap on a reply's tokens that the user set."""
        return whole_amount(cap_in({name: value for name, value in self.params.items() if value})) or None

    @property
    def has_usual_key(self) -> bool:
        """Whether its key, if any, stays on this machine or goes to the provider that issued it."""
        return bool(self.program) or self.is_local or self.key_env in (None, _DEFAULT_KEYS.get(self.origin))

    @property
    def is_free(self) -> bool:
        return self.price is not None and not (self.price.input or self.price.output)

    @property
    def why_no_images(self) -> str:
        """Why it is known, without asking, that this model takes no images."""
        if self.program:
            return "it is a command"
        return "" if self.images else "it has 'images: false'"

    def url_of(self, route: str) -> str:
        """Where a protocol's route is. The base URL may already end with it."""
        parts = urlsplit(self.base_url)
        return urlunsplit(
            parts._replace(path=parts.path.rstrip("/").removesuffix(route) + route, fragment="")
        )

    @property
    def origin(self) -> str:
        """The scheme and host, which are safe to show, as a query may not be."""
        parts = urlsplit(self.base_url)
        return f"{parts.scheme}://{parts.netloc.lower()}"

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return host == "localhost" or host.endswith(".localhost")
        return address.is_loopback or address.is_unspecified

    @property
    def sent_settings(self) -> dict[str, Any]:
        if self.program:
            return {}
        required = {} if any(map(self.params.get, CAPS)) else _REQUIRED_PARAMS.get(self.api, {})
        given = {"temperature": 0, **self.params, **required}
        return {name: value for name, value in given.items() if value is not None}

    def recorded(self, sent: dict[str, Any]) -> dict[str, Any]:
        """The settings that an answer keeps, so that a card can show how two contestants differ."""
        from reviewtui.secrets import without_keys, without_secrets  # Its patterns would slow every start.

        given = {
            "command": self.command and without_keys(self.command),
            "agent": self.agent,
            "explores": self.explores and not self.agent,
            "files": {name: laid_digest(each) for name, each in self.files.items()},
            "system": self.system and without_secrets(self.system),
        }
        return sent | {name: value for name, value in given.items() if value}

    @property
    def setup(self) -> Setup:
        # A command is not told its name, so renaming it changes nothing.
        model = "" if self.command and self.model == self.name else self.model
        return Setup(model=model, settings=self.recorded(self.sent_settings), timeout=self.timeout)

    def key(self) -> str | None:
        if self.key_env is None:
            return None
        key = os.environ.get(self.key_env, "").strip()
        if not key:
            raise UserError(
                f"${self.key_env}, the key for {self.name}, is not set.", "Export it, and run again."
            )
        if not re.fullmatch("[!-~]+", key):
            raise UserError(f"${self.key_env} holds a space or a character that no key has.", "Set it again.")
        return key


def url_fault(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        has_host = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if not (has_host and url.isprintable()):
            return "must start with http:// or https:// and a host, such as http://localhost:11434/v1"
    except ValueError:
        return "has a host or a port that is not valid"
    if " " in url:
        return "must not hold a space"
    return (
        "must not hold a name or password; give the key's variable instead" if "@" in parts.netloc else None
    )


def is_key_name(text: str) -> bool:
    # Keys such as gsk_… and hf_… would be valid names, but are long and of mixed case.
    looks_random = len(text) > 24 and not text.isupper() and any(map(str.isdigit, text))
    return bool(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text)) and not looks_random


def _reserved_params(api: str, params: dict[str, Any]) -> list[str]:
    """The params that would overwrite the request's own fields, unless they are off, like `store: false`."""
    own = _RESERVED_PARAMS_OF.get(api, ())
    return [name for name in params if name in _RESERVED_PARAMS or (name in own and params[name])]


def resolve(
    name: str,
    configured: dict[str, Endpoint],
    base_url: str | None,
    key_env: str | None,
    api: str | None = None,
    command: str | None = None,
) -> Endpoint:
    """The model's settings, with what the command line says in their place."""
    endpoint = configured.get(name) or Endpoint(name, name)
    if endpoint.agent and not (command or api):
        moved = replace(endpoint, base_url=base_url or endpoint.base_url)
        endpoint = replace(
            moved, key_env=key_env or (endpoint.key_env if moved.origin == endpoint.origin else None)
        )
        is_needed = endpoint.model or endpoint.base_url or endpoint.key_env
        if endpoint.agent == "opencode" and is_needed and "/" not in endpoint.model:
            raise UserError(f"Give {name} a model with its provider, such as anthropic/claude-sonnet-4-5.")
        return endpoint
    if endpoint.agent:
        endpoint = Endpoint(name, endpoint.model or name, timeout=endpoint.timeout, system=endpoint.system)
    if command:
        # The entry's key and price are for what the entry names.
        typed = Endpoint(
            name, endpoint.model, timeout=endpoint.timeout, system=endpoint.system, command=command
        )
        typed = replace(typed, explores=endpoint.explores, files=endpoint.files)
        endpoint = endpoint if command == endpoint.command else typed
    if endpoint.command and not base_url:
        return replace(endpoint, key_env=key_env or endpoint.key_env)
    if endpoint.command:
        endpoint = replace(endpoint, command="", key_env=None, price=None, explores=False, files={})
    if api:
        endpoint = replace(
            endpoint, api=api, base_url=endpoint.base_url or ("" if base_url else _DEFAULT_URLS.get(api, ""))
        )
        if reserved := _reserved_params(api, endpoint.params):
            raise UserError(
                f"With --api {api}, '{reserved[0]}' cannot be set under the 'params' of '{name}'.",
                "Remove it.",
            )
    if base_url:
        moved = replace(endpoint, base_url=base_url)
        # A key goes only to the endpoint that it was named for.
        keeps_key = not endpoint.base_url or moved.origin == endpoint.origin
        endpoint = moved if keeps_key else replace(moved, key_env=None)
    if not endpoint.base_url:
        hint = "" if name in configured else did_you_mean(name, configured)
        raise UserError(
            f"There is no endpoint for '{name}'.{hint}",
            "Give --base-url, --agent or --command, or a 'base_url' under 'models' in reviewtui.yaml. "
            "See 'reviewtui help models'. Answers that you have as files go in with 'reviewtui import'.",
        )
    default_key = _DEFAULT_KEYS.get(endpoint.origin)
    return replace(endpoint, key_env=key_env or endpoint.key_env or default_key)


# Reads an entry under `models` in reviewtui.yaml.

_KEYS = (
    "base_url",
    "model",
    "key_env",
    "price",
    "params",
    "stream",
    "timeout",
    "api",
    "key_header",
    "system",
    "images",
    "context",
)
_PRICES = ("input", "output", "cached", "cache_write")
_PROGRAM_KEYS = {
    "command": ("command", "model", "key_env", "price", "timeout", "system", "files", "explores"),
    "agent": ("agent", "model", "key_env", "price", "timeout", "system", "files", "base_url"),
}
_SECRET_PARAM = re.compile(r"api[-_]?key|authorization|secret|password", re.IGNORECASE)


def parse_endpoint(fields: Fields, name: str, node: Node, root: Path) -> Endpoint:
    given = fields.mapping(node, f"the model '{name}'", (*_KEYS, "command", "agent", "files", "explores"))
    command, agent = fields.stripped(given, "command"), fields.choice(given.get("agent"), "'agent'", AGENTS)
    kind = "command" if command else "agent" if "agent" in given else ""
    for key in given:
        if kind and key not in _PROGRAM_KEYS[kind]:
            an = "an" if kind == "agent" else "a"
            fields.complain(given[key], f"'{key}' means nothing to {an} '{kind}'. Remove one of the two.")
        elif not kind and key in ("files", "explores"):
            fields.complain(given[key], f"'{key}' needs a 'command' or an 'agent'.")
    base_url = fields.stripped(given, "base_url")
    if base_url and (fault := url_fault(base_url)):
        fields.complain(given["base_url"], f"'base_url' {fault}.")
    key_env = fields.stripped(given, "key_env").strip("${}") or None
    if key_env and not is_key_name(key_env):
        fields.complain(given["key_env"], f"'key_env' {KEY_NAME_RULE}.")
    params = fields.json_object(given.get("params"), "'params'")
    api = fields.choice(given.get("api"), "'api'", APIS) or "chat"
    key_header = fields.stripped(given, "key_header") or None
    if key_header and not re.fullmatch("[A-Za-z][A-Za-z0-9_-]*", key_header):
        fields.complain(given["key_header"], "'key_header' must be only a header's name, such as api-key.")
    for param in params:
        if param in _reserved_params(api, params):
            remedy = "Put it beside 'params'." if param in _KEYS else "Remove it."
            fields.complain(given["params"], f"'{param}' cannot be set under 'params'. {remedy}")
        elif _SECRET_PARAM.search(param):
            fields.complain(given["params"], f"'{param}' would be stored with each answer. Use 'key_env'.")
    return Endpoint(
        name=name,
        model=(fields.optional_text(given.get("model"), "'model'") or ("" if agent else name)).strip(),
        base_url=base_url or _DEFAULT_URLS.get(api, ""),
        key_env=key_env,
        key_header=key_header,
        price=_price(fields, given.get("price")),
        params=params,
        stream=fields.switch(given["stream"], "'stream'", default=api == "anthropic")
        if "stream" in given
        else None,
        context=fields.whole_number(given.get("context"), "'context'", 1, 1_000_000_000),
        timeout=fields.number(given.get("timeout"), "'timeout'", 0.01, 86_400, "s") or DEFAULT_TIMEOUT,
        images=fields.switch(given.get("images"), "'images'", default=True),
        api=api,
        system=fields.stripped(given, "system") or None,
        command=command,
        agent=agent or "",
        explores=fields.switch(given.get("explores"), "'explores'", default=bool(agent)),
        files=parse_files(fields, given.get("files"), root),
    )


def _price(fields: Fields, node: Node | None) -> Price | None:
    given = fields.mapping(node, "'price'", _PRICES)
    if node is None or not given:
        return None
    prices = [fields.number(given.get(name), f"the {name} price", 0, 1_000_000) for name in _PRICES]
    if "input" not in given or "output" not in given:
        fields.complain(node, "'price' needs both 'input' and 'output', each for a million tokens.")
    return Price(prices[0] or 0, prices[1] or 0, *prices[2:])
