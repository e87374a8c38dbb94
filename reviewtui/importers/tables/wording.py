"""What is said of a table: how it is read, why it is not, and the command that reads it."""

import shlex
from pathlib import Path

from reviewtui.importers.batch import ImportOptions
from reviewtui.importers.tables.cells import cell_text
from reviewtui.importers.tables.choosing import Columns
from reviewtui.importers.tables.columns import CONDITIONS, NAMES
from reviewtui.importers.tables.doubts import Doubt
from reviewtui.text import count, listing, one_line

UNNAMED = "unnamed-"  # Starts the name that stands in for a model's.
_MAX_LISTED = 40
_FLAGS = {
    "name": "--model NAME",
    "rows": "--rows NAME",
    "cases": "--create-cases --category C",
    "conditions": "--contestants-by, --categories-by or --repeats-by",
}


def excerpt(text: str, width: int) -> str:
    line = one_line(text[: 10 * width])
    return line if len(line) <= width else f"{line[: width - 1]}…"


def command(path: Path, options: ImportOptions) -> str:
    flags = {"--rows": options.rows, "--model": options.model, "--category": options.category}
    words = [word for flag, value in flags.items() if value for word in (flag, value)]
    words += ["--id-prefix", options.id_prefix] * bool(options.id_prefix)
    for ours, paths in options.columns.items():
        for each in paths if ours in CONDITIONS else paths or ("",):
            words += [f"--{ours}-by", each] if ours in CONDITIONS else ["--column", f"{ours}={each}"]
    name = f"./{path}" if str(path).startswith("-") else str(path)
    return shlex.join(
        [*options.command, name, *words, *["--create-cases"] * options.create_cases, *options.flags]
    )


def described(source: str, columns: Columns) -> list[str]:
    fields = filter(columns.of, dict.fromkeys([*NAMES, *columns.roles]))
    parts = [f"{ours} = {' + '.join(columns.of(ours)).replace('$.', '')}" for ours in fields]
    unread = listing(columns.unread(), 20)
    return list(map(one_line, [f"{source}: {', '.join(parts)}.", *[f"Not read: {unread}."] * bool(unread)]))


def with_flag(doubt: Doubt) -> str:
    return f"{one_line(doubt.says)} ({_FLAGS.get(doubt.field, f'--column {doubt.field}=NAME')})"


def listed(columns: Columns) -> list[str]:
    """Each column with what it would be taken for, and a sample."""
    sample, roles = columns.sample, columns.by_path
    plain = (path for path in sample.paths if not sample.is_json(path))
    paths = sorted(dict.fromkeys([*sample.header, *roles, *plain]), key=lambda path: path not in roles)
    width, lines = min(32, max(map(len, paths), default=0)), []
    for path in paths[:_MAX_LISTED]:
        first = excerpt(next(map(cell_text, sample.filled(path)), ""), 63 - width)
        lines.append(f"  {roles.get(path, '-'):<11} {one_line(path):<{width}}  {first}".rstrip())
    if len(paths) > _MAX_LISTED:
        lines.append(f"  … and {count(len(paths) - _MAX_LISTED, 'more column')}")
    return lines


def refusal(doubts: list[Doubt], columns: Columns, commands: list[str]) -> str:
    lines = ["nothing was stored, since this is not plain. A terminal shows a preview."]
    lines += [*(f"  ? {with_flag(each)}" for each in doubts), "It could be read so:", *listed(columns)]
    if any(map(columns.sample.is_prose, columns.unread())):
        lines.append(
            "If the model saw an unread text, add --column context=NAME, or input=NAME to put it last."
        )
    if commands:
        name = ", with the model's real name" * (f"--model {UNNAMED}" in commands[0].replace("'", ""))
        lines.append(f"If that is right, run{' one of these' * bool(commands[1:])}{name}:")
    return "\n".join([*lines, *(f"  {each}" for each in commands)])
