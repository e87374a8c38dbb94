"""Writes each case on a repository as a Harbor task."""

import io
import json
import os
import re
import shlex
import zipfile
from collections.abc import Callable, Iterable
from functools import cache
from hashlib import sha256
from pathlib import Path, PurePosixPath

from msgspec.structs import asdict

from reviewtui.answers.edits.model import CHECKOUT_DIFF, EditError, decode, encode
from reviewtui.cases.model import Case, Check
from reviewtui.checks.grading import RETRIES
from reviewtui.checks.jobs import Job, permit_for
from reviewtui.checks.must_pass import Reference, ReferenceFailsError, is_inline
from reviewtui.checks.trial import in_tree
from reviewtui.errors import Problem, UserError
from reviewtui.files.atomic import replace_together
from reviewtui.files.bounds import require_inside
from reviewtui.files.names import portable_name
from reviewtui.files.user_choices import note_answer_places
from reviewtui.importers.harbor import task_name
from reviewtui.models.working_copy import LITTER, pattern_for
from reviewtui.records import Baseline
from reviewtui.reports.export.harbor_trees import packed, trees_of
from reviewtui.reports.export.harbor_verifier import APP, AS_THEY_ARE, COMMAND
from reviewtui.sandbox.clones import project_of
from reviewtui.sandbox.consent import Consent
from reviewtui.sandbox.dependencies import dependencies_of
from reviewtui.sandbox.git import SUBMODULE
from reviewtui.sandbox.project import Project
from reviewtui.sandbox.shell import Shell
from reviewtui.secrets import keys_in_environment, secrets_in
from reviewtui.store.workspace import Workspace
from reviewtui.text import JsonObject, count, listing, visible

DEFAULT_IMAGE = "python:3.12"
AGENT_SECONDS = 1800
_WRITTEN = ".reviewtui-files"  # The hashes of a task's files, which tell ours from the user's.
_NEEDS = """command -v git >/dev/null || { echo "The image lacks git." >&2; exit 1; }
for python in python3 /usr/bin/python3 /usr/local/bin/python3 /usr/bin/python3.1[1-9] ""; do
    "$python" -I -S -c 'import tomllib' 2>/dev/null && break
done
[ "$python" ] || { echo "The image lacks Python 3.11 or later." >&2; exit 1; }
"""
_TEST = f"""#!/bin/sh
rm -rf /logs/verifier/answer.diff /logs/verifier/reward.*
{_NEEDS}cd "$(mktemp -d)" && "$python" -I -S -m zipfile -e /tests/verifier.zip . &&
    exec "$python" -ISu -X utf8 .
"""
# The image may hold the project at a later commit, so only what is installed in it stays.
_START = """{needs}set -e
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p /app && cd /app && rm -rf .git
git init -q --template= && mkdir .git/info
git clean -ffdxq {installed}
printf '%s\\n' {ignored} >.git/info/exclude
echo {attributes} >.git/info/attributes
git config user.name reviewtui && git config user.email reviewtui@localhost
git fetch -q "$here/base.bundle" base && git checkout -qf -B main FETCH_HEAD
"""
_DOCKERFILE = """FROM {image}
COPY start.sh base.bundle /tmp/task/
RUN sh /tmp/task/start.sh && (rm -rf /tmp/task || true)
ENV PATH=/app/.venv/bin:/app/node_modules/.bin:$PATH
WORKDIR /app
"""
# The image has none of our libraries, and grading a diff needs no more of them than this.
_VERIFIER = {
    "__main__.py": "from reviewtui.reports.export.harbor_verifier import main\nmain()\n",
    "msgspec/__init__.py": "import types\nclass Struct(types.SimpleNamespace):\n"
    "    def __init_subclass__(cls, **options): pass\n",
    "msgspec/structs.py": "asdict = vars\n",
    "pygments/lexers.py": "def get_all_lexers(**options): return ()\n",
}


def write_tasks(
    workspace: Workspace,
    folder: Path,
    image: str | None,
    consent: Consent,
    track: Callable[[list[Case]], Iterable[Case]],
) -> tuple[str, list[Problem]]:
    if image is not None and not re.fullmatch(r"\w[\w./:@-]*", image):
        raise UserError(f"'{image}' is not the name of an image.", "Give one such as my-team/project:tests.")
    cases, written, problems = workspace.cases_in(None), list[Path](), list[Problem]()
    if not (on_repository := [case for case in cases if case.repo]):
        raise UserError("No case is on a repository.", "'reviewtui help commits' shows how to make some.")
    private = set[str]()
    for case in track(on_repository):
        is_plain = re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,199}", case.id)
        place = folder / (case.id if is_plain else portable_name(case.id))
        try:
            files, touched = _task(workspace, case, image or DEFAULT_IMAGE, consent)
            _write(workspace, place, files)
            private.update(touched)
            written.append(place)
        except (UserError, EditError) as error:
            problems.append(Problem(case.id, f"left out. {error}"))
    lines = [f"Wrote {count(len(written), 'task')} to {folder}"]
    if private:
        lines.append(f"Blanked or left out, since they may hold secrets: {listing(sorted(private))}.")
    if others := [case.id for case in cases if not case.repo]:
        lines.append(f"Left out, since they are on no repository: {listing(others)}.")
    if old := sorted(each.parent.name for each in folder.glob(f"*/{_WRITTEN}") if each.parent not in written):
        lines.append(f"Still there from an earlier export, and Harbor would run them: {listing(old)}.")
    if written and not image:
        lines.append(
            f"Without --image they start from {DEFAULT_IMAGE}, which lacks your dependencies. An agent may "
            "be unable to run the tests, and Harbor to give a reward. Importing the job still grades it."
        )
    return "\n".join(lines), problems


def _write(workspace: Workspace, place: Path, files: dict[str, str | bytes]) -> None:
    contents = {
        place / name: each if isinstance(each, bytes) else encode(each) for name, each in files.items()
    }
    require_inside(workspace.root, *contents)
    ours = (place / _WRITTEN).read_bytes().split() if (place / _WRITTEN).is_file() else []
    for path in filter(os.path.lexists, contents):
        if not path.is_file() or sha256(path.read_bytes()).hexdigest().encode() not in ours:
            raise UserError(f"{path} is not as an export wrote it. Move it away, or name another folder.")
    note_answer_places(workspace.root, [place])  # Its folder cannot be hidden if the workspace is in it.
    hashes = "".join(f"{sha256(each).hexdigest()}\n" for each in contents.values())
    replace_together(place, {**contents, place / _WRITTEN: hashes}, ())


def _checks(
    workspace: Workspace, case: Case, project: Project, consent: Consent
) -> tuple[Shell, list[JsonObject]]:
    """The case's commands, each with the tests that must pass. A list that is missing is worked out."""
    evidence = workspace.evidence(case, ["checks"])
    commands = [each for each in case.checks if each.kind == "run"]
    if not commands or project.reference_tree(case) is None:
        raise UserError("It needs a test command and a real change, which tell what tests must pass.")
    allowed = permit_for(workspace, consent, [Job(evidence, tuple(commands), "")])
    if allowed.refusals or not allowed.shell:
        raise UserError(next(iter(allowed.refusals.values())))
    stored = (each for each in workspace.records_of(case, ["baselines"]) if isinstance(each, Baseline))
    reference = Reference(allowed.shell, case, project, stored)

    def described(check: Check) -> JsonObject:
        found = reference.baseline(check)
        lists = {"tests": found.tests if found else (), "own": found.own if found else ()}
        kept = {key: [name for name in names if not case.is_waived(name)] for key, names in lists.items()}
        if found and not kept["tests"]:
            raise UserError(f"Every test of '{check.label}' is waived.")
        return {"command": check.value, "timeout": check.timeout, "expect": check.expect or "", **kept}

    try:
        checks = list(map(described, commands))
    except ReferenceFailsError:
        raise UserError("Its real change fails its tests here. 'reviewtui lint' shows how.") from None
    finally:
        workspace.record(evidence, reference.learnt)
    if not any(check["tests"] for check in checks):
        raise UserError("Its command does not report on each test. See 'reviewtui help tests'.")
    return allowed.shell, checks


@cache
def _verifier() -> bytes:
    """The verifier with the modules that it shares with our own grading."""
    package, made = Path(__file__).parents[2], io.BytesIO()
    shared = ("*.py", "answers/**/*.py", "cases/*.py", "checks/*.py", "files/*.py", "sandbox/*.py")
    patterns = (*shared, "reports/export/harbor_verifier.py")
    paths = (path for each in patterns for path in sorted(package.glob(each)))
    sources = {path.relative_to(package.parent).as_posix(): path.read_text("utf-8") for path in paths}
    with zipfile.ZipFile(made, "w") as archive:
        for name, source in (sources | _VERIFIER).items():
            archive.writestr(zipfile.ZipInfo(name), source, zipfile.ZIP_DEFLATED)
    return made.getvalue()


def _patterns(paths: Iterable[object]) -> list[str]:
    return sorted({pattern_for(str(path)) for path in paths})


def _installed(project: Project) -> tuple[list[str], dict[str, list[str]]]:
    """What the image may have installed in the tree, as our own sandbox lends it, and the search paths."""
    base, start = project.base.entries, project.repo.dir
    found = dependencies_of(project.git, start)
    usual = [PurePosixPath(each, name) for each in (start, "") for name in (".venv/bin", "node_modules/.bin")]
    kept = [
        *(each.parent for each in usual),
        *(each.relative_to(project.git.root).as_posix() for each in found.folders),
        *(path for path in found.entries if "node_modules/" not in path and path not in base),
        *(path for path in base if base[path].mode == SUBMODULE),
    ]
    paths = {"PATH": [*map(str, found.programs + usual)], "PYTHONPATH": found.import_roots(in_place=False)}
    return _patterns(kept), {name: [f"{APP}/{each}" for each in paths[name]] for name in paths if paths[name]}


def _task(
    workspace: Workspace, case: Case, image: str, consent: Consent
) -> tuple[dict[str, str | bytes], list[str]]:
    """Its files, and the repository's paths that were left out or blanked."""
    assert case.repo
    if case.follow_ups or case.tools or case.images or not case.prompt_hash:
        raise UserError("A task is one prompt in text, with no follow-ups, tools or images.")
    project = project_of(workspace.root, case.repo)
    shell, checks = _checks(workspace, case, project, consent)
    trees, touched = trees_of(workspace.root, case, project)
    repo, trial = project.repo, in_tree(shell, project, trees.pop("tested"))
    for each in checks if touched else ():
        check = Check("run", each["command"], timeout=each["timeout"])
        if not any(trial.patient_run(check).tests("passed").issuperset(each["tests"]) for _ in range(2)):
            raise UserError(f"Its tests need secrets, which stay here. They are in {listing(touched, 3)}.")
    installed, paths = _installed(project)
    ignored = [*LITTER, *installed]
    base, every, real = packed(project.git, trees)
    reference = None if repo.fix else f"{CHECKOUT_DIFF}\n{decode(real)}"
    task = {
        "case": {"prompt": case.prompt, "check_files": case.check_files, "reference": reference},
        "repo": asdict(repo) | {"path": "", "base": "base", "fix": "fix" if repo.fix else None},
        "checks": checks,
        "runs": 1 + RETRIES,
        "has_inline_tests": any(
            is_inline(name, case.check_files) for each in checks for name in each["tests"]
        ),
        "script": trial.script(COMMAND),
        "paths": paths,
        "installed": installed,
        "ignored": [*ignored, *_patterns(set(touched) & project.base.entries.keys() - trees["base"].keys())],
    }
    if any(each.is_certain for each in secrets_in(json.dumps(task), keys_in_environment())):
        raise UserError("The case itself holds a key, which would leave with the task.")
    # The answer, the real change or none, and the answer without its edit to settings may each be run.
    seconds = 300 + 3 * (1 + RETRIES) * sum(check["timeout"] for check in checks)
    return {
        "instruction.md": "\n\n".join(filter(None, (case.system, case.prompt))),
        "task.toml": f'schema_version = "1.4"\n\n[task]\nname = "{task_name(case.id)}.{case.prompt_hash}"\n\n'
        f"[metadata]\ncategory = {json.dumps(visible(case.category), ensure_ascii=False)}\n\n"
        f"[agent]\ntimeout_sec = {AGENT_SECONDS}\n\n[verifier]\ntimeout_sec = {seconds}\n\n"
        f'[environment]\nworkdir = "{APP}"\n',
        "environment/Dockerfile": _DOCKERFILE.format(image=image),
        "environment/start.sh": _START.format(
            needs=_NEEDS,
            installed=shlex.join(f"--exclude={each}" for each in installed),
            ignored=shlex.join(ignored),
            attributes=shlex.quote(AS_THEY_ARE),
        ),
        "environment/base.bundle": base,
        "solution/solve.sh": "#!/bin/sh\ncd /app && git apply --whitespace=nowarn /solution/real.diff\n",
        "solution/real.diff": real,
        "tests/test.sh": _TEST,
        "tests/task.json": json.dumps(task, indent=1),
        "tests/trees.bundle": every,
        "tests/verifier.zip": _verifier(),
    }, touched
