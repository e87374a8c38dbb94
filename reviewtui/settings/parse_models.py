"""Reads an entry under `models` in reviewtui.yaml."""

import re

from reviewtui.settings.models import (
    APIS,
    DEFAULT_TIMEOUT,
    HOMES,
    KEY_NAME_RULE,
    Endpoint,
    Price,
    is_key_name,
    own_params,
    url_fault,
)
from reviewtui.yamlfile.fields import Fields
from reviewtui.yamlfile.tree import Node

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
_COMMAND_KEYS = ("command", "model", "key_env", "price", "timeout", "system")
_SECRET_PARAM = re.compile(r"api[-_]?key|authorization|secret|password", re.IGNORECASE)


def parse_endpoint(fields: Fields, name: str, node: Node) -> Endpoint:
    given = fields.mapping(node, f"the model '{name}'", (*_KEYS, "command"))
    command = (fields.optional_text(given.get("command"), "'command'") or "").strip()
    for key in given if command else ():
        if key not in _COMMAND_KEYS:
            fields.complain(given[key], f"'{key}' means nothing to a 'command'. Remove one of the two.")
    base_url = (fields.optional_text(given.get("base_url"), "'base_url'") or "").strip()
    if base_url and (fault := url_fault(base_url)):
        fields.complain(given["base_url"], f"'base_url' {fault}.")
    key_env = (fields.optional_text(given.get("key_env"), "'key_env'") or "").strip().strip("${}") or None
    if key_env and not is_key_name(key_env):
        fields.complain(given["key_env"], f"'key_env' {KEY_NAME_RULE}.")
    params = fields.json_object(given.get("params"), "'params'")
    api = fields.choice(given.get("api"), "'api'", APIS) or "chat"
    key_header = (fields.optional_text(given.get("key_header"), "'key_header'") or "").strip() or None
    if key_header and not re.fullmatch("[A-Za-z][A-Za-z0-9_-]*", key_header):
        fields.complain(given["key_header"], "'key_header' must be only a header's name, such as api-key.")
    for param in params:
        if param in own_params(api, params):
            remedy = "Put it beside 'params'." if param in _KEYS else "Remove it."
            fields.complain(given["params"], f"'{param}' cannot be set under 'params'. {remedy}")
        elif _SECRET_PARAM.search(param):
            fields.complain(given["params"], f"'{param}' would be stored with each answer. Use 'key_env'.")
    return Endpoint(
        name=name,
        model=(fields.optional_text(given.get("model"), "'model'") or name).strip(),
        base_url=base_url or HOMES.get(api, ""),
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
        system=(fields.optional_text(given.get("system"), "'system'") or "").strip() or None,
        command=command,
    )


def _price(fields: Fields, node: Node | None) -> Price | None:
    given = fields.mapping(node, "'price'", _PRICES)
    if node is None or not given:
        return None
    prices = [fields.number(given.get(name), f"the {name} price", 0, 1_000_000) for name in _PRICES]
    if "input" not in given or "output" not in given:
        fields.complain(node, "'price' needs both 'input' and 'output', each for a million tokens.")
    return Price(prices[0] or 0, prices[1] or 0, *prices[2:])
