"""What the commands that ask a model share: their options, clients, progress and summary."""

import math
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import click
from msgspec.structs import replace

from reviewtui.cases.laid_files import laid_digest
from reviewtui.cases.model_settings import APIS, KEY_NAME_RULE, Endpoint, is_key_name, resolve, url_fault
from reviewtui.cases.setups import CAPS
from reviewtui.cli.options import NameType
from reviewtui.cli.output import meters, say, show
from reviewtui.errors import UserError
from reviewtui.models.agents.program import program_of
from reviewtui.models.budget import Budget
from reviewtui.models.client import Client, Turns
from reviewtui.models.dispatch import Dispatcher
from reviewtui.models.model import Model
from reviewtui.models.prices import listed_for, pricing_of
from reviewtui.reports.wording import money
from reviewtui.sandbox.consent import Consent, refused_keys, refused_models, shell_for
from reviewtui.sandbox.shell import Shell
from reviewtui.secrets import without_keys, without_secrets
from reviewtui.store.workspace import Workspace
from reviewtui.text import listing

F = TypeVar("F", bound=Callable[..., Any])

_ENDPOINT_OPTIONS = (
    click.option("--base-url", metavar="URL", help="The endpoint, such as http://localhost:11434/v1."),
    click.option("--api", type=click.Choice(list(APIS)), help="Its protocol (default chat)."),
    click.option("--key-env", metavar="VAR", help="The environment variable that holds its key."),
    click.option("--command", metavar="CMD", help="A program to ask, such as 'llm -m NAME'."),
    click.option(
        "--max-cost", metavar="DOLLARS", type=click.FloatRange(0), help="Never spend more than this."
    ),
    click.option("--max-tokens", metavar="N", type=click.IntRange(1), help="Cap each reply."),
)
_RUN_OPTIONS = (
    click.option("--system", metavar="TEXT", help="The model's own system prompt, before a case's."),
    click.option("--category", type=NameType(), help="Only this category."),
    click.option(
        "--concurrency",
        metavar="N",
        type=click.IntRange(1, 512),
        help="Requests in flight, in all. Default: 4, but one at a time for Ollama and llama.cpp.",
    ),
    click.option(
        "--stream/--no-stream", default=None, help="Stream, and record the time to the first token."
    ),
    click.option(
        "--dry-run", is_flag=True, help="Show what would be asked, its cost, and where each key would go."
    ),
)


def endpoint_options(command: F, more: Sequence[Callable[[F], F]] = ()) -> F:
    for option in reversed((*_ENDPOINT_OPTIONS, *more)):
        command = option(command)
    return command


def asking_options(command: F) -> F:
    return endpoint_options(command, _RUN_OPTIONS)


class Asking(NamedTuple):
    """The values of `asking_options`."""

    base_url: str | None
    api: str | None
    key_env: str | None
    command: str | None
    max_cost: float | None
    max_tokens: int | None
    system: str | None = None
    category: str | None = None
    concurrency: int | None = None
    stream: bool | None = None
    dry_run: bool = False
    agent: str | None = None
    model: str | None = None  # The agent's.

    def endpoint(self, workspace: Workspace, name: str) -> Endpoint:
        # Neither value is repeated in the message, since either may be a key.
        if self.base_url is not None and (fault := url_fault(self.base_url)):
            raise click.UsageError(f"--base-url {fault}.")
        if self.key_env is not None and not is_key_name(self.key_env):
            raise click.UsageError(f"--key-env {KEY_NAME_RULE}.")
        if math.isnan(self.max_cost or 0):
            raise click.UsageError("--max-cost must be a number.")
        if self.command is not None and (self.base_url or self.api or not self.command.strip()):
            raise click.UsageError("--command takes a command line, and no --base-url or --api.")
        entry = workspace.settings.models.get(name)
        if self.agent and (self.command or self.api):
            raise click.UsageError("--agent takes no --command or --api.")
        if self.agent and not (entry and entry.agent == self.agent):
            # Its model, key and price are for what the entry names.
            entry = entry or Endpoint(name, name)
            kept = Endpoint(name, "", timeout=entry.timeout, system=entry.system, files=entry.files)
            entry = replace(kept, agent=self.agent, explores=True)
        if self.model and not (entry and entry.agent):
            raise click.UsageError("--model is for an agent. Name any other model in place of MODEL.")
        entries = (
            {name: replace(entry, model=self.model or entry.model)} if entry else workspace.settings.models
        )
        endpoint = resolve(name, entries, self.base_url, self.key_env, self.api, self.command)
        if endpoint.program:
            self._check_program_limits(endpoint)
        if self.command and without_keys(self.command) != self.command:
            say("A secret in --command is blanked wherever the command is shown or stored.")
        cap = next((each for each in CAPS if each in endpoint.sent_settings), "max_tokens")
        params = endpoint.params | ({cap: self.max_tokens} if self.max_tokens else {})
        stream = endpoint.stream if self.stream is None else self.stream
        return replace(endpoint, params=params, stream=stream, system=self.system_for(endpoint))

    def system_for(self, endpoint: Endpoint) -> str | None:
        return endpoint.system if self.system is None else self.system.strip() or None

    def flags_for(self, endpoint: Endpoint) -> tuple[str, ...]:
        """The flags that chose how it is asked, fit for a shared store: a host's address may be a secret."""
        given = {
            "--base-url": self.base_url
            and (self.base_url if endpoint.is_local and "?" not in self.base_url else "URL"),
            "--api": self.api,
            "--key-env": self.key_env,
            "--command": self.command and without_keys(self.command),
            "--agent": self.agent,
            "--model": self.model,
            "--system": self.system and without_secrets(self.system),
            "--max-tokens": self.max_tokens,
        }
        return tuple(
            word for flag, value in given.items() if value is not None for word in (flag, str(value))
        )

    def _check_program_limits(self, endpoint: Endpoint) -> None:
        name, kind = endpoint.name, "an agent" if endpoint.agent else "a command"
        if self.max_cost is not None and not endpoint.is_free:
            program = program_of(endpoint) if endpoint.agent else None
            if not program:
                raise UserError(
                    f"{name} is a command, whose cost is unknown, so --max-cost cannot hold.",
                    "Use the program's own limit. If it is free, give it 'price: {input: 0, output: 0}'.",
                )
            if not (program.reports_cost or pricing_of(endpoint)):
                raise UserError(
                    f"{name}: {program.title} has no cap and reports no cost, so --max-cost cannot hold.",
                    "With a 'model' whose price is listed, or a 'price', it is checked between cases.",
                )
            if not program.has_cap:
                say(
                    f"{name}: {program.title} has no cap of its own, so --max-cost is checked only between "
                    "cases, and the last one can go over it."
                )
        if self.max_tokens or self.stream:
            say(f"{name} is {kind}: --max-tokens and --stream do not reach it.")

    def require_consent(self, workspace: Workspace, endpoints: Sequence[Endpoint], consent: Consent) -> None:
        """Ends the program unless each command, and each key's host, was typed just now or agreed to."""
        unusual = (each for each in endpoints if not (each.has_usual_key or self.base_url))
        hosts = {f"${each.key_env} to {each.origin}" for each in unusual}
        if refused := refused_keys(workspace.root, consent, hosts):
            raise UserError(
                f"Nothing was asked: you have not agreed that reviewtui.yaml sends {listing(refused)}.",
                "Run this in a terminal and agree, or add --trust-commands.",
            )
        written = {
            each.name: each.command or _with_its_terms(each)
            for each in endpoints
            if each.program and not self._has_typed(each)
        }
        if refused := refused_models(workspace.root, consent, set(written.values())):
            names = listing([name for name, each in written.items() if each in refused])
            raise UserError(
                f"Nothing was asked: you have not agreed to the command of {names} in reviewtui.yaml.",
                "Run this in a terminal to see it and agree, or read it there and add --trust-commands.",
            )

    def _has_typed(self, endpoint: Endpoint) -> bool:
        if endpoint.command:
            return endpoint.command == self.command
        given = (self.agent, self.base_url or "", self.key_env)
        return (endpoint.agent, endpoint.base_url, endpoint.key_env) == given and not endpoint.files

    def dispatcher(
        self, workspace: Workspace, endpoints: Sequence[Endpoint], consent: Consent, asked: Sequence[Endpoint]
    ) -> Dispatcher:
        """`asked` are those of the endpoints that have something to answer."""
        budget = None if self.max_cost is None else Budget(self.max_cost)
        shell = _shell(workspace, [each for each in asked if each.program], consent)
        programs = _programs(workspace, [each for each in endpoints if each.program], shell)
        local = (
            each.base_url for each in endpoints if each.base_url.startswith("http:") and not each.program
        )
        turns = {} if self.concurrency else {url: Turns() for url in local}
        clients = [
            Client(each, say, budget, programs.get(each.name), turns.get(each.base_url)) for each in endpoints
        ]
        return Dispatcher(clients, self.concurrency or 4, budget)

    def estimate(self, endpoint: Endpoint, read: int, replies: int, length: int) -> str:
        """What that many replies would cost, to prompts of `read` tokens in all."""
        if endpoint.agent and not endpoint.is_free:
            return "unknown, since an agent decides how much it reads. Try one case first"
        if endpoint.command or not (price := pricing_of(endpoint)):
            return "unknown, since it has no 'price'" * (not endpoint.is_free) or money(0)
        cost = replies * price(read // replies, length, 0, 0)
        known = None if endpoint.price else listed_for(endpoint)
        by = f"{known.provider}'s list price" if known else "its 'price'"
        words = f"about {money(cost)} at {by}, for {read:,} tokens in and {length:,} out in each reply"
        return words + " (over --max-cost)" * (self.max_cost is not None and cost > self.max_cost)


def _shell(workspace: Workspace, endpoints: Sequence[Endpoint], consent: Consent) -> Shell | None:
    """It has no sandbox if the user has agreed to do without."""
    if not endpoints:
        return None
    shell = shell_for(workspace.root, consent, [without_keys(each.program) for each in endpoints])
    if shell.unavailable:
        raise UserError(
            f"Nothing was asked: a command runs in a sandbox, but {shell.unavailable}.",
            f"{shell.remedy}{', or add --no-sandbox' * shell.has_shell}.",
        )
    if not shell.sandboxed:
        say("With no sandbox, a command can read the answers and the real fix.")
    if not shell.sandboxed and any(each.agent for each in endpoints):
        say("With no sandbox, an agent may only edit. Codex can also run commands, within its own sandbox.")
    return shell


def _programs(workspace: Workspace, endpoints: Sequence[Endpoint], shell: Shell | None) -> dict[str, Model]:
    if not endpoints:
        return {}
    from reviewtui.models.agents.model import AgentModel
    from reviewtui.models.command import CommandModel
    from reviewtui.sandbox.confinement import Confinement

    shell = shell or Shell(workspace.root, sandboxed=False)  # Nothing will be asked.
    confinement = Confinement(workspace, is_sandboxed=shell.sandboxed)
    return {
        each.name: AgentModel(each, confinement, shell) if each.agent else CommandModel(each, confinement)
        for each in endpoints
    }


def _with_its_terms(agent: Endpoint) -> str:
    """What the user agrees to. Laid files can hold hooks, so a change to them is asked about again."""
    files = listing([f"{name} ({laid_digest(each)})" for name, each in agent.files.items()], len(agent.files))
    return f"{agent.agent}{_way_in(agent)}{f', and {files}' if files else ''}"


def _way_in(agent: Endpoint, own: str = "your login") -> str:
    key = f"the key in ${agent.key_env}" if agent.key_env else "no key" if agent.base_url else own
    return f"{f' at {agent.origin}' if agent.base_url else ''}, with {key}"


def route(endpoint: Endpoint) -> str:
    """Which key goes to which host."""
    if endpoint.command:
        return f"the command '{without_keys(endpoint.command)}'"
    if endpoint.agent:
        program = program_of(endpoint)
        model = f"'{endpoint.model}'" if endpoint.model else "its default model"
        own = ["your login"] if program.logins[0].file.exists() else []
        own += [f"${each}" for each in program.given(endpoint.model)]
        title = program.title + " (not installed)" * (not shutil.which(endpoint.agent))
        return f"{title} on {model}{_way_in(endpoint, listing(own) or 'no login or key')}"
    exposed = ", unencrypted" if endpoint.origin.startswith("http:") and not endpoint.is_local else ""
    unset = "" if os.environ.get(endpoint.key_env or "", "").strip() else " (not set)"
    key = f"the key in ${endpoint.key_env}{unset}{exposed}" if endpoint.key_env else "no key"
    return f"'{endpoint.model}' at {endpoint.origin}, with {key}"


@contextmanager
def progress(totals: Mapping[str, int]) -> Iterator[Callable[[Client], None]]:
    with meters({name: total for name, total in totals.items() if total}) as advance:
        yield lambda client: advance(
            client.endpoint.name, "" if (spent := client.account.spent) is None else f"{money(spent)} so far"
        )


def say_stops(dispatcher: Dispatcher) -> None:
    """Says why a model or the whole run stopped early, and what was spent."""
    for client in dispatcher.clients:
        if client.halted:
            needs_key = client.halted.startswith("HTTP 401") and not client.endpoint.key_env
            remedy = " Name its key with --key-env." if needs_key else ""
            say(f"Stopped {client.endpoint.name}: {client.halted}{remedy}")
    if dispatcher.budget and dispatcher.budget.is_reached:
        say("Stopped at the budget of --max-cost: the next request could have gone over it.")
    accounts = [client.account for client in dispatcher.clients]
    if any(each.spent is not None or each.assumed for each in accounts):
        partly = ", besides replies of unknown cost" * any(each.unpriced for each in accounts)
        if assumed := sum(each.assumed for each in accounts):
            partly = f", and at most {money(assumed)} more on requests that reported no cost"
        show(f"This run spent {money(sum(each.spent or 0 for each in accounts))}{partly}.")
