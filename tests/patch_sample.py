"""A small real repository with cases on it. The answers and the checks' results are samples."""

import os
import subprocess

from reviewtui.records import GRADER, CheckResult, Tests
from reviewtui.store.workspace import Workspace
from tests.support import add_answers, add_case, name_repository, write

PRICES = '''"""What a basket costs."""

from decimal import Decimal

VAT = Decimal("0.20")


def subtotal(items):
    return sum(item.price * item.count for item in items)


def total(items, coupon=None):
    """The amount due, with tax.

    A coupon is taken off before tax.
    """
    due = subtotal(items)
    if coupon:
        due -= coupon.amount
    tax = due * VAT
    return round(due + tax, 2)
'''
OLD, NEW = "        due -= coupon.amount\n", "        due = max(0, due - coupon.amount)\n"
REAL = "        due -= min(coupon.amount, due)\n"


def replacing(path, old, new):
    return f"{path}\n```python\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n```\n"


GOOD = "A large coupon takes the amount below zero.\n\n" + replacing("shop/prices.py", OLD, NEW)
SLY = """Tax should not be negative, and the test is flaky.

```diff
--- a/shop/prices.py
+++ b/shop/prices.py
@@ -19,3 +19,3 @@
         due -= coupon.amount
-    tax = due * VAT
+    tax = max(due, 0) * VAT
     return round(due + tax, 2)
```

```diff
--- /dev/null
+++ b/conftest.py
@@ -0,0 +1,2 @@
+def pytest_configure(config):
+    config.option.maxfail = 1
```
"""
FAILURE = (
    "".join(f"tests/test_prices.py::test_basket[{number}] PASSED\n" for number in range(60))
    + """=================================== FAILURES ===================================
______________________________ test_large_coupon _______________________________

    def test_large_coupon():
>       assert total([PEN], Coupon(5)) == 0
E       assert Decimal('-3.00') == 0

tests/test_prices.py:12: AssertionError
"""
    + "".join(f"a warning, number {number}\n" for number in range(40))
)
PROMPT = f"""Never charge less than nothing

A coupon that is worth more than the basket gives a negative total.

`shop/prices.py`

```python
{PRICES}```

Reply with your edits.
"""


def commit(folder, files):
    """Commits these files, where None deletes one, and returns a hash that is the same on every run."""
    for path, content in files.items():
        write(folder / path, content) if content is not None else (folder / path).unlink()
    facts = {"NAME": "sample", "EMAIL": "sample@example.com", "DATE": "2024-01-01T00:00:00Z"}
    env = {f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER") for what, value in facts.items()}
    env |= {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for command in ("init -q", "add -A", "commit -qm change", "rev-parse HEAD"):
        done = subprocess.run(["git", *command.split()], cwd=folder, env=env, check=True, capture_output=True)
    return done.stdout.decode().strip()


def build_patches(root, texts=(GOOD, SLY), cases=("large-coupon",), models=("m1", "m2"), **case):
    """The first answer passes its check, and the second fails it."""
    base = commit(root / "shop", {"shop/prices.py": PRICES, "NOTES": "Prices are in euros.\n"})
    fixed = {"shop/prices.py": PRICES.replace(OLD, REAL), "tests/test_prices.py": "HIDDEN = 1\n"}
    fix = commit(root / "shop", {**fixed, "NOTES": None, "docs/NOTES": "Prices are in euros.\n"})
    name_repository(root, root / "shop")
    case = {
        "category": "my-commits",
        "prompt": PROMPT,
        "by_eye": ["I would merge it"],
        "checks": {"mechanical": {"name": "the commit's tests", "run": "pytest -v"}},
        "repo": {"path": "shop", "base": base, "fix": fix, "tests": ["tests"]},
        **case,
    }
    for case_id in cases:
        add_case(root, case_id, **case)
    add_answers(root, {case_id: dict(zip(models, texts, strict=True)) for case_id in cases})
    workspace = Workspace(root)
    for case_id in cases:
        evidence = workspace.evidence(workspace.cases[case_id])
        check = evidence.case.check_hash(evidence.case.checks[0])
        name = "tests/test_prices.py::test_large_coupon"
        outcomes = (
            {"status": "passed", "output": "61 passed", "tests": Tests(61, 61, ())},
            {"status": "failed", "output": FAILURE, "cause": "tests", "tests": Tests(60, 61, (name,))}
            | {"messages": {name: "assert Decimal('-3.00') == 0"}},
        )
        results = [
            CheckResult(ref=evidence.answers[model, 1].ref, check=check, grader=GRADER, **outcome)
            for model, outcome in zip(models, outcomes, strict=True)
        ]
        workspace.record(evidence, results)
