"""From an abstract as published to plain sentences: no markup, LaTeX or publisher's notices.

Every pattern is bounded, so the time is proportional to the text, however unbalanced its braces and dollars.
"""

import html
import re
import unicodedata

from .chemistry import AMOUNT, SYMBOL, elements_in

# A sentence with one of these in it is the publisher's, not the authors'.
_BOILERPLATE = (
    "rights reserved", "copyright", "creative commons", "licensed under", "licensee", "licence to", "license to",
    "open access article", "published by", "published under", "published online", "terms of use", "cc-by",
    "graphical abstract", "no abstract available", "this article is", "cite this", "article views", "altmetric",
    "crossref", "google scholar", "supporting information", "request reuse",
    " cc by", "(cc by",  # but not `bcc by`
)  # fmt: skip
# A notice is a run of names and years. Scopus may put it first with no full stop, so it ends where prose begins.
_JOINER = r"(?:and|of|the|for|by|de|et al|part of)\b"
_NOTICE = re.compile(
    rf"(?:©|\([cC]\)(?= ?(?:19|20)\d\d\b))(?: ?(?:[\d&,.]\S*|{_JOINER}"
    rf"|[A-Z]\S*+(?:(?<=[.,])|(?! (?!{_JOINER})[a-z])))){{0,30}}"
)
_LINK = re.compile(r"https?://\S+|www\.\S+")
_TAG = re.compile(r"</?(?:[a-z]+:)?([a-zA-Z]{1,20})(?: [\w:-]{1,30}=[^<>]{0,200})?/?>")
_TAG_AS_LATEX = {"<sub>": "_{", "<inf>": "_{", "<sup>": "^{", "</sub>": "}", "</inf>": "}", "</sup>": "}"}
_INLINE_TAGS = frozenset(
    {"i", "b", "em", "strong", "italic", "bold", "span", "mi", "mn", "mo", "mrow", "msub", "mtext"}
)
_DASH = re.compile("[‐-―−─═]")
_UNSEEN = re.compile("[\u00ad\u0300-\u036f\u200b-\u200d]")  # soft hyphens, accents, zero-width spaces

_REFERENCE = re.compile(r"\\(?:cite[a-z]*|ref|eqref|label|url|href|unicode)\{[^{}]{0,200}\}")
_ACCENT = re.compile(r"""\\(?:['"`^~=.]|[uvHckr](?=\{))""")
_FONT = re.compile(r"\\(?:(?:math|text)[a-z]*|rm|it|bf|em|emph|mbox|ce|ch|ensuremath|boldsymbol)\b ?|\\[,;!]")
_MATHS = re.compile(r"\$([^$]{0,300})\$|\\\((.{0,300}?)\\\)")
_SUBSCRIPT = re.compile(rf"_(?:\{{+ ?({AMOUNT}) ?\}}+|(\d+(?:\.\d+)?|[xyzδ]))")
_SUPERSCRIPT = re.compile(r"\^(?:\{[^{}]{0,40}\}|\\[a-z]+|[^\s$]?)")
_COMMAND = re.compile(r"\\[a-zA-Z]+|[\\~]")
# Some publishers' subscripts arrive as separate words: `Co 3 O 4`. `At 4 K` and `In 2 steps` are prose.
_SPACED_FORMULA = re.compile(
    rf"(?=[A-Z][A-Za-z]{{0,11}} [\dx])(?<!\w)(?!(?:At|As|I) |In \S+ [^OST])"
    rf"(?:{SYMBOL}){{1,6}} (?:\d\d?|0\.\d+|x)\b(?![.,]\d)"
    rf"(?: (?:{SYMBOL}){{1,6}}(?: (?:\d\d?|0\.\d+|x))?\b){{0,8}}"
)
_SENTENCE_END = re.compile(
    r"[.!?:](?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\bal\.)(?<!\bcf\.)(?<!\bca\.)(?<!\bFig\.)(?<!\bRef\.)(?<!\bwt\.)"
    r"""(?<!\bat\.)(?:["')\]]{0,3} (?=["'(\[]?[A-Z\d])|(?<=[a-z]{3}\.)(?=[A-Z][a-z]))"""
)


def sentences(document: str) -> list[str]:
    """The authors' sentences, with each formula written as one word: `La$_{1-x}$Sr$_x$MnO$_3$` is `La1-xSrxMnO3`."""
    found = []
    for paragraph in re.split(r"\n\s*\n", document):
        text = _plain(paragraph)
        lowered = f" {text.lower()}"
        marks = [mark for mark in _BOILERPLATE if mark in lowered]
        found += [part for part in _SENTENCE_END.split(text) if not any(mark in f" {part.lower()}" for mark in marks)]
    return [sentence.strip() for sentence in found if sentence.strip()]


def folded(text: str) -> str:
    """Without accents and typography: `Néel` is `Neel`, and `CO₂` is `CO2`."""
    if text.isascii():
        return text
    return _DASH.sub("-", _UNSEEN.sub("", unicodedata.normalize("NFKD", text.replace("º", "°"))))


def _plain(text: str) -> str:
    """A paragraph without markup, links, LaTeX and notices of copyright."""
    text = " ".join(folded(_TAG.sub(_without_tag, html.unescape(text))).split())
    if "http" in text or "www." in text:
        text = _LINK.sub(" ", text)
    if any(mark in text for mark in "\\$_^"):
        text = _without_latex(text)
    if any(mark in text for mark in ("©", "(c)", "(C)")):
        text = " ".join(_NOTICE.sub(". ", text).split())
    return _SPACED_FORMULA.sub(lambda found: found[0].replace(" ", ""), text)


def _without_tag(found: re.Match[str]) -> str:
    return _TAG_AS_LATEX.get(found[0].lower(), "" if found[1].lower() in _INLINE_TAGS else " ")


def _without_latex(text: str) -> str:
    text = text.replace("\\textsubscript", "_").replace("\\textsuperscript", "^").replace("\\delta", "δ")
    text = text.replace("\\$", " ").replace("\\circ", "°").replace("\\deg", "°")
    text = _MATHS.sub(_chemistry_of, _ACCENT.sub("", _REFERENCE.sub(" ", text)))
    return " ".join(_flat(text).split())


def _flat(latex: str) -> str:
    """LaTeX as text. Amounts join their symbol, and any other subscript keeps its underscore, as in `T_c`."""
    text = _SUBSCRIPT.sub(lambda found: found[1] or found[2], _FONT.sub("", latex))
    text = _SUPERSCRIPT.sub(lambda found: "°" if "°" in found[0] else "+ " if "+" in found[0] else " ", text)
    return _COMMAND.sub(" ", text).replace("{", "").replace("}", "").replace("$", "")


def _chemistry_of(found: re.Match[str]) -> str:
    """Keep what belongs to a formula. In other maths `$U$`, `$Re$` and `$B$` are variables, not elements."""
    maths = found[1] or found[2] or ""
    flat = _flat(maths)
    if _FONT.sub("", maths).lstrip("{} ").startswith(("_", "^")) or "°" in flat:
        return flat
    compact = flat.replace(" ", "")
    upright = any(font in maths for font in ("rm", "\\text", "\\ce"))
    if len(compact) > 1 and len(elements_in(compact)) >= (1 if upright else 2):
        return compact
    return " 1.0 " if re.search(r"\d\W*$", flat) else " "  # a number still marks the unit that follows it
