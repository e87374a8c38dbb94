"""The settings that go with a request, as far as the endpoint takes them."""

import re

from reviewtui.endpoints.faults import RequestError
from reviewtui.endpoints.model import CACHE
from reviewtui.settings.models import Endpoint
from reviewtui.setups import CAPS, cap_in
from reviewtui.text import JsonObject, whole_amount

_SMALLEST_OWN_CAP = 1000
_NAMES_THE_CAP = re.compile(r"max\w*tokens|in the completion", re.IGNORECASE)


class RequestSettings:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self._refused = endpoint, set[str]()
        self.kept = endpoint.sent_settings  # What an answer keeps. The rest changes no whole answer.

    def to_send(self, *caps: int | None, is_long: bool) -> JsonObject:
        """With the lowest of our caps, unless the user set one."""
        caches = is_long and self._endpoint.api == "anthropic" and CACHE not in self._refused
        sent = ({CACHE: {"type": "ephemeral"}} if caches else {}) | self.kept
        if self._endpoint.cap or not any(caps):
            return sent
        usual = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        return sent | {next((name for name in CAPS if name in sent), usual): min(filter(None, caps))}

    def own_cap_in(self, sent: JsonObject) -> int | None:
        return None if self._endpoint.cap else whole_amount(cap_in(sent))

    def lower_cap(self, error: RequestError, sent: JsonObject) -> int | None:
        """Half of a cap of ours that is too high, for this model or beside this prompt."""
        half = (self.own_cap_in(sent) or 0) // 2
        is_too_high = error.status in (400, 422) and _NAMES_THE_CAP.search(str(error))
        return half if is_too_high and half >= _SMALLEST_OWN_CAP else None

    def do_without(self, param: str) -> str:
        """Stops sending a refused setting, and says so, unless another request in flight found out first."""
        self._refused.add(param)
        if param not in self.kept:
            return ""
        self.kept = dict(self.kept)
        value = self.kept.pop(param)
        if param == "max_tokens":
            self.kept["max_completion_tokens"] = value
        instead = "is sent as max_completion_tokens" if param == "max_tokens" else "is left out"
        return f"the endpoint refuses {param}, so it {instead}."
