import random

import pytest

from reviewtui.reports.render.maths import to_unicode
from tests.reports.render.drawing import drawn, said

CERTAIN = r"""
x^2 + y^2 = z^2 ⟹ x² + y² = z²
2^{10} ⟹ 2¹⁰
6.02 \times 10^{-23} ⟹ 6.02 × 10⁻²³
a_{n+1} = a_n ⟹ aₙ₊₁ = aₙ
a_nx^n ⟹ aₙxⁿ
x_i^2 ⟹ xᵢ²
e^{x^2} ⟹ e^(x²)
e^{i\pi} ⟹ e^(iπ)
x^{1/2} ⟹ x^(1/2)
x^\frac{1}{2} ⟹ x^(1/2)
x^{a}b ⟹ x^(a)b
x^a_1 ⟹ x^(a)₁
k_B T ⟹ k_B T
k_BT ⟹ k_(B)T
E_{\text{total}} = 0 ⟹ E_total = 0
v_{max}t ⟹ v_(max)t
{}^{14}C ⟹ ¹⁴C
\mathrm{H_2O} ⟹ H₂O
\text{Na}^+ + \text{Cl}^- ⟹ Na⁺ + Cl⁻
\frac{1}{2} ⟹ 1/2
\frac12 ⟹ 1/2
\frac{a+b}{c} ⟹ (a+b)/c
\frac{a}{bc} ⟹ a/(bc)
\frac{1}{2}x ⟹ (1/2)x
{ \frac{1}{2} }x ⟹ (1/2)x
\mathrm{\frac{a}{b}}c ⟹ (a/b)c
1/\frac{a}{b} ⟹ 1/(a/b)
6 \div \frac{2}{3} ⟹ 6 ÷ (2/3)
\frac{a}{b}^2 ⟹ (a/b)²
\frac{a}{b}! ⟹ (a/b)!
\left(\frac{a}{b}\right)^2 ⟹ (a/b)²
\frac{\frac{a}{b}}{c} ⟹ (a/b)/c
\frac{(a+b)}{(c)(d)} ⟹ (a+b)/((c)(d))
\frac{-b \pm \sqrt{b^2-4ac}}{2a} ⟹ (-b ± √(b²-4ac))/(2a)
\frac{dy}{dx} ⟹ dy/dx
\frac{\partial f}{\partial x} ⟹ ∂f/∂x
\frac{1}{\sqrt{2}} ⟹ 1/√2
\frac{\sqrt{3}}{2} ⟹ (√3)/2
\sqrt{2} \approx 1.41 ⟹ √2 ≈ 1.41
\sqrt{2}x ⟹ √(2)x
{\sqrt{2}}x ⟹ √(2)x
\sqrt{2}/2 ⟹ √(2)/2
\sqrt{x^2} ⟹ √(x²)
\sqrt[3]{27} ⟹ ∛27
\sin\theta ⟹ sin θ
\sin^2 x + \cos^2 x ⟹ sin² x + cos² x
\sin\frac{x}{2} ⟹ sin (x/2)
\ln\left(x\right) ⟹ ln(x)
\log_2 8 ⟹ log₂ 8
\operatorname{tr}A ⟹ tr A
\lim_{x \to 0} f(x) ⟹ lim_(x → 0) f(x)
\sum_{i=1}^{n} i ⟹ ∑ᵢ₌₁ⁿ i
\int_0^\infty f(x)\,dx ⟹ ∫₀^∞ f(x) dx
9.8\,\text{m/s}^2 ⟹ 9.8 m/s²
5\ \mathrm{kg\,m^{-3}} ⟹ 5 kg m⁻³
3~{\rm cm}^2 ⟹ 3 cm²
x \text{ if } y ⟹ x if y
\frac{\text{miles run}}{2} ⟹ (miles run)/2
25^\circ C ⟹ 25°C
2\pi r ⟹ 2πr
\Delta x \ge 0 ⟹ Δx ≥ 0
\$1{,}000 \cdot 5\% ⟹ $1,000 · 5%
\{1, 2\} \subset \mathbb{N} ⟹ {1, 2} ⊂ ℕ
\mathbf{F} = m\mathbf{a} ⟹ 𝐅 = m𝐚
\hat{y} ⟹ ŷ
\|x\| ⟹ ‖x‖
\binom{5}{2} ⟹ C(5, 2)
a \equiv 1 \pmod{7} ⟹ a ≡ 1 (mod 7)
\boxed{\frac{3}{4}} ⟹ ⟦3/4⟧
"""
DOUBTFUL = r"""
2^10
10^-3
2^(n+1)
x_max
x^2^3
x^
2\frac{1}{2}
\frac{1}
\frac{}{2}
\sqrt
\sqrt[n]{x}
{a+b}^2
S = {1, 2}
{a \over b}
a \not= b
\overline{AB}
\mathcal{L}
\unknown{x}
\\frac{1}{2}
x^{2
x}
50% + x^2
\begin{pmatrix} 1 & 2 \end{pmatrix}
"""
NOT_FORMULAS = r"""
costs $5 to $9, or $5-$9, or $5/$9
from $5 and 6$ more
in dollars ($) or pesos ($)
価格は$5、送料は3$です
quote "$f" and $HOME, ${a}_${b}, $a$b, $1$2
PATH=$PATH:$HOME/bin
echo $$ and $$ again
rated $$ to $$$
awk '{print $1, $NF}' and $(date)$
sed 's/\(a\)\(b\)/\2\1/'
grep \(foo\|bar\) file
find . \( -name a -o -name b \) -print
match \([0-9]\{3\}\) or \(.*\) here
^(a|b)$|^(c)$
see \[1\] and \[note\]
\[optional\]
"""


@pytest.mark.parametrize("pair", CERTAIN.strip().split("\n"))
def test_a_certain_formula_is_converted(pair):
    formula, shown = pair.split(" ⟹ ")
    assert to_unicode(formula) == shown
    assert said(rf"so \({formula}\).") == f"so {shown}."


@pytest.mark.parametrize("formula", DOUBTFUL.strip().split("\n"))
def test_a_doubtful_formula_stays_as_source(formula):
    for text in (f"so ${formula}$.", f"$$\n{formula}\n$$"):
        assert said(text) == text


@pytest.mark.parametrize("text", NOT_FORMULAS.strip().split("\n"))
def test_prices_variables_and_patterns_stay_as_typed(text):
    assert said(text) == text


@pytest.mark.parametrize("form", ["$x^2$", "$ x^2 $", "$$x^2$$", r"\(x^2\)", r"\[ x^2 \]", "**$x^2$**"])
def test_every_delimiter(form):
    assert said(f"so {form}.") == "so x²."
    assert said(f"値は{form}です") == "値はx²です"


def test_aligned_equations_keep_their_lines():
    text = "\\[\r\n\\begin{aligned}\r\na &= 2^3 \\\\\r\n&= 8\r\n\\end{aligned}\r\n\\]\r\nDone"
    assert drawn(text) == ["  a = 2³", "  = 8", "Done"]


def test_prose_between_two_formulas_is_not_taken_for_one():
    for gap in ("\n\nThen\n\n", "\nand then\n"):
        text = f"So $$\na\n$${gap}$$\nb"
        assert said(text) == text


def test_broken_latex_never_raises():
    chance = random.Random(2)
    parts = [
        *"{}{}[]^_ 1x.$\\",
        *[
            r"\frac",
            r"\sqrt",
            r"\text",
            r"\left",
            r"\mathbf",
            r"\hat",
            r"\binom",
            r"\operatorname",
            r"\end",
            r"\(",
            r"\pi",
        ],
    ]
    for _ in range(4000):
        to_unicode("".join(chance.choices(parts, k=chance.randint(1, 9))))


def arithmetic(chance, depth):
    """Some LaTeX and its value."""
    if not depth:
        return str(number := chance.randint(1, 12)), number
    (a, x), (b, y) = (arithmetic(chance, chance.randrange(depth)) for _ in "ab")
    left, right = (rf"\left({each}\right)" if " " in each else each for each in (a, b))
    return chance.choice(
        [
            (rf"\frac{{{a}}}{{{b}}}", x / y),
            (rf"\sqrt{{{a}}}", x**0.5),
            (f"{a} + {b}", x + y),
            (rf"{left} \times {right}", x * y),
            (rf"{left} \div {right}", x / y),
            (rf"\left({a}\right)^2", x**2),
        ]
    )


def test_converted_arithmetic_has_the_same_value():
    class Root:
        def __pow__(self, value):
            return value**0.5

    chance, spelling = random.Random(3), str.maketrans({"×": "*", "÷": "/", "²": "**2", "√": "root**"})
    for _ in range(500):
        formula, value = arithmetic(chance, 4)
        assert eval(to_unicode(formula).translate(spelling), {"root": Root()}) == pytest.approx(value), (
            formula
        )


@pytest.mark.parametrize("form", ["${}$", "so $${}$$", "$$\n{}\n$$"])
def test_an_escaped_dollar_does_not_end_a_formula(form):
    assert said(form.format(r"\$2 \times 3")).endswith("$2 × 3")
