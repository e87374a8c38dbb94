import click

from reviewtui.cli.options import Invocation, NameType
from reviewtui.cli.output import say, show
from reviewtui.errors import UserError


@click.command("rename")
@click.argument("old", type=NameType())
@click.argument("new", type=NameType())
@click.pass_obj
def rename(invocation: Invocation, old: str, new: str) -> None:
    """Rename a model. Its answers and marks go with it."""
    workspace = invocation.workspace()
    workspace.require_models([old])
    forgotten = new in workspace.store.roster.forgotten
    if forgotten or new in workspace.stored_models():
        raise UserError(
            f"There is already a model '{new}'{', which is forgotten' * forgotten}.",
            "Choose another name: two models' answers are never merged.",
        )
    workspace.store.name_model(old, new)
    show(f"Renamed {old} to {new}.")
    if (workspace.root / "answers" / old).is_dir():
        say(f"Rename answers/{old} too, or an import of the files that you saved there brings {old} back.")
    if old in workspace.settings.in_use.values():
        say(f"reviewtui.yaml still has 'current: {old}'. Change it there too.")


@click.command("forget")
@click.argument("model", type=NameType())
@click.pass_obj
def forget(invocation: Invocation, model: str) -> None:
    """Take a model out of every view. Importing or running it again brings its marks back."""
    workspace = invocation.workspace()
    if model not in workspace.stored_models():
        workspace.require_models([model])
    workspace.store.name_model(model, model, forgotten=True)
    show(f"Forgot {model}. Its records stay in the store; an import or a run brings them back.")
