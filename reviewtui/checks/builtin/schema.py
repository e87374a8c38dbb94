"""Checks a tool call's arguments against its JSON Schema. It runs here since a pattern may hang."""

import json
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable

from reviewtui.cases.model import Check
from reviewtui.checks.builtin.model import Assessment, FaultyCheckError, Judge


def prepare(check: Check, unit: str | None) -> Judge:
    schema = json.loads(check.value)
    try:
        kind: Any = validators.validator_for(schema, Draft202012Validator)
        kind.check_schema(schema)
    except (SchemaError, TypeError, AttributeError) as error:
        raise FaultyCheckError(getattr(error, "message", str(error))) from None
    # With an empty registry, a $ref is never fetched.
    validator = kind(schema, registry=Registry())

    def judge(arguments: str) -> Assessment:
        try:
            errors = list(validator.iter_errors(json.loads(arguments)))
        except Unresolvable as error:
            return Assessment(False, f"the tool's schema refers to '{error.ref}', which is not in it.")
        places = ((each.json_path.removeprefix("$").removeprefix("."), each.message) for each in errors[:5])
        return Assessment(
            not errors, "; ".join(f"{place}: {said}" if place else said for place, said in places)
        )

    return lambda reply: [("the text", judge(reply.text))]
