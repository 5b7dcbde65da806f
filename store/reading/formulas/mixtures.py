"""A formula as its compounds and their shares: hydrates, solid solutions, and lists of elements."""

import re

from .labels import STRUCTURE
from .names import SOLVENT
from .tokens import AMOUNT, ANIONS, DECIMAL, NUMBER, UnreadableError, is_whole, to_amount

NO_SHARES = "it lists elements or compounds without their shares. Put an amount after every symbol"
_DOPANT = "it names a dopant or additive without saying what it replaces. Write it out, as in Zn0.97Ga0.03O"
_OPEN_SHARE = "one of its compounds has no share. Give each its own, as in 0.9BaTiO3-0.1BiFeO3"
_ALLOY_NAME = "such names are usually by weight and leave the balance out. Put an amount after every symbol"

_ONE = "[A-Z][a-z]?"
_PERCENT = r"(?: ?(?:at|mol)?\.? ?%)"
_ENTRY = re.compile(
    rf"(?P<symbol>{_ONE})(?P<mark> ?[-_:=]? ?)"
    rf"(?:(?P<amount>{NUMBER})|\((?P<bracketed>{NUMBER}){_PERCENT}?\)){_PERCENT}?"
    r"(?P<gap> ?[-_,;/|+] ?| |)"
)
_SHARE = re.compile(rf"(?:({AMOUNT}){_PERCENT}? ?)?(.*)")
_RAISED_DOT = re.compile(r"(?<![0-9.])([0-9]+)·(?=([0-9]+)(?![0-9./]))")
_LARGEST_COEFFICIENT = 30


def split_mixture(text: str) -> list[tuple[float, str]]:
    """The compounds in a text, each with its share, as symbols, amounts and brackets alone."""
    if listed := _listed_elements(text):
        return [(1.0, listed)]
    if re.search("[:@]|[A-Za-z)][^%]*%", text) and not re.match(DECIMAL, text):
        raise UnreadableError(_DOPANT)
    text = _with_decimal_points(text)
    text = re.sub(rf"\.(?={SOLVENT}$)", "·", text)  # with no digit after it, the dot is no decimal point
    # In (Li2S)0.6-(GeS2)0.4, each bracket has its share already.
    text = re.sub(rf"(\){NUMBER}) ?[-+·] ?(?=\([^()]*\){NUMBER})", r"\1", text)

    parts = []
    for part in _split_outside_brackets(text, "·*+-"):
        found = _SHARE.fullmatch(part.strip())
        assert found is not None  # both halves of the pattern may be empty
        parts.append((found[1], found[2]))
    _check_shares(text, parts)
    return [(to_amount(share), _without_spaces(compound)) for share, compound in parts]


def _listed_elements(text: str) -> str | None:
    """`Ag-0.25-Pd-0.75`, `Ag: 25%, Pd: 75%` and their like as `Ag25Pd75`. None unless every symbol has an amount."""
    entries = []
    place = 0
    while entry := _ENTRY.match(text, place):
        entries.append(entry)
        place = entry.end()
    if place < len(text) or not entries or entries[-1]["gap"]:
        return None
    symbols = [entry["symbol"] for entry in entries]
    amounts = [entry["amount"] or entry["bracketed"] for entry in entries]
    total = sum(map(float, amounts))
    gaps = [entry["gap"].strip() for entry in entries[:-1]]
    inner_marks = [(entry["mark"] + ("(" if entry["bracketed"] else "")).strip(" _") for entry in entries]
    # Al2O3-Y2O3 has an amount after every symbol too, but its marks do not set every element apart alike.
    is_even = len(set(gaps)) <= 1 and len(set(inner_marks)) == 1
    is_even = is_even and not {"/", "+"} & set(gaps)  # H2/O2 is a pair of gases
    has_repeats = len(set(symbols)) < len(symbols)
    is_bare = not any(gaps) and not any(inner_marks) and "%" not in text
    if is_bare or has_repeats or not (is_even or is_whole(total)):
        return None
    if len(entries) == 1 and not is_whole(total):
        raise UnreadableError("it is the name of a family, grade or sample, not a formula")
    if "%" in text and abs(total - 100) > 5:
        raise UnreadableError("its percentages do not sum to 100")
    return "".join(symbol + amount for symbol, amount in zip(symbols, amounts, strict=True))


def _with_decimal_points(text: str) -> str:
    """The text with a point for each raised dot that is one. Those that join compounds stay."""
    dots = list(_RAISED_DOT.finditer(text))
    verdicts = [_is_decimal(text, dot) for dot in dots]
    if None in verdicts and True not in verdicts:
        raise UnreadableError("the raised dot may be a decimal point or join two compounds")
    for dot, verdict in zip(dots, verdicts, strict=True):
        if verdict is not False:
            text = text[: dot.end() - 1] + "." + text[dot.end() :]
    return text


def _is_decimal(text: str, dot: re.Match[str]) -> bool | None:
    """Whether a raised dot between digits is a decimal point. None if only the other dots can tell."""
    whole, fraction = dot[1], dot[2]
    before = re.split(r"[·*]", text[: dot.start()])[-1]
    after = re.split(r"[·*]", text[dot.end() + len(fraction) :])[0].strip()
    if whole == "0" or not before:
        return True
    if fraction == "0" and not after:  # the first dot of CaSO4·0·5H2O, or the last of O3·0
        return dot.end() + 1 == len(text)
    if re.fullmatch(rf"\(?{SOLVENT}\)?", after):
        return False
    has_shares = bool(re.match(DECIMAL, text))  # as in 75Li2S·25P2S5
    if whole == "1" or fraction.startswith("0") or (int(fraction) > _LARGEST_COEFFICIENT and not has_shares):
        return True
    left, right = re.findall(_ONE, before), re.findall(_ONE, after)
    # Compounds that are joined both end in an anion: Al2O3·2SiO2, but Mg3·2Sb2 and Bi2Te2·7Se.
    if len(left) < 2 or len(right) < 2 or left[-1] not in ANIONS or right[-1] not in ANIONS or right[0] in ANIONS:
        return None if has_shares and right else True
    return False if left[-1] == right[-1] or has_shares else None


def _split_outside_brackets(text: str, marks: str) -> list[str]:
    parts, depth = [""], 0
    for piece in re.findall(rf"{NUMBER}|.", text):
        depth += (piece == "(") - (piece == ")")
        if depth == 0 and piece in marks:
            parts.append("")
        else:
            parts[-1] += piece
    return parts


def _check_shares(text: str, parts: list[tuple[str, str]]) -> None:
    """Refuse a mixture unless its shares are known. After a raised dot or a star, a missing share is 1."""
    shares = [share for share, _ in parts]
    if len(parts) == 1:
        if shares[0]:
            raise UnreadableError("it starts with a number. Put each amount after its symbol")
        return
    if not all(compound for _, compound in parts):
        raise UnreadableError("it ends in a charge, a range or a number of its own")
    has_dashes = len(_split_outside_brackets(text, "+-")) > 1
    if has_dashes and not all(shares):
        if any(re.match("[a-zα-ω]", compound) for _, compound in parts):
            raise UnreadableError("it has a word or an open amount, such as x")
        if any(shares) and not any(re.fullmatch(_ONE, compound) for _, compound in parts):
            raise UnreadableError(_OPEN_SHARE)
        raise UnreadableError(_ALLOY_NAME if any(shares[1:]) and not shares[0] else NO_SHARES)
    lone_elements = [bool(re.fullmatch(_ONE, compound)) for _, compound in parts]
    if any(lone_elements) and not all(shares):
        raise UnreadableError(NO_SHARES)
    if (any(lone_elements) or "%" in text) and not is_whole(sum(map(to_amount, shares))):
        raise UnreadableError(_ALLOY_NAME)


def _without_spaces(compound: str) -> str:
    """One compound without the spaces and marks that only set its symbols and amounts apart."""
    compound = re.sub(r"(?<=[A-Za-z)])\(([0-9]*[./][0-9]+)\)(?![0-9.])", r"\1", compound)  # Ni(1/3)
    compound = re.sub(r"(?<=[A-Za-z)])[ _](?=[0-9.])", "", compound)
    compound = re.sub(r"(?<=[0-9])_(?=[A-Z])", " ", compound)
    if re.search(r"[0-9.] [0-9.]", compound):
        raise UnreadableError("it has two amounts in a row")
    words = _split_outside_brackets(compound, " ")
    if len(words) > 1:
        _refuse_separate_words(words)
    return compound.replace(" ", "")


def _refuse_separate_words(words: list[str]) -> None:
    """Refuse `Li2S SiS2` and `NiTi B2`, while `Ba Ti O3` and `LiTi2 (PO4)3` are one compound each."""
    symbols = [re.findall(_ONE, word) for word in words]
    if all(len(each) == 1 for each in symbols):
        return
    # O3 is a label before a formula, and oxygen after one.
    doubtful = [words[0], *(word for word in words[1:] if not re.fullmatch("O[H1-3]", word))]
    if any(re.fullmatch(f"{STRUCTURE}|[A-Z]{{2,}}s?", word) for word in doubtful):
        raise UnreadableError("one of its words may be a label")
    for word, own, following, next_symbols in zip(words, symbols, words[1:], symbols[1:], strict=False):
        is_compound = len(own) > 1 and own[-1] in ANIONS and not re.search(rf"\){NUMBER}$", word)
        goes_on = following.startswith("(") or set(next_symbols) <= ANIONS
        if is_compound and not goes_on:
            raise UnreadableError(NO_SHARES)
