"""LaTeX as Unicode, but only where the meaning certainly stays the same."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

MAX_FORMULA = 1500
_MAX_BRACES = 150


def _table(text: str) -> dict[str, str]:
    words = text.split()
    return dict(zip(words[::2], words[1::2], strict=True))


_SYMBOLS = _table(
    """alpha α beta β gamma γ delta δ epsilon ε varepsilon ε zeta ζ eta η theta θ vartheta ϑ iota ι kappa κ
    lambda λ mu μ nu ν xi ξ pi π rho ρ sigma σ tau τ upsilon υ phi ϕ varphi φ chi χ psi ψ omega ω Gamma Γ
    Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Phi Φ Psi Ψ Omega Ω infty ∞ partial ∂ nabla ∇ hbar ħ ell ℓ
    sum ∑ prod ∏ int ∫ iint ∬ oint ∮ forall ∀ exists ∃ neg ¬ emptyset ∅ ldots … dots … cdots ⋯ prime ′
    degree ° angle ∠ triangle △ langle ⟨ rangle ⟩ lfloor ⌊ rfloor ⌋ lceil ⌈ rceil ⌉ lvert | rvert | vert |
    | ‖ { { } } % % $ $ & & # # _ _ dagger †"""
)
_OPERATORS = _table(
    """times × cdot · div ÷ pm ± mp ∓ le ≤ leq ≤ ge ≥ geq ≥ ne ≠ neq ≠ approx ≈ equiv ≡ sim ∼ simeq ≃ cong ≅
    propto ∝ ll ≪ gg ≫ lt < gt > to → rightarrow → leftarrow ← Rightarrow ⇒ Leftarrow ⇐ implies ⇒ iff ⇔
    Leftrightarrow ⇔ leftrightarrow ↔ rightleftharpoons ⇌ mapsto ↦ in ∈ notin ∉ subset ⊂ subseteq ⊆ cup ∪
    cap ∩ setminus ∖ land ∧ wedge ∧ lor ∨ vee ∨ oplus ⊕ otimes ⊗ perp ⊥ parallel ∥ mid ∣ circ ∘ bmod mod
    mod mod therefore ∴"""
)
_FUNCTIONS = frozenset(
    ("sin", "cos", "tan", "cot", "sec", "csc", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh")
) | {"log", "ln", "exp", "lim", "min", "max", "det", "gcd"}
_SPACES = {",": " ", ";": " ", ":": " ", " ": " ", "quad": "  ", "qquad": "  ", "!": "", "\\": "\n"}
_SILENT = ("left", "right", "big", "Big", "bigl", "bigr", "displaystyle", "limits")
_WORDS = ("text", "textrm", "textbf", "mathrm", "operatorname")
_FRACTIONS = ("frac", "dfrac", "tfrac")
_ACCENTS = {
    "hat": "\u0302",
    "bar": "\u0304",
    "dot": "\u0307",
    "ddot": "\u0308",
    "vec": "\u20d7",
    "tilde": "\u0303",
}
_SETS = {"R": "ℝ", "N": "ℕ", "Z": "ℤ", "Q": "ℚ", "C": "ℂ"}
_SCRIPTS = {
    "^": dict(zip("0123456789+-=()nixT′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱˣᵀ′", strict=True)),
    "_": dict(zip("0123456789+-=()aeijknx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑᵢⱼₖₙₓ", strict=True)),
}
_ATOM = re.compile(r"\d+(\.\d+)?|[^\W\d_][⁰¹²³⁴-⁹₀-₉]*")
_LOOSE_END = re.compile(r"(^|[-+=<>(\[{,±∓≈≤≥≠→⇒⇔×·\n])\s*$")
_LOOSE_START = re.compile(r"\s*($|[-+=<>)\]},.;±∓≈≤≥≠→⇒⇔\n])")


class _UncertainError(Exception):
    pass


class _Fraction(str):
    """Needs brackets beside anything that binds more tightly than a sum."""


@cache
def _context() -> Any:
    from pylatexenc.macrospec import LatexContextDb, MacroSpec

    arguments = {
        **dict.fromkeys(_FRACTIONS, "{{"),
        **dict.fromkeys((*_WORDS, *_ACCENTS, "mathbb", "boxed", "pmod"), "{"),
        "sqrt": "[{",
    }
    context = LatexContextDb()
    context.add_context_category("maths", macros=[MacroSpec(name, spec) for name, spec in arguments.items()])
    context.set_unknown_macro_spec(MacroSpec(""))
    return context


@lru_cache(maxsize=1024)
def to_unicode(formula: str) -> str | None:
    """None where the source must be shown instead."""
    if (
        len(formula) > MAX_FORMULA
        or formula.count("{") > _MAX_BRACES
        or re.search(r"(?<!\\)[%&#$]|\\begin", formula)
    ):
        return None
    if not re.search(r"[\\{}^_]", formula):
        return " ".join(formula.split()) or None
    from pylatexenc.latexwalker import LatexWalker, LatexWalkerError

    try:
        nodes, _, length = LatexWalker(formula, _context(), tolerant_parsing=False).get_latex_nodes()
        text = _sequence(nodes) if length == len(formula) else ""
    except (_UncertainError, LatexWalkerError, RecursionError, IndexError):
        return None
    lines = (re.sub(r"(?<=[(\[]) | (?=[)\],])", "", " ".join(line.split())) for line in text.split("\n"))
    return "\n".join(filter(None, lines)) or None


def _sequence(nodes: list[Any]) -> str:
    items: list[Any] = []
    for node in nodes:
        items += re.sub(r"\s", " ", node.chars) if hasattr(node, "chars") else [node]
    pieces: list[str] = []
    items.reverse()
    while items:
        item = items.pop()
        if item in ("^", "_"):
            while items[-1] == " ":
                items.pop()
            script = _script(item, _item(items.pop()))
            # Without the bracket, x_a b would read as x_(ab).
            joined = script[0] == item and script[1] != "(" and items and not _is_sign(items[-1])
            pieces.append(f"{item}({script[1:]})" if joined else script)
        elif getattr(item, "macroname", "") in ("left", "right") and items and items[-1] == ".":
            items.pop()
        else:
            piece = _item(item)
            is_base = hasattr(item, "nodelist") and items and items[-1] in ("^", "_")
            pieces.append(_grouped(piece) if is_base and piece else piece)
    for index, piece in enumerate(pieces):
        before, after = "".join(pieces[:index]), "".join(pieces[index + 1 :])
        if isinstance(piece, _Fraction) and not (_LOOSE_END.search(before) and _LOOSE_START.match(after)):
            # 2\frac{1}{2} is a mixed number to some and a product to others.
            if before.rstrip()[-1:].isdigit() and piece[0].isdigit():
                raise _UncertainError
            pieces[index] = f"({piece})"
    return pieces[0] if len(pieces) == 1 else "".join(pieces)


def _is_sign(item: Any) -> bool:
    return isinstance(item, str) and not item.isalnum()


def _script(kind: str, text: str) -> str:
    tight = text.replace(" ", "")
    if not tight or tight in ("^", "_"):
        raise _UncertainError
    if kind == "^" and tight == "∘":
        return "°"
    if all(character in _SCRIPTS[kind] for character in tight):
        return "".join(_SCRIPTS[kind][character] for character in tight)
    return f"{kind}{tight}" if len(tight) == 1 else f"{kind}({text.strip()})"


def _grouped(text: str) -> str:
    text = text.strip()
    return text if _ATOM.fullmatch(text) or re.fullmatch(r"\([^()]*\)", text) else f"({text})"


def _item(item: Any) -> str:
    if isinstance(item, str):
        return " " if item == "~" else item
    if hasattr(item, "chars"):
        return str(item.chars)
    if hasattr(item, "macroname"):
        return _macro(item)
    if getattr(item, "delimiters", None) in (("{", "}"), ("[", "]")):
        return _sequence(item.nodelist)
    raise _UncertainError


def _macro(node: Any) -> str:
    name = node.macroname
    given = [_item(each) for each in (node.nodeargd.argnlist if node.nodeargd else ()) if each is not None]
    following = node.parsing_state.s[node.pos + node.len :].lstrip()[:1]
    if name in _SYMBOLS:
        return _SYMBOLS[name] + (" " if node.macro_post_space else "")
    if name in _OPERATORS:
        return f" {_OPERATORS[name]} "
    if name in _FUNCTIONS:
        return f" {name}" if following in ("(", "^", "_") else f" {name} "
    if name in _SPACES or name in _SILENT:
        return _SPACES.get(name, "")
    if not given:
        raise _UncertainError
    if name in _FRACTIONS:
        return _Fraction(f"{_grouped(given[0])}/{_grouped(given[1])}")
    if name == "sqrt" and (root := {"2": "√", "3": "∛", "4": "∜"}.get(given[0] if len(given) > 1 else "2")):
        return root + (_grouped(given[-1]) if following in "+-=),}" else f"({given[-1].strip()})")
    if name in _WORDS:
        return str(given[0])
    if name in _ACCENTS and len(given[0].strip()) == 1:
        return unicodedata.normalize("NFC", given[0].strip() + _ACCENTS[name])
    if name == "mathbb" and given[0] in _SETS:
        return _SETS[given[0]]
    if name == "boxed":
        return f"⟦{given[0].strip()}⟧"
    if name == "pmod":
        return f" (mod {given[0]})"
    raise _UncertainError
