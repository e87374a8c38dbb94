"""`capture`: cases from a pasted prompt, from commits, or from chats."""

import contextlib
import itertools
import os
import sys
from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from reviewtui.capture.chats.drafts import Drafts, remarks_on
from reviewtui.capture.chats.history import READERS, ChatHistory, Prompt
from reviewtui.capture.commits import HEADING, Repository
from reviewtui.capture.mining import likely_command
from reviewtui.capture.proof import Recipe
from reviewtui.cases.load import MAX_CASE_BYTES
from reviewtui.cases.model import DEFAULT_CRITERION, Case, Criterion
from reviewtui.cli.asking import Asking, endpoint_options
from reviewtui.cli.cases import flags_of, open_cases
from reviewtui.cli.check import ask_about_links, consent, no_sandbox_option, trust_option
from reviewtui.cli.mining import Mining, add_criteria
from reviewtui.cli.options import Invocation, NameType
from reviewtui.cli.output import ask, can_ask, say, say_problems, show
from reviewtui.errors import InputError, UserError
from reviewtui.files import user_choices
from reviewtui.files.names import slug
from reviewtui.models.briefing import first_message
from reviewtui.sandbox.clones import AGREED_REPOSITORIES
from reviewtui.sandbox.git import snapshot
from reviewtui.secrets import blanked, lines_with, secret_values
from reviewtui.store.workspace import Workspace
from reviewtui.text import MB, count, listing

# Well under a case file's limit, since a prompt grows when it is indented there.
MAX_PASTED = MAX_CASE_BYTES // 5


@click.command("capture")
@click.option("--git", "revision", metavar="REV", help="A commit, or a range such as HEAD~5..HEAD.")
@click.option(
    "--repo",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The clone, or one package in it. Default: this folder's clone.",
)
@click.option(
    "--chats",
    metavar="PATH",
    type=click.Path(exists=True, path_type=Path),
    help="A chat history: a file, a folder or a zip.",
)
@click.option("--id", "case_id", metavar="ID", type=NameType(), help="Default: made from the first words.")
@click.option("--category", type=NameType(), default="general", help="Default: general.")
@click.option("--test", metavar="CMD", help='Keep the commits that it proves: "pytest -q {tests}".')
@click.option("--setup", metavar="CMD", help="Runs before the tests, and may start a server.")
@click.option("--ask", type=click.Choice(["change", "diagnose"]), default="change", help="Default: change.")
@click.option("--path", "paths", metavar="GLOB", multiple=True, help="Show only these files.")
@click.option("--exclude", "excluded", metavar="GLOB", multiple=True, help="Do not show these files.")
@click.option("--by-eye", "criteria", metavar="TEXT", multiple=True, help="A criterion for each case.")
@click.option("--limit", metavar="N", type=click.IntRange(1), help="Stop at the newest N cases.")
@click.option(
    "--timeout", metavar="SECONDS", type=click.IntRange(1, 3600), default=600, help="For one run of CMD."
)
@click.option("--rewrite", metavar="MODEL", type=NameType(), help="Have this model write each task.")
@endpoint_options
@no_sandbox_option
@trust_option
@click.pass_obj
def capture(
    invocation: Invocation,
    /,
    revision: str | None,
    repo: Path | None,
    chats: Path | None,
    case_id: str | None,
    test: str | None,
    setup: str | None,
    rewrite: str | None,
    criteria: tuple[str, ...],
    limit: int | None,
    no_sandbox: bool,
    trust_commands: bool,
    **options: Any,
) -> int:
    """Make cases from commits, chats, or a prompt on standard input. It never replaces a case."""
    workspace = invocation.workspace(may_be_new=True)
    criteria = tuple(dict.fromkeys(filter(None, map(str.strip, criteria))))
    own = {name: options.pop(name) for name in ("category", "ask", "paths", "excluded", "timeout")}
    recipe = Recipe(setup=(setup or "").strip(), criteria=criteria, **own)
    asking, agreed = Asking(**options), consent(no_sandbox, trust_commands)
    for name, text in (("--test", test), ("--setup", setup)):
        if text is not None and not text.strip():
            raise click.UsageError(f"{name} needs a command.")
        if text and secret_values(text):
            raise UserError(
                f"{name} holds a secret, and the command is written into each case.",
                f"Give the tests a made-up value, in a script of the repository that {name} runs.",
            )
    if not rewrite:
        given = {f"--{name.replace('_', '-')}": value is not None for name, value in options.items()}
        _refuse(given, "needs --rewrite MODEL.")
    elif recipe.ask == "diagnose":
        raise click.UsageError("--rewrite does not go with --ask diagnose, whose task is the tests' output.")
    for_tests = {"--setup": setup, "--rewrite": rewrite, "--ask diagnose": recipe.ask == "diagnose"}
    for_git = {"--repo": repo, "--test": test, "--path": recipe.paths, "--exclude": recipe.excluded}
    if chats:
        _refuse({"--git": revision, "--id": case_id, **for_git, **for_tests}, "does not go with --chats.")
        return _capture_chats(workspace, chats, recipe.category, criteria, limit)
    if revision is None:
        _refuse({**for_git, **for_tests, "--limit": limit}, "needs --git REV.")
        prompt = _pasted()
        with workspace.adding_cases():
            case = Case(case_id or _id_for(workspace, prompt), recipe.category, prompt)
            _create(workspace, _with_criteria(case, criteria or (DEFAULT_CRITERION,)))
        return 0
    repository = Repository(repo)
    if case_id and (number := len(repository.commits(revision))) > 1:
        raise click.UsageError(f"--id names one case, but {revision} holds {number} commits.")
    user_choices.agree(AGREED_REPOSITORIES, workspace.root, [repository.git.root])
    where, test = _path_from(workspace.root, repository.git.root), test or _agreed_command(repository)
    recipe = recipe._replace(command=test or "", repo_path=where, dir=repository.dir)
    if not test:
        _refuse(for_tests, "needs --test CMD.")
        return _draft(workspace, repository, revision, recipe, case_id, limit)
    # Before mining, so that a missing key does not show only after it.
    writers = [asking.endpoint(workspace, rewrite)] if rewrite else []
    asking.require_consent(workspace, writers, agreed)
    dispatcher = asking.dispatcher(workspace, writers, agreed, writers)
    ask_about_links(repository.git)
    mining = Mining(workspace, repository, recipe)
    mining.run(revision, limit, agreed, partial(_create_tested, workspace, case_id))
    if not (mining.made or mining.earlier):
        return 1
    is_done = not writers or mining.rewrite(dispatcher)
    add_criteria(workspace, mining.earlier, criteria)
    _finish(workspace, mining)
    return int(not is_done)


def _refuse(flags: Mapping[str, object], why: str) -> None:
    if given := [flag for flag, value in flags.items() if value]:
        raise click.UsageError(f"{given[0]} {why}")


def _with_criteria(case: Case, criteria: tuple[str, ...]) -> Case:
    return replace(case, by_eye=tuple(map(Criterion, criteria))) if criteria else case


def _draft(
    workspace: Workspace,
    repository: Repository,
    revision: str,
    recipe: Recipe,
    case_id: str | None,
    limit: int | None,
) -> int:
    """Drafts each commit, with no check."""
    commits, made, left_out = [*filter(repository.touches, repository.commits(revision))], 0, False
    if not commits:
        raise UserError(f"No commit of {revision} changes {repository.dir}.", "Give --repo the clone's top.")
    for commit in reversed(commits) if limit else commits:
        try:
            case, remarks, _ = repository.draft(
                commit, recipe.category, in_range=".." in revision, shows=recipe.allows
            )
            _create(workspace, _with_criteria(replace(case, id=case_id or case.id), recipe.criteria))
            made += 1
        except UserError as error:
            if case_id and not isinstance(error, InputError):
                raise
            remarks = [error.problem.message if isinstance(error, InputError) else error.title]
            left_out = True
        for remark in remarks:
            say(f"{commit[:7]}: {remark}")
        if made == limit:
            break
    if made and (likely := likely_command(snapshot(repository.git, commits[-1]), repository.dir)):
        say(f'No machine can grade these drafts. For cases that your tests grade, add --test "{likely}".')
    return int(left_out)


def _taken(workspace: Workspace) -> dict[str, Case]:
    return {each: case for case in workspace.cases.values() for each in case.ids}


def _create(workspace: Workspace, case: Case, heading: str = HEADING) -> None:
    if not (path := workspace.add_case(case, heading)):
        other = _taken(workspace)[case.id]
        raise UserError(f"The case '{case.id}' exists already, in {other.path}.", "Nothing was changed.")
    show(str(path))


def _pasted() -> str:
    if sys.stdin.isatty():
        say("Paste the prompt, then press Ctrl+D on a line of its own.")
    given = sys.stdin.buffer.read(MAX_PASTED + 1)
    if len(given) > MAX_PASTED:
        raise UserError(f"The prompt is over the limit of {MAX_PASTED // MB} MB.", "Shorten it.")
    try:
        prompt = given.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise UserError("Standard input is not UTF-8.", "Save the prompt as UTF-8.") from None
    if not prompt.strip():
        raise UserError("There is no prompt on standard input.", "Pipe one in, or give --git REV.")
    if secrets := secret_values(prompt):
        say(f"A secret is blanked in the prompt, at {lines_with(prompt, secrets)}.")
    return blanked(prompt, secrets)


def _id_for(workspace: Workspace, prompt: str) -> str:
    taken, stem = _taken(workspace), slug(prompt) or "pasted"
    # The same prompt again gets the same id, and is then refused.
    ids = (f"{stem}-{number}" if number > 1 else stem for number in itertools.count(1))
    return next(each for each in ids if each not in taken or taken[each].prompt == prompt)


# `capture --test`: the commits that their own tests prove.

_CHARACTERS_PER_TOKEN = 3.5  # Code is denser than prose.


def _path_from(workspace: Path, clone: Path) -> str:
    """The clone's path to store. One nearby is relative, so that it holds for a colleague too."""
    with contextlib.suppress(ValueError):
        relative = Path(os.path.relpath(clone, workspace))
        if relative.parts.count("..") <= 2:
            return relative.as_posix()
    return str(clone)


def _agreed_command(repository: Repository) -> str | None:
    """The test command that the project seems to use, if the user takes it."""
    newest = repository.git.commit("HEAD") if can_ask() else None
    if not (likely := newest and likely_command(snapshot(repository.git, newest), repository.dir)):
        return None
    say("This project's tests seem to run with:")
    question = "Grade the cases with that? If not, they are drafts, which no machine can grade."
    return likely if ask(question, [likely], ("yes", "no"), "yes") == "yes" else None


def _create_tested(workspace: Workspace, case_id: str | None, case: Case) -> Case:
    with workspace.adding_cases():
        # A draft of the same commit, without tests, may have its id.
        other = _taken(workspace).get(case.id)
        if other and other.repo == case.repo and not case_id:
            return other  # Another capture has just made it.
        case = replace(case, id=case_id or (f"{case.id}-tested" if other else case.id))
        _create(workspace, case, heading="")
    if other and not other.repo:
        say(f"{other.path} is the same commit without tests. Delete it, or 'run' asks both.")
    return case


def _finish(workspace: Workspace, mining: Mining) -> None:
    """Says which cases are in doubt, and offers to go through them."""
    cases = [workspace.cases[case.id] for case in (*mining.made, *mining.earlier)]
    sent = (first_message(workspace.root, workspace.cases[case.id]) for case in mining.made)
    if (longest := max(map(len, sent), default=0) / _CHARACTERS_PER_TOKEN) >= 1000:
        say(f"The longest prompt, with its files, has about {round(longest, -3):,.0f} tokens.")
    if flagged := flags_of(workspace, cases):
        say(f"{len(flagged):,} of {len(cases):,} may be unfair or give the change away:")
        say("\n".join(flagged))
    unread = [case for case in cases if not (case.kept or case.retired)]
    can_show = can_ask() and sys.stdout.isatty()
    if unread and can_show and ask("Go through the cases now?", (), ("yes", "no"), "yes") == "yes":
        open_cases(workspace, cases)
        unread = []
    say("Next: " + "'reviewtui cases' to go through them, then " * bool(unread) + "'reviewtui run MODEL'.")


# `capture --chats`: drafts from what the user really asked.

DEFAULT_LIMIT = 20


def _capture_chats(
    workspace: Workspace, path: Path, category: str, criteria: tuple[str, ...], limit: int | None
) -> int:
    """Drafts the chosen prompts, stores their replies, and returns the exit code."""
    # A draft that does not load would be made a second time.
    workspace.require_valid()
    if can_ask():
        say(f"Reading {path}…")
    history = ChatHistory(path)
    _report(history, path)
    drafts = Drafts(workspace, category, criteria)
    new = [each for each in history.prompts if not drafts.known(each)]
    if known := len(history.prompts) - len(new):
        say(f"Captured before: {count(known, 'prompt')}.")
    if can_ask():
        chosen = [*_ticked(workspace, new, limit or 0), *filter(drafts.known, history.prompts)]
    else:
        chosen = history.prompts[: limit or DEFAULT_LIMIT]
    made, answers = 0, Counter[str]()
    has_faults = any(not problem.warning for problem in history.problems)
    for prompt in chosen:
        try:
            if not drafts.known(prompt) and (file := drafts.create(prompt)):
                show(str(file))
                made += 1
                if remarks := remarks_on(prompt):
                    say(f"{file.stem}: {' '.join(remarks)}")
            answers.update(drafts.store_answers(prompt))
        except InputError as error:
            say(str(error.problem))
            has_faults = True
    by = f", by {listing(sorted(answers))}" if answers else ""
    say(f"{count(made, 'new draft')} and {count(answers.total(), 'answer')}{by}.")
    if not can_ask() and len(new) > made and len(chosen) < len(history.prompts):
        say(f"Not taken: {count(len(new) - made, 'older prompt')}. Raise --limit, or choose in a terminal.")
    if made:
        say("Read each draft before you run or share it: not every secret can be found.")
    return int(has_faults)


def _report(history: ChatHistory, path: Path) -> None:
    say_problems(list(dict.fromkeys(history.problems)))
    manifests = [name for name in history.other_files if Path(name).match("manifest-*.json")]
    if manifests and not history.sources:
        raise UserError(
            f"{manifests[0]} holds no chats: Claude.ai's manifest only links to them.",
            "Open it, download the zips that it links to, and give their folder to --chats.",
        )
    if not history.sources:
        raise UserError(
            f"No chat history was found in {path}.",
            f"Give a file, a folder or a zip from one of: {', '.join(each.NAME for each in READERS)}. "
            "'reviewtui help capture' says where each keeps it.",
        )
    files = ", ".join(f"{count(number, 'file')} of {name}" for name, number in history.sources.items())
    say(f"Found {count(len(history.prompts), 'prompt')} in {files}.")
    if history.other_files:
        say(f"Not chats: {listing([Path(name).name for name in history.other_files], 4)}.")
    if left_out := +history.left_out:
        say(f"Left out: {'; '.join(f'{number:,} {why}' for why, number in left_out.items())}.")


def _ticked(workspace: Workspace, prompts: list[Prompt], ticked: int) -> list[Prompt]:
    """The prompts that the user chooses on a screen, where the first `ticked` start as chosen."""
    from reviewtui.cli.screen import show_screen
    from reviewtui.ui.screens.chat_prompts import ChatPrompts

    taken: list[Prompt] = []
    if prompts:
        show_screen(workspace, lambda: ChatPrompts(prompts, ticked, taken))
    return taken
