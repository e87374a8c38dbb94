"""Names of models, cases and categories on the command line."""

import click

from reviewtui.cases.parse import clean_name, name_fault


class Name(click.ParamType):  # type: ignore[type-arg]
    name = "name"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        cleaned = clean_name(value)
        if fault := name_fault(cleaned):
            self.fail(f"the name {fault}.", param, ctx)
        return cleaned
