from reviewtui.checks.command import CommandChecks
from reviewtui.store.evidence import Evidence


def run_command(shell, case, check, text):
    """One command check on one answer, with nothing stored."""
    return CommandChecks(shell, Evidence(case), (), again=True).verdicts([check], text)[0]
