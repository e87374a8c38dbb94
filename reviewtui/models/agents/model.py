"""A coding agent as a model: started on the same terms as every other, and read from its events."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from reviewtui.answers.turns import tool_call
from reviewtui.cases.model_settings import Endpoint
from reviewtui.models.agents.home import Home
from reviewtui.models.agents.program import Call, Log, Program, Start, Tokens, program_of
from reviewtui.models.command import CommandModel, error_tail
from reviewtui.models.model import MAX_COST, Reply, RequestError, object_in
from reviewtui.models.prices import cost_of
from reviewtui.models.workdir import Ended, Workdir
from reviewtui.records import OUT_OF_TIME, Message, why_failed
from reviewtui.sandbox.confinement import Confinement
from reviewtui.sandbox.mounts import needed_online
from reviewtui.sandbox.shell import Shell
from reviewtui.secrets import without_secrets
from reviewtui.text import MB, JsonObject, each_text, to_json

MAX_EVENTS = 100 * MB
KEPT_RESULT = 20_000  # Characters of one step's result.
_FOR_THE_NETWORK = re.compile(r"(?i)(https?|all|no)_proxy|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS")
# What Gemini CLI and opencode write to standard error, and not in an event, while the API fails.
_RETRY = re.compile(r'Attempt \d+ failed.{0,200}|(?<=message="stream error").*')
_HALTS = re.compile(r"(?i)\b40[12]\b|unauthori[sz]ed|api.key|/login|usage limit|credit balance|ModelNotFound")
_NO_LOGIN = (41, 401 % 256)  # Gemini CLI's exit codes.


def read_events(program: Program, output: str) -> Log:
    log = Log()
    for line in output.split("\n"):
        event = object_in(line) or {}  # A banner is none, nor is the line that a time-out cut.
        if isinstance(event.get("type"), str):
            log.retrying = ""
            program.read(event, log)
    return log


class AgentModel(CommandModel):
    def __init__(self, endpoint: Endpoint, confinement: Confinement, shell: Shell) -> None:
        super().__init__(endpoint, confinement)
        self._program, self._shell = program_of(endpoint), shell

    def ask(self, workdir: Workdir, prompt: str, settings: JsonObject) -> Reply:
        if (file := shutil.which(name := self.endpoint.agent)) is None:
            missing = RequestError(f"There is no '{name}' on the PATH. Install {self._program.title}")
            missing.halts, missing.cost = True, 0
            raise missing
        # A key that was named goes alone, so that no login reaches another host or pays in its place.
        key = self.endpoint.key() or "none" * bool(self.endpoint.base_url)
        home = Home(workdir.new_folder(), () if key else self._program.logins)
        try:
            ended = self._run(workdir, home, Path(file).absolute(), key, prompt, settings.get(MAX_COST))
        finally:
            home.hand_back()
        known, log = [*self.known_secrets(workdir), *home.secrets], read_events(self._program, ended.output)

        def clean(text: str) -> str:
            placeless = workdir.without_place(text, however_short=True).replace(f"{Path.home()}/", "~/")
            return without_secrets(placeless, known, prompt)

        totals = list(map(sum, zip(*(each for _, each in log.tokens), strict=True)))
        tokens = Tokens(*totals) if any(totals) else None
        is_cut = ended.code is None and not log.ending
        is_counted = not (is_cut or log.has_uncounted)
        # What an agent reports is only its own guess at the price.
        cost = (None if self.endpoint.price else log.cost) or self._priced(log) if is_counted else None
        cost = 0.0 if self.endpoint.is_free else cost
        try:
            self._require_answer(ended, log, workdir, known)
            reply = self.reply(workdir, "\n\n".join(log.said).strip(), prompt, known, ended)
        except RequestError as error:
            error.args, error.cost = (clean(str(error)),), cost if log.calls or tokens else 0
            raise
        if tokens and is_counted:
            reply.input_tokens, reply.output_tokens = tokens.read, tokens.written
        reply.cost, reply.served_by = cost, clean(log.served_by) or None
        reply.finish_reason = OUT_OF_TIME if is_cut else log.ending
        reply.reasoning = clean("\n\n".join(filter(None, log.reasoning))) or reply.reasoning
        reply.steps = [each for step in enumerate(log.calls, 1) for each in _as_messages(*step, clean)]
        reply.settings = {} if self._shell.sandboxed else {"rights": "edit only"}
        return reply

    def _run(
        self, workdir: Workdir, home: Home, file: Path, key: str, prompt: str, cap: float | None
    ) -> Ended:
        endpoint, folder, is_sandboxed = self.endpoint, workdir.folder, self._shell.sandboxed
        has_rules = (folder / "AGENTS.md").is_file()
        given = {} if key else self._program.given(endpoint.model)
        start = Start(
            endpoint.model, endpoint.base_url, key, given, is_sandboxed, cap, workdir.place, has_rules
        )
        home.write((launch := self._program.launch(start)).files)
        given |= {name: each for name, each in os.environ.items() if _FOR_THE_NETWORK.fullmatch(name)}
        machine, variables = self._shell.for_agent(folder, home.folder, needed_online(file, given.values()))
        variables |= given | {name: each for name, each in launch.variables.items() if each}
        sandbox = self._confinement.sandbox("", folder, workdir.project, machine)
        # A leading slash would make it one of the agent's own commands.
        task = f"The task:\n\n{prompt}" if prompt.lstrip().startswith("/") else prompt
        workdir.prompt_file.write_bytes(task.encode(errors="replace"))
        return workdir.run([*sandbox, str(file), *launch.arguments], variables, endpoint.timeout, MAX_EVENTS)

    def _require_answer(self, ended: Ended, log: Log, workdir: Workdir, known: Sequence[str]) -> None:
        """Raises if the run ended for a reason that is not the agent's doing, whatever its exit code."""
        why = log.error or why_failed(log.ending)
        if not (why or log.ending):
            retries = _RETRY.findall(ended.last_errors) if ended.code is None else []
            why = log.retrying or "".join(retries[-1:])
        has_begun = log.has_begun or log.calls or log.said or log.reasoning or log.ending
        ended = ended._replace(output="") if ended.output.startswith("{") else ended  # Events are no cause.
        if "Check server logs" in why and (logged := re.findall(r' error="?([^"\n]+)', ended.errors)):
            why = logged[0]  # opencode's own log.
        if why:
            how = f"failed: {why.strip()}"
        elif ended.code:
            how = f"failed with exit code {ended.code}"
        elif ended.code == 0 and not (log.ending or (log.has_begun and log.said)):
            how = "ended before it had answered"
        elif not (has_begun or (workdir.copy and workdir.copy.changes())):
            how = "ran out of time before its model replied"
        else:
            return
        error = RequestError(f"{self._program.title} {how}{'' if why else error_tail(ended, known)}")
        error.halts = bool(_HALTS.search(str(error))) or ended.code in _NO_LOGIN
        raise error

    def _priced(self, log: Log) -> float | None:
        """The cost by a typed or listed price. It takes the mean request, since a long one is dearer."""
        total, requests = 0.0, max(1, (len(log.calls) + 1) // max(1, len(log.tokens)))
        for model, tokens in (each for each in log.tokens if any(each[1])):
            mean = Reply({}, "", served_by=model or log.served_by or None)
            shares = (each // requests for each in tokens) if not self.endpoint.price else tokens
            mean.input_tokens, mean.output_tokens, mean.cached_tokens, mean.cache_writes = shares
            if (cost := cost_of(self.endpoint, mean)) is None:
                return None
            total += cost * (1 if self.endpoint.price else requests)
        return total or None


def _as_messages(number: int, call: Call, clean: Callable[[str], str]) -> Iterator[Message]:
    made = tool_call(f"call-{number}", clean(call.name), to_json(each_text(call.arguments, clean)))
    yield {"role": "assistant", "content": clean(call.thought), "tool_calls": [made]}
    if call.result is not None:
        text, half = clean(call.result), KEPT_RESULT // 2
        text = text if len(text) <= KEPT_RESULT else f"{text[:half]}\n…\n{text[-half:]}"
        error = {"is_error": True} if call.is_error else {}
        yield {"role": "tool", "tool_call_id": made["id"], "content": text, **error}
