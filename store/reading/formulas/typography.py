"""A formula as typeset or pasted, in the plain characters that the grammar reads."""

import re

_CHARACTERS = str.maketrans(
    {
        **dict(zip("₀₁₂₃₄₅₆₇₈₉₊₋ₓ", "0123456789+-x", strict=True)),
        **dict(zip("０１２３４５６７８９．：％＋", "0123456789.:%+", strict=True)),
        **dict(zip("АВСЕНКМОРТасеор", "ABCEHKMOPTaceop", strict=True)),  # Cyrillic letters that look Latin
        **dict(zip("½⅓⅔¼¾⅕⅙⅚⅛", ["1/2", "1/3", "2/3", "1/4", "3/4", "1/5", "1/6", "5/6", "1/8"], strict=True)),
        **dict(zip("ⅠⅡⅢⅣⅤⅥⅦⅧ", ["(I)", "(II)", "(III)", "(IV)", "(V)", "(VI)", "(VII)", "(VIII)"], strict=True)),
        **dict.fromkeys("[{（［", "("),
        **dict.fromkeys("]}）］", ")"),
        **dict.fromkeys("•∙⋅・‧･˙\u0387", "·"),
        **dict.fromkeys("–—−‐‑‒－", "-"),
        **dict.fromkeys("′’`", "'"),
        "″": "''",
        "ß": "β",
        **dict.fromkeys("𝛿ẟ∂Δ", "δ"),
        **dict.fromkeys("⁄∕", "/"),
        **dict.fromkeys("$\u200b\u200c\u200d\u2060\ufeff\u00ad", ""),
    }
)
_QUOTES = "\"'“”‘’«»„ "
_LATEX_WRAPPER = re.compile(r"\\(?:ce|chem|mathrm|textrm|text|rm|textsubscript) ?\{((?:[^{}]|\{[^{}]*\})*)\}")
_LATEX_LETTERS = {r"\delta": "δ", r"\alpha": "α", r"\beta": "β", r"\gamma": "γ", r"\cdot": "·", r"\pm": "±"}
_SUBSCRIPT = re.compile(r" ?_\{([^{}]*)\}|</?(?:sub|inf|i)>")
_DICT_ENTRY = re.compile(r"""["']([A-Z][a-z]?)["']\s*:""")


def plain_characters(text: str) -> str:
    """The text without quotes round it, markup, subscripts and look-alike characters, and with single spaces."""
    text = " ".join(text.split()).strip(_QUOTES)
    is_latex = "\\" in text or "$" in text
    if is_latex:
        text = _LATEX_WRAPPER.sub(r"\1", text)
        for command, letter in _LATEX_LETTERS.items():
            text = text.replace(command, letter)
    if text.startswith("{") and text.endswith("}") and ":" in text:  # a dict that was saved as text
        text = _DICT_ENTRY.sub(r"\1:", text[1:-1])
    text = _SUBSCRIPT.sub(r"\1", text)
    if is_latex:  # its braces are not printed
        text = re.sub(r"\^\{([^{}]*)\}", r"^(\1)", text)
        text = re.sub(r"\\([{}])|[{}]|\\rm ", r"\1", text)
    text = text.translate(_CHARACTERS)
    text = re.sub(r"\(\(([IVX]+)\)\)", r"(\1)", text)
    return text.rstrip(" ,;*†‡").strip()
