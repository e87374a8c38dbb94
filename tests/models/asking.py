"""Runs the real program against a scripted server, and reads what it stored."""

import asyncio

from reviewtui.cases.model_settings import Endpoint
from reviewtui.cases.write import to_yaml
from reviewtui.models.client import Client
from reviewtui.store.workspace import Workspace
from tests.endpoint import Server, in_turn, prompt_of
from tests.support import add_case, run, write


def add_cases(root, *ids):
    """Each case's prompt is its id."""
    for case_id in ids:
        add_case(root, case_id, prompt=case_id)


def configure(root, **models):
    write(root / "reviewtui.yaml", to_yaml({"models": models}))


def ask(root, server, *arguments, **options):
    return run(root, "run", "m", "--base-url", server.url, *arguments, **options)


def evidence(root):
    return {each.case.id: each for each in Workspace(root).all_evidence()}


def answers(root, model="m", repeat=1):
    found = {case_id: each.answers.get((model, repeat)) for case_id, each in evidence(root).items()}
    return {case_id: answer for case_id, answer in found.items() if answer}


def failures(root):
    return {name: each.failures["m", 1].cause for name, each in evidence(root).items() if each.failures}


def play(root, replies, *arguments, **options):
    """One run, with a case for each reply. A list holds the replies to one attempt after another."""
    add_cases(root, *replies)
    scripts = {name: in_turn(*each if isinstance(each, list) else [each]) for name, each in replies.items()}
    with Server(lambda body: scripts[prompt_of(body)](body)) as server:
        return ask(root, server, "--concurrency", 32, *arguments, **options), server


def attempts(server, case_id):
    return sum(prompt_of(body) == case_id for body in server.bodies)


def completed(script, content="Why?"):
    """The client's reply to one message, and its warnings. The script may be a single reply."""
    warnings = []

    async def complete(url):
        client = Client(Endpoint("m", "m", url), warnings.append)
        try:
            return await client.complete([{"role": "user", "content": content}])
        finally:
            await client.close()

    with Server(script if callable(script) else in_turn(script)) as server:
        return asyncio.run(complete(server.url)), warnings
