"""Units as people write them. pint is given only names that it knows, with small powers."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import pint

from reviewtui.checks.builtin.model import quoted

CURRENCIES = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "yen_or_yuan", "₹": "INR"}
_REGISTRY: Any = pint.UnitRegistry()
for _currency in CURRENCIES.values():
    _REGISTRY.define(f"{_currency} = [{_currency}]")
_REGISTRY.define("US_cent = USD / 100")
_REGISTRY.define("diopter = 1 / meter = _ = dioptre")
_REGISTRY.define("counted = 1")

_CJK_PREFIXES = {"": "", "兆": "M", "千": "k", "厘": "c", "毫": "m", "微": "u", "纳": "n"}
_CJK_METRIC = {
    **{"米": "m", "秒": "s", "克": "g", "升": "L", "牛": "N", "牛顿": "N", "焦": "J", "焦耳": "J"},
    **{"瓦": "W", "瓦特": "W", "瓦时": "Wh", "伏": "V", "伏特": "V", "安": "A", "安培": "A", "电子伏": "eV"},
    **{"欧": "ohm", "欧姆": "ohm", "帕": "Pa", "帕斯卡": "Pa", "摩尔": "mol", "赫兹": "Hz", "库仑": "C"},
}
_CJK = {
    **{
        big + name: short + unit for big, short in _CJK_PREFIXES.items() for name, unit in _CJK_METRIC.items()
    },
    **{"公里": "km", "分钟": "minute", "小时": "hour", "公斤": "kg", "摄氏度": "degC", "度": "degree"},
    **{"メートル": "m", "元": "yen_or_yuan", "円": "yen_or_yuan", "美元": "USD", "欧元": "EUR"},
}
_PHRASES = (
    r"(?i:[a-z]{0,4}electron[- ]volt|light[- ]year|astronomical unit|atomic mass unit|nautical mile|"
    r"metric ton|fluid ounce|foot[- ]pound)s?|(?:mm|cm|in) Hg|ft[- ]lbf?s?\b|cycles(?= ?/| per )"
)
_COUNTED = (
    "photon electron proton neutron atom molecule ion particle nuclei nucleon decay disintegration "
    "collision fringe line beat vibration oscillation"
)
AMBIGUOUS = {"gr": "g for grams or grain for grains"}
_ALIASES = {
    **CURRENCIES,
    **_CJK,
    **{"%": "percent", "‰": "permille", "°": "degree"},
    **{"dollar": "USD", "euro": "EUR", "cent": "US_cent", "Å": "angstrom"},
    **{"yen": "yen_or_yuan", "yuan": "yen_or_yuan", "JPY": "yen_or_yuan", "CNY": "yen_or_yuan"},
    **{"kmph": "kph", "hrs": "hour", "Nm": "N*m", "Ns": "N*s", "Kg": "kg", "Km": "km", "AU": "au"},
    **{"mAh": "mA*hour", "kilohm": "kiloohm", "megohm": "megaohm", "sec": "second"},
    **{"amp": "ampere", "atomic_mass_unit": "amu", "rev": "revolution", "cps": "Hz", "coul": "C"},
    **{"gm": "g", "kgm": "kg", "mgm": "mg", "nt": "N", "lit": "L", "ltr": "L", "psia": "psi", "kPA": "kPa"},
    **{"ft_lb": "foot_pound", "ft_lbf": "foot_pound", "mm_Hg": "mmHg", "fps": "ft/s", "ppb": "ppm*permille"},
    **{"JK": "J*K", "Js": "J*s", "kNm": "kN*m", "Vs": "V*s", "gms": "g", "kwh": "kWh", "cycles": "counted"},
    **{f"K{name}": f"k{name}" for name in ("J", "W", "Wh", "V", "N", "Pa", "Hz", "cal", "eV", "mol")},
    **dict.fromkeys(_COUNTED.split(), "counted"),
}
# pint has a unit for each of these: "as" is an attosecond.
_PROSE = re.compile(
    r"a|an|am|are|as|at|has|had|pa|do|me|my|on|or|so|to|up|e|i|dam|des|units?|counts?|points?|cases?|"
    r"pi|π|turns?|cycle|drops?|circles?|pins?|bags?|rods?|links?|hands?|chains?|pots?|mins?us|pas|mas"
)
_SCALES = {"c": "degC", "f": "degF", "k": "kelvin"}
_TOKEN = re.compile(
    r" ?(?:(?P<scale>(?:°|(?i:deg(?:rees?)?) ?) ?(?:(?i:celsius|centigrade|fahrenheit|kelvin)|[CFK])"
    r"(?![A-Za-z]))|(?P<percent>per ?cent\b)|(?P<over>/|per\b|每)"
    r"|(?P<times>[*·×](?!\*)|(?<! )[-.](?=[A-Za-z]))"
    r"|(?P<raise>(?:square|sq\.?|cubic) |平方|立方)|(?P<open>\()|(?P<close>\))"
    rf"|(?P<name>{_PHRASES}|[A-Za-zμΩÅ]+(?:_[A-Za-z]+)*"
    rf"|[%‰°$€£¥₹]|(?:{'|'.join(sorted(_CJK, key=len, reverse=True))})(?!元)))"
)
_POWER = re.compile(
    r" ?(?:\^|\*\*) ?(?:\((-?\d(?:\.\d)?)\)|(-?\d(?:\.\d)?)(?!\d))|(-[1-4]|[23])(?!\w|\.\d)"
    r"| (squared|cubed)\b"
)
_AMBIGUOUS = re.compile(rf" ?(?:[/·*] ?|per )?({'|'.join(AMBIGUOUS)})\b")


class Unit(NamedTuple):
    written: str
    parsed: Any  # None if it starts as a unit and ends as something else.

    @property
    def dimension(self) -> Any:
        # Root units keep an angle apart from a percentage, and hertz from radians per second.
        return _REGISTRY.get_root_units(self.parsed)[1]

    @property
    def size(self) -> float:
        return float(_REGISTRY.get_root_units(self.parsed)[0])

    @property
    def is_ratio(self) -> bool:
        """Whether it is percent or the like, which is only a way to write a plain number."""
        return str(self.parsed) in ("percent", "permille", "ppm")

    @property
    def is_count(self) -> bool:
        """Whether it only names what is counted, such as photons."""
        return str(self.parsed) == "counted"

    @property
    def is_money(self) -> bool:
        return str(self.dimension) in CURRENCIES.values()

    @property
    def has_offset(self) -> bool:
        return str(self.parsed) in ("degree_Celsius", "degree_Fahrenheit")


def convert(number: float, source: Unit, target: Unit) -> float:
    is_difference = "delta_" in f"{source.parsed}{target.parsed}"
    if (source.has_offset or target.has_offset) and not is_difference:
        return float(_REGISTRY.Quantity(number, source.parsed).to(target.parsed).magnitude)
    return number * (source.size / target.size)


@lru_cache(maxsize=4096)
def _known(word: str) -> str | None:
    if _PROSE.fullmatch(word) or word in AMBIGUOUS or len(word) > 40:
        return None
    # Case matters in a symbol (mW, MW), but not in a name.
    for spelling in (word, word.lower()) if len(word) > 3 else (word,):
        if alias := _ALIASES.get(spelling) or (len(word) > 3 and _ALIASES.get(spelling.removesuffix("s"))):
            return alias
        if found := _REGISTRY.parse_unit_name(spelling):
            return str(_REGISTRY.get_name(spelling)) if found[0][1] != "dimensionless" else None
    return None


def _name_of(token: re.Match[str]) -> str | None:
    if token["scale"]:
        return _SCALES[re.sub(r"^(°|deg(rees?)?) *", "", token["scale"].lower())[0]]
    if token["percent"]:
        return "percent"
    rest = token.string[token.end() :]
    is_preposition = token["name"] == "in" and re.match(r" [\w$]", rest)
    name = re.sub("[- ]", "_", token["name"] or "")
    if name in CURRENCIES and rest[:1].isdecimal():  # It belongs to the next number: 200 × $5.
        return None
    if name == "cycles" and not re.match(" ?/| per ", rest):
        return None
    return None if is_preposition or re.match(r"'[a-z]| ?=(?! ?[-\d])", rest) else _known(name)


def _parsed(factors: list[tuple[str, float]]) -> Any:
    try:
        unit = _REGISTRY.parse_units("*".join(f"({name})**({power:g})" for name, power in factors))
        _REGISTRY.get_root_units(unit)
    except (pint.PintError, ArithmeticError):
        return None
    return unit


def _power_at(text: str, position: int) -> tuple[float, int]:
    if not (power := _POWER.match(text, position)):
        return 1, position
    return float(power[1] or power[2] or power[3] or (2 if power[4] == "squared" else 3)), power.end()


def _product(text: str, start: int, depth: int = 0) -> tuple[list[tuple[str, float]], int]:
    """The names and powers of the longest unit at `start`, and where it ends."""
    factors: list[tuple[str, float]] = []
    position = end = start
    sign, raised, joined = 1, 1, True
    while len(factors) < 12 and (token := _TOKEN.match(text, position)) and not token["close"]:
        position = token.end()
        if token["over"] or token["times"]:
            # All that follows a slash is below it, as in J/mol K.
            sign, joined = -1 if token["over"] else sign, True
            continue
        if token["raise"]:
            raised = 3 if token["raise"] in ("cubic ", "立方") else 2
            continue
        if token["open"]:
            inner, position = _product(text, position, depth + 1) if depth < 4 else ([], position)
            if not inner or not (closing := re.compile(r" ?\)").match(text, position)):
                break
            if factors and not joined and _parsed(inner) == _parsed(factors):
                break
            position = closing.end()
        elif name := _name_of(token):
            if not joined and (name, 1) in factors:
                break
            if name == "counted" and factors and not joined:  # "5 eV photons" is an energy.
                break
            inner = [(name, 1)]
            if name == "J*K":  # In JK⁻¹ the power is the kelvin's alone.
                factors, inner = [*factors, ("J", sign)], [("K", 1)]
        else:
            break
        power, position = _power_at(text, position)
        factors += [(name, each * power * sign * raised) for name, each in inner]
        end, raised, joined = position, 1, False
    return factors, end


def unit_at(text: str, start: int) -> tuple[Unit | None, int]:
    """The unit that starts here, if one does, and where it ends."""
    factors, end = _product(text, start)
    if doubtful := _AMBIGUOUS.match(text, end):
        return Unit(text[start : doubtful.end()].strip(), None), doubtful.end()
    if not factors:
        return None, start
    if leftover := re.compile(r" ?(?:/ ?[^\W\d]+|\^\S+)|·[^\W\d]+").match(text, end):
        return Unit(text[start : leftover.end()].strip(), None), leftover.end()
    return Unit(text[start:end].strip(" -"), _parsed(factors)), end


def why_unknown(written: str) -> str:
    """What is wrong with a unit that could not be read."""
    for name, remedy in AMBIGUOUS.items():
        if re.search(rf"\b{name}\b", written):
            return f"'{name}' is ambiguous. Write {remedy}."
    return f"{quoted(written)} is not a known unit."


def whole_unit(text: str) -> Unit:
    source = re.sub(r"^1 ?(?=/)", "", text.strip())
    unit, end = unit_at(source, 0)
    return Unit(text.strip(), unit.parsed if unit and end == len(source) else None)
