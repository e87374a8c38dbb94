import sys
from itertools import count
from pathlib import Path

import click
from msgspec.structs import replace

from reviewtui import user_choices
from reviewtui.capture.draft import HEADING
from reviewtui.capture.git import Repository
from reviewtui.capture.proof import Recipe
from reviewtui.capture.runners import likely_command
from reviewtui.cases.load import MAX_CASE_BYTES
from reviewtui.cases.model import DEFAULT_CRITERION, Case, Criterion
from reviewtui.cli.checking import ask_about_links, consent, no_sandbox_option
from reviewtui.cli.global_options import Place
from reviewtui.cli.mining import mine, path_from
from reviewtui.cli.names import Name
from reviewtui.cli.output import say, show
from reviewtui.edits.roles import matches
from reviewtui.errors import InputError, UserError
from reviewtui.filenames import slug
from reviewtui.repos.git import snapshot
from reviewtui.repos.project import NAMED
from reviewtui.secrets import blanked, lines_with, values_in
from reviewtui.text import MB
from reviewtui.workspace import Workspace

# A prompt grows when it is indented in its file.
MAX_PASTED = MAX_CASE_BYTES // 5


@click.command("capture")
@click.option("--git", "revision", metavar="REV", help="A commit, or a range such as HEAD~5..HEAD.")
@click.option(
    "--repo", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Default: this folder's."
)
@click.option(
    "--chats",
    metavar="PATH",
    type=click.Path(exists=True, path_type=Path),
    help="A chat history: a file, a folder or a zip.",
)
@click.option("--id", "case_id", metavar="ID", type=Name(), help="Default: made from the first words.")
@click.option("--category", type=Name(), default="general", help="Default: general.")
@click.option(
    "--test", "command", metavar="CMD", help='Keep the commits that it proves: "pytest -q {tests}".'
)
@click.option("--ask", type=click.Choice(["change", "diagnose"]), default="change", help="Default: change.")
@click.option("--path", "paths", metavar="GLOB", multiple=True, help="Show only these files.")
@click.option("--exclude", metavar="GLOB", multiple=True, help="Do not show these files.")
@click.option("--by-eye", "criteria", metavar="TEXT", multiple=True, help="A criterion for each case.")
@click.option("--limit", metavar="N", type=click.IntRange(1), help="Stop at the newest N cases.")
@click.option(
    "--timeout", metavar="SECONDS", type=click.IntRange(1, 3600), default=600, help="For one run of CMD."
)
@no_sandbox_option
@click.pass_obj
def capture(
    place: Place,
    revision: str | None,
    repo: Path | None,
    chats: Path | None,
    case_id: str | None,
    category: str,
    command: str | None,
    ask: str,
    paths: tuple[str, ...],
    exclude: tuple[str, ...],
    criteria: tuple[str, ...],
    limit: int | None,
    timeout: int,
    no_sandbox: bool,
) -> int:
    """Make cases from commits, chats, or a prompt on standard input. It never replaces a case."""
    workspace = place.workspace(may_be_new=True)
    criteria = tuple(dict.fromkeys(filter(None, map(str.strip, criteria))))
    if command is not None and not command.strip():
        raise click.UsageError("--test needs a command.")
    if command and values_in(command):
        raise UserError(
            "--test holds a secret, and the command is written into each case.",
            "Give the tests a made-up value, in a script of the repository that --test runs.",
        )
    if ask == "diagnose" and not command:
        raise click.UsageError("--ask diagnose needs --test CMD, whose output it shows.")
    for_git = {"--repo": repo, "--test": command, "--path": paths, "--exclude": exclude}
    if chats:
        given = {"--git": revision, "--id": case_id, **for_git}
        if flag := next((flag for flag, value in given.items() if value), None):
            raise click.UsageError(f"{flag} does not go with --chats.")
        from reviewtui.cli.chats import capture_chats

        return capture_chats(workspace, chats, category, criteria, limit)
    if revision is None:
        if flag := next((flag for flag, value in {**for_git, "--limit": limit}.items() if value), None):
            raise click.UsageError(f"{flag} needs --git REV.")
        prompt = _pasted()
        with workspace.adding_cases():
            case = Case(case_id or _id_for(workspace, prompt), category, prompt)
            _create(workspace, _with_criteria(case, criteria or (DEFAULT_CRITERION,)))
        return 0
    repository = Repository(repo or Path.cwd())
    if case_id and (number := len(repository.commits(revision))) > 1:
        raise click.UsageError(f"--id names one case, but {revision} holds {number} commits.")
    user_choices.agree(NAMED, workspace.root, [repository.git.root])
    where = path_from(workspace.root, repository.git.root)
    recipe = Recipe(command or "", where, category, ask, paths, exclude, criteria, timeout)
    if not command:
        return _draft(workspace, repository, revision, recipe, case_id, limit)

    ask_about_links(repository.git)

    def create(case: Case) -> Case:
        with workspace.adding_cases():
            # A draft of the same commit, without tests, may have its id.
            other = _taken(workspace).get(case.id)
            if other and other.repo == case.repo and not case_id:
                return other  # Another capture has just made it.
            case = replace(case, id=case_id or (f"{case.id}-tested" if other else case.id))
            _create(workspace, case)
        if other and not other.repo:
            say(f"{other.path} is the same commit without tests. Delete it, or 'run' asks both.")
        return case

    return mine(workspace, repository, revision, recipe, limit, consent(no_sandbox), create)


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

    def shows(path: str) -> bool:
        return (not recipe.paths or matches(path, recipe.paths)) and not matches(path, recipe.excluded)

    commits, made, left_out = repository.commits(revision), 0, False
    for commit in reversed(commits) if limit else commits:
        try:
            case, remarks, _ = repository.draft(
                commit, recipe.category, in_range=".." in revision, shows=shows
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
    if made and (likely := likely_command(snapshot(repository.git, commits[-1]))):
        say(f'No machine can grade these drafts. For cases that your tests grade, add --test "{likely}".')
    return int(left_out)


def _taken(workspace: Workspace) -> dict[str, Case]:
    return {each: case for case in workspace.cases.values() for each in case.ids}


def _create(workspace: Workspace, case: Case) -> None:
    if not (path := workspace.add_case(case, HEADING)):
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
    if secrets := values_in(prompt):
        say(f"A secret is blanked in the prompt, at {lines_with(prompt, secrets)}.")
    return blanked(prompt, secrets)


def _id_for(workspace: Workspace, prompt: str) -> str:
    taken, stem = _taken(workspace), slug(prompt) or "pasted"
    # The same prompt again gets the same id, and is then refused.
    ids = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(each for each in ids if each not in taken or taken[each].prompt == prompt)
