import click

from reviewtui.cli.options import Invocation, NameType
from reviewtui.cli.output import say, show_json, show_report
from reviewtui.cli.revealing import reveal_option, unnamed_cases
from reviewtui.errors import UserError, did_you_mean
from reviewtui.reports.audit import audit_sheet, receipts_sheet
from reviewtui.scoring.audit import audit_of
from reviewtui.store.workspace import WITH_RECEIPTS


@click.command("audit")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every receipt listed.")
@click.option(
    "--receipts",
    "case_id",
    metavar="CASE",
    type=NameType(),
    help="Show one case's answers and the judges' own words. They become 'seen'.",
)
@reveal_option
@click.pass_obj
def audit(invocation: Invocation, as_json: bool, case_id: str | None, reveal: bool) -> None:
    """Report how far judges and reviewers can be trusted, and what each judge cost."""
    workspace = invocation.workspace()
    if case_id is not None:
        if as_json:
            raise UserError("--receipts has no JSON form; 'export --format jsonl' has them all.")
        if case_id not in workspace.cases:
            raise UserError(f"There is no case '{case_id}'.{did_you_mean(case_id, workspace.cases)}")
        asked_for = workspace.evidence(workspace.cases[case_id], WITH_RECEIPTS)
        unnamed_cases(workspace, [asked_for], (), reveal=True)
        show_report(receipts_sheet(asked_for))
        return
    evidence = list(workspace.all_evidence(areas=WITH_RECEIPTS))
    found, unnamed = audit_of(evidence), unnamed_cases(workspace, evidence, (), reveal=reveal)
    if as_json:
        show_json(found)
        return
    show_report(audit_sheet(found, examples=3, unnamed=unnamed))
    if found.reviewers.findings or any(judge.findings for judge in found.judges):
        more = " --reveal gives examples from every case." * bool(unnamed)
        say(f"'reviewtui audit --receipts CASE' shows the answers and the judges' own words.{more}")
