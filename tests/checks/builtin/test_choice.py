"""Answer forms for `choice`. An answer that hedges between options must not pass."""

import random
import subprocess
import sys

import pytest

from reviewtui.cases.model import Check
from reviewtui.checks.workers import run_built_in, validate
from tests.checks.builtin.forms import Unsure, table

OPTIONS = "A) Oslo\nB) Paris\nC) Rome\nD) Bern"
FORMS = {
    "B": (
        [
            "B", "b", "B.", "(B)", "**B**", "[B]", "B) Paris", "B. Paris",
            "**B. Paris**\n\nIt lies on the Seine.", "The answer is B.", "The answer is (b).",
            "Answer: **B**", "**Answer:** B) Paris", "ANSWER: $B$", r"\boxed{B}",
            r"$\boxed{\text{(B)}}$", r"\boxed{\textbf{(B)}\ 12}", "<answer>B</answer>", "Option B",
            '{"answer": "B"}', "## Answer\n\nB. Paris", "The correct option is:\n\n(B) Paris", "答案是B。",
            "故选B", "I would go with B.", "B is correct.", "So it must be B.",
            "This matches option (B).", "The answer is B because A and C lie inland.",
            Unsure("The answer is B, not C."),
            Unsure("The answer is B.\n\nOption A is wrong, as is option C."),
            Unsure("The answer is A.\nWait, it's B."),
            Unsure("The answer is C. On reflection the answer is B."),
            f"{OPTIONS}\n\nThe answer is B.", f"{OPTIONS}\n\nB",
            Unsure("A is incorrect. B is correct. C is incorrect."),
            Unsure("Answer: B\nIt cannot be A or C."),
            Unsure("A) Oslo - incorrect\nB) Paris - correct\nC) Rome - incorrect"),
            Unsure("Answer: (B) vitamin C"),
            "It is either A or B. Checking both, the answer is B.", Unsure("B\n\nA is too far north."),
            Unsure("The answer is B. A common wrong answer is C."), "The best answer to this question is B.",
            "The answer is (B) f(a) and g(c).", "The answer is B. I hope that helps.",
            "B) Paris\n\nWhy not the others:\nA) Oslo is in Norway.\nC) Rome is in Italy.",
            "The answer is (B) a solid or a liquid.", "Antwort: B",
            f"Let us go through the answers:\n{OPTIONS}\n\n\\boxed{{B}}",
        ],
        [
            "", "C", "Paris", "The answer is C.", Unsure("B or C"), Unsure("The answer is B or C."),
            Unsure("The answer is either A or B."), Unsure("Answer: B/C"), "Answer: B, C", "Answer: BC",
            "Answer: B and D", Unsure("The answer is (B) 5 or (C) 6."),
            Unsure("The answer is (B) 5 and (C) 6."),
            Unsure("The answer is B, or maybe C."), Unsure("The answer is B (or C)."),
            Unsure("The answer is B. It could also be C."), Unsure("The answer is B, but C is also correct."),
            Unsure("Answer: B\nor C"), Unsure(r"\boxed{B} or \boxed{C}"), Unsure(r"\boxed{A} or \boxed{B}"),
            r"\boxed{A}, \boxed{B}", r"\boxed{A, B}", Unsure(OPTIONS), Unsure("A) Oslo\nB) Paris"),
            Unsure("The answer is not B."), Unsure("I don't think the answer is B."), Unsure("B is wrong."),
            Unsure("Option B is incorrect."), Unsure("The answer is B.\nWait, it's C."),
            Unsure("The answer is B.\n\nActually, C is correct."),
            Unsure("If x > 0, the answer is A. Otherwise the answer is B."),
            Unsure("A is correct. B is correct."),
            Unsure("A\nB"), Unsure("The answer is B. Actually, that is wrong."), "The answer is B-cells.",
            Unsure("Vitamin B helps."), Unsure("The answer is B.\nThe answer is none of the above."),
            "The answer is B = 5 T.", Unsure("It might be A, but the answer is probably B."),
            Unsure("B) Paris\nC) Rome"), Unsure("I can't decide between A and B."),
            Unsure("The answer is A.\nAlternatively, the answer is B."),
            Unsure("Let us look at option B first."),
        ],
    ),
    "A": (
        ["A", "Answer: A", "The answer is A because it is cold.", "A) Oslo"],
        ["A cat sat.", "Answer: A cat", "a cat"],
    ),
    "C": (
        ["So, 'Answer: C'", Unsure("It is known as C. negative feedback."),
         "The answer is C.\nThe answer is C."],
        [Unsure("Triangle A B C is right angled."), r"x = \sqrt{c}",
         Unsure("The answer is A.\nThe answer is C.")],
    ),
    "I": (
        ["The answer is (I).", "Answer: I"],
        ["Answer: I think so.", "I do not know.", "Answer: I'm unsure"],
    ),
    "B, D": (
        [
            "B, D", "D and B", "BD", "The answers are (B) and (D).", r"\boxed{B, D}", r"\boxed{BD}",
            "Answer: (B)(D)", "B and D are correct.", Unsure("A is wrong. B is correct. D is also correct."),
            Unsure("Answer: B) 5, D) 7"), r"\boxed{B} and \boxed{D}",
            Unsure("The correct options are:\n- B) Paris\n- D) Bern"),
        ],
        ["B", "D", Unsure("B or D"), "B, C, D", Unsure("Answer: B and/or D"),
         Unsure("The answer is B, D or maybe A.")],
    ),
}  # fmt: skip


@pytest.mark.parametrize(("expected", "answer", "status"), table(FORMS))
def test_answer_form(expected, answer, status):
    verdict = run_built_in(Check("choice", expected), answer)
    assert verdict.status == status, verdict.output


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ('{"pick": ["D", "B"]}', "passed"),
        ('{"pick": "B, D", "answer": "A"}', "passed"),
        ('{"pick": "B"}', "failed"),
    ],
)
def test_field(answer, status):
    assert run_built_in(Check("choice", "B, D", field="pick"), answer).status == status


@pytest.mark.parametrize("value", ["b", "(B)", "BD", "B and D"])
def test_the_letters_may_be_written_in_several_ways(value):
    assert validate(Check("choice", value)).status == "passed"


@pytest.mark.parametrize("value", ["Paris", "2", "B or D"])
def test_what_is_no_letter_is_a_fault_of_the_check(value):
    assert "is not an option's letter" in validate(Check("choice", value)).output


def test_no_answer_passes_for_two_letters():
    chance = random.Random(4)
    pieces = [
        "A",
        "B",
        "(A)",
        "(B)",
        " or ",
        ", ",
        ". ",
        "\n",
        "The answer is ",
        "\\boxed{",
        "}",
        " is correct",
    ]
    for _ in range(200):
        answer = "".join(chance.choices(pieces, k=chance.randint(1, 8)))
        statuses = sorted(run_built_in(Check("choice", letter), answer).status for letter in "AB")
        assert "not_run" not in statuses and statuses != ["passed", "passed"], answer


def test_it_needs_no_science_extra():
    code = "import sys, reviewtui.checks.builtin.choice; print({'pint', 'sympy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
