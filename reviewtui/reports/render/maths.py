"""LaTeX as Unicode, but only where the meaning certainly stays the same."""

import re
import unicodedata
from functools import lru_cache

from reviewtui.answers import latex
from reviewtui.answers.latex import Group, Latex, LatexCommand, LatexNode


def _table(text: str) -> dict[str, str]:
    words = text.split()
    return dict(zip(words[::2], words[1::2], strict=True))


_SYMBOLS = _table(
    """alpha α beta β gamma γ delta δ epsilon ε varepsilon ε zeta ζ eta η theta θ vartheta ϑ iota ι kappa κ
    lambda λ mu μ nu ν xi ξ pi π rho ρ sigma σ tau τ upsilon υ phi ϕ varphi φ chi χ psi ψ omega ω Gamma Γ
    Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Phi Φ Psi Ψ Omega Ω infty ∞ partial ∂ nabla ∇ hbar ħ ell ℓ
    sum ∑ prod ∏ int ∫ iint ∬ oint ∮ forall ∀ exists ∃ neg ¬ emptyset ∅ ldots … dots … cdots ⋯ prime ′
    degree ° angle ∠ triangle △ langle ⟨ rangle ⟩ lfloor ⌊ rfloor ⌋ lceil ⌈ rceil ⌉ lvert | rvert | vert |
    | ‖ { { } } % % $ $ & & # # _ _ dagger † Vert ‖ lVert ‖ rVert ‖ lbrace { rbrace } varnothing ∅ varrho ϱ
    AA Å odot ⊙ ast * star ⋆ uparrow ↑ downarrow ↓ checkmark ✓ bigcup ⋃ bigcap ⋂ top ⊤ square □"""
)
_OPERATORS = _table(
    """times × cdot · div ÷ pm ± mp ∓ le ≤ leq ≤ ge ≥ geq ≥ ne ≠ neq ≠ approx ≈ equiv ≡ sim ∼ simeq ≃ cong ≅
    propto ∝ ll ≪ gg ≫ lt < gt > to → rightarrow → leftarrow ← Rightarrow ⇒ Leftarrow ⇐ implies ⇒ iff ⇔
    Leftrightarrow ⇔ leftrightarrow ↔ rightleftharpoons ⇌ mapsto ↦ in ∈ notin ∉ subset ⊂ subseteq ⊆ cup ∪
    cap ∩ setminus ∖ land ∧ wedge ∧ lor ∨ vee ∨ oplus ⊕ otimes ⊗ perp ⊥ parallel ∥ mid ∣ circ ∘ bmod mod
    mod mod therefore ∴ because ∵ longrightarrow → Longrightarrow ⇒ Longleftrightarrow ⇔ leqslant ≤
    geqslant ≥ lesssim ≲ gtrsim ≳ supset ⊃ supseteq ⊇ nmid ∤"""
)
_FUNCTIONS = (
    *("sin", "cos", "tan", "cot", "sec", "csc", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh", "coth"),
    *("log", "ln", "lg", "exp", "lim", "min", "max", "det", "gcd", "arg", "deg", "dim", "sup", "inf", "Pr"),
)
_SPACES = {",": " ", ";": " ", ":": " ", " ": " ", "quad": "  ", "qquad": "  ", "!": "", "\\": "\n"}
_SIZES = (
    "left",
    "right",
    *(size + side for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r")),
)
_SILENT = (*_SIZES, "displaystyle", "textstyle", "limits", "rm")
_SETS = {"R": "ℝ", "N": "ℕ", "Z": "ℤ", "Q": "ℚ", "C": "ℂ", "E": "𝔼", "P": "ℙ"}
_SCRIPTS = {
    "^": dict(zip("0123456789+-=()nixT′†", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱˣᵀ′†", strict=True)),
    "_": dict(zip("0123456789+-=()aeijknx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑᵢⱼₖₙₓ", strict=True)),
}
COMMANDS = {*_SYMBOLS, *_OPERATORS, *_FUNCTIONS, *_SILENT, *latex.WORDS, *latex.STYLES, *latex.FRACTIONS}

MAX_FORMULA = 1500
_MAX_BRACES = 150

# Environments that only line equations up, so that nothing is lost with their columns.
_ALIGNED = re.compile(
    r"\s*\\begin\{((?:aligned|align|gather|gathered|equation|split)\*?)\}(.*)\\end\{\1\}\s*", re.S
)
_DOUBTFUL = re.compile(
    r"(?<!\\)[%&#$]|\\begin"
    r"|\\\\(?:\[|[A-Za-z]{2})"  # Row spacing, or a command whose backslash was escaped.
    r"|(?<!\\)[_^]\s*(?:\d\.?\d|[A-Za-z]{3}|[(\[]|[-+][\w\\(])"  # 2^10: TeX raises less than was meant.
)
_ATOM = re.compile(r"\d+(\.\d+)?|[^\W\d_][\u0300-\u036f\u20d7]?(_[^\W_]+)?[⁰¹²³⁴-⁹ⁿ₀-₉ᵢⱼₖₙ]*")
_DIFFERENTIAL = re.compile(r"[d∂][²³]?[^\W\d_]?[²³]?")
_SIGNS = r"-+=<>,;±∓≈≡∼≃∝≤≥≠→⇒⇔\n"
_LOOSE_END = re.compile(rf"(^|[{_SIGNS}(\[{{×·]) *$")
_LOOSE_START = re.compile(rf" *($|[{_SIGNS})\]}}]|\.(?!\d))")


class _UncertainError(Exception):
    pass


class _Fraction(str):
    """A fraction, which needs brackets beside anything that binds more tightly than a sum."""


class _Open(str):
    """A root or a script with a bare operand, which must not seem to take in what follows."""


@lru_cache(maxsize=1024)
def to_unicode(formula: str) -> str | None:
    """The formula in Unicode, or None where the source must be shown instead."""
    if len(formula) > MAX_FORMULA or formula.count("{") > _MAX_BRACES:
        return None
    if aligned := _ALIGNED.fullmatch(formula):
        formula = re.sub(r"(?<!\\)&", " ", aligned[2])
    if _DOUBTFUL.search(formula) or formula.count("\\|") % 2:
        return None
    if not re.search(r"[\\{}^_]", formula):
        return " ".join(formula.split()) or None
    try:
        read = Latex(formula)
        text = _sequence(read.nodes) if read.whole else ""
    except (_UncertainError, RecursionError, LookupError):
        return None
    lines = (re.sub(r"(?<=[(\[⟨]) | (?=[)\]⟩,])", "", " ".join(line.split())) for line in text.split("\n"))
    return "\n".join(filter(None, lines)) or None


def _sequence(nodes: list[LatexNode]) -> str:
    items = [" " if isinstance(node, str) and node.isspace() else node for node in reversed(nodes)]
    pieces: list[str] = []
    while items:
        item = items.pop()
        if isinstance(item, str) and item in "^_":
            _drop_spaces(items)
            script = _script(item, _item(item := items.pop()), "".join(pieces).rstrip()[-1:])
            pieces += [script, " "] if _is_spaced(item) and script != "°" else [script]
        elif isinstance(item, LatexCommand) and item.name in _SIZES:
            _drop_spaces(items)
            if items[-1:] == ["."]:
                items.pop()
                continue
        else:
            pieces.append(_bare_group(item) if isinstance(item, Group) else _item(item))
        if _is_spaced(item):
            _drop_spaces(items)
    solid = [piece for piece in pieces if piece.strip(" ")]
    if len(solid) == 1 and type(solid[0]) is not str:
        return solid[0]
    text = ""
    for index, piece in enumerate(pieces, 1):
        text += piece if type(piece) is str else _bracketed(text, piece, "".join(pieces[index : index + 8]))
    return text


def _drop_spaces(items: list[LatexNode]) -> None:
    while items[-1:] == [" "]:
        items.pop()


def _is_spaced(node: LatexNode) -> bool:
    """Whether it is a command's name with the space that only ends that name."""
    if not isinstance(node, LatexCommand) or node.arguments:
        return False
    return node.name.isalpha() and node.following[:1].isspace()


def _bare_group(node: Group) -> str:
    """A group's text, unless its braces matter: {1, 2} is meant as a set, and {a+b}^2 as a square."""
    text = _item(node)
    plain_word = any(not isinstance(each, str) for each in node.nodes) and text.strip().isalpha()
    if type(text) is str and len(text.strip()) > 1 and not plain_word and _grouped(text) != text.strip():
        raise _UncertainError
    return text


def _bracketed(before: str, piece: str, after: str) -> str:
    if isinstance(piece, _Fraction):
        if _LOOSE_END.search(before[-8:]) and _LOOSE_START.match(after):
            return piece
        # 2\frac{1}{2} is a mixed number to some and a product to others.
        if before.rstrip()[-1:].isdecimal() and piece[0].isdecimal():
            raise _UncertainError
        return f"({piece})"
    ended = {"_": r"[ (|/^⁰¹²³⁴-⁹⁺⁻′']", "^": r"[ |]"}.get(piece[0], r" *[×·]")
    return piece if _LOOSE_START.match(after) or re.match(ended, after) else f"{piece[0]}({piece[1:]})"


def _script(kind: str, text: str, previous: str) -> str:
    tight, small = text.replace(" ", ""), _SCRIPTS[kind]
    # Two scripts in a row would read as one.
    if not tight or tight in ("^", "_") or previous in small.values():
        raise _UncertainError
    if kind == "^" and tight == "∘":
        return "°"
    if all(character in small for character in tight):
        return "".join(small[character] for character in tight)
    is_name = kind == "_" and text.strip().isalnum()
    return _Open(kind + tight) if len(tight) == 1 or is_name else f"{kind}({text.strip()})"


def _grouped(text: str) -> str:
    text = text.strip()
    if not text or "\n" in text:
        raise _UncertainError
    return text if _ATOM.fullmatch(text) or re.fullmatch(r"\([^()]*\)", text) else f"({text})"


def _fraction(above: str, below: str) -> _Fraction:
    if _DIFFERENTIAL.fullmatch(above) and _DIFFERENTIAL.fullmatch(below):
        return _Fraction(f"{above}/{below}")
    return _Fraction(f"{_grouped(above)}/{below if re.fullmatch('√[0-9a-z]+', below) else _grouped(below)}")


def _bold(text: str) -> str:
    """The text in bold letters, since a vector or a matrix must stay unlike the plain one."""

    def letter(found: re.Match[str]) -> str:
        name = re.sub("^(LATIN|GREEK) | LETTER", "", unicodedata.name(found[0], ""))
        return unicodedata.lookup(f"MATHEMATICAL BOLD {name}")

    return re.sub("[A-Za-zΑ-ϵ]", letter, text)


def _item(item: LatexNode) -> str:
    if isinstance(item, str):
        return " " if item == "~" else item
    return _sequence(item.nodes) if isinstance(item, Group) else _command(item)


def _command(node: LatexCommand) -> str:
    name, given = node.name, [_item(each) for each in node.arguments]
    following = node.following.lstrip().removeprefix("\\left")[:1]
    if symbol := _SYMBOLS.get(name):
        tight = following in "^_" or (following.isalpha() and (symbol.isalpha() or symbol in "∂∇"))
        return symbol + (" " if _is_spaced(node) and not tight else "")
    if name in _OPERATORS:
        return f" {_OPERATORS[name]} "
    if name in _FUNCTIONS or name == "operatorname":
        return f" {given[0] if given else name}" + ("" if following in ("(", "^", "_") else " ")
    if name in _SPACES or name in _SILENT:
        return _SPACES.get(name, "")
    if not given:
        raise _UncertainError
    if name in latex.FRACTIONS:
        return _fraction(given[0].strip(), given[1].strip())
    if name == "sqrt":
        root, inside = {"2": "√", "3": "∛", "4": "∜"}[_item(node.degree or "2")], given[0].strip()
        return _Open(root + inside) if re.fullmatch(r"[\d.]+|\w", inside) else f"{root}({inside})"
    if name in latex.WORDS:
        return given[0]
    if name in latex.BOLD and type(given[0]) is str:
        return _bold(given[0])
    if name in latex.ACCENTS and len(given[0].strip()) == 1:
        return unicodedata.normalize("NFC", given[0].strip() + latex.ACCENTS[name])
    if name == "mathbb":
        return _SETS[given[0]]
    if name == "binom":
        return f"C({given[0]}, {given[1]})"
    if name == "boxed":
        return f"⟦{given[0].strip()}⟧"
    if name == "pmod":
        return f" (mod {given[0]})"
    raise _UncertainError
