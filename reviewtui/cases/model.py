"""A case, as the rest of the program sees it."""

from msgspec import Struct

from reviewtui.text import digest

DEFAULT_CRITERION = "answers the prompt correctly"
DEFAULT_TIMEOUT = 30.0
UNKNOWN_PROMPT = "(The prompt was not recorded. Replace this line with it.)"


class Criterion(Struct, frozen=True, omit_defaults=True, gc=False):
    text: str
    weight: float = 1.0
    was: tuple[str, ...] = ()


class Check(Struct, frozen=True, omit_defaults=True, gc=False):
    kind: str
    value: str
    name: str | None = None
    timeout: float = DEFAULT_TIMEOUT
    block: str = "longest"
    weight: float = 1.0

    @property
    def label(self) -> str:
        return self.name or self.value.strip()


class Case(Struct, frozen=True, omit_defaults=True, gc=False):
    id: str
    category: str
    prompt: str
    system: str | None = None
    follow_ups: tuple[str, ...] = ()
    reference: str | None = None
    was: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    check_files: dict[str, str] = {}
    by_eye: tuple[Criterion, ...] = ()
    path: str = ""

    @property
    def ids(self) -> tuple[str, ...]:
        """Every id under which this case may have records."""
        return (*self.was, self.id)

    @property
    def criteria(self) -> tuple[Criterion, ...]:
        return self.by_eye if self.by_eye or self.checks else (Criterion(DEFAULT_CRITERION),)

    @property
    def prompt_hash(self) -> str | None:
        if self.prompt.strip() == UNKNOWN_PROMPT:
            return None
        return digest([turn.strip() for turn in (self.system or "", self.prompt, *self.follow_ups)])

    def check_hash(self, check: Check) -> str:
        # Fields at their defaults are left out, so that a new field keeps stored results current.
        blank = Check("", "")
        given = {
            name: getattr(check, name)
            for name in check.__struct_fields__
            if getattr(check, name) != getattr(blank, name)
        }
        return digest([given, self.check_files if check.kind == "run" else {}])
