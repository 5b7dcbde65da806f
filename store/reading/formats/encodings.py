"""A text file's bytes as UTF-8."""

import re

from compsieve.store.errors import AmbiguityError
from compsieve.store.wording import option, shorten

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_OTHER_ENCODINGS = ("cp1251", "gbk", "shift_jis", "cp949", "big5", "cp1250", "cp1253", "utf-16-le", "cp1252")

# Any bytes at all can be read as Windows-1252, but other scripts then come out as no Western text does.
_GARBLED = re.compile(
    r"""
    [À-ÖØ-öø-ÿ]{3}                                                      # three accented letters in a row
    | (?<![\w]) (?![ÅØàÀéÉèÈåøö](?![À-ÿ])) [À-ÖØ-öø-ÿ]{1,2} (?![\w])     # a word of one or two, except Western ones
    | [^\x00-\x7f]{3} (?<![°±²³µ·Å×–\xa0]{2})                           # a run of signs, except those of units
    | [ƒ‚ˆ¤¦¨¬¯¸] \S{0,20} [^\x00-\x7f] | [^\x00-\x7f] \S{0,20} [ƒ‚ˆ¤¦¨¬¯¸]  # a sign that hardly anyone types
    """,
    re.VERBOSE,
)


def to_utf8(label: str, data: bytes, encoding: str | None) -> bytes:
    """The text in UTF-8 without a byte-order mark. Refused if its encoding is neither given nor plain to see."""
    if encoding or not data.isascii():
        text = _decode(label, data, encoding) if encoding else _detect(label, data)
        data = text.removeprefix("\ufeff").encode(errors="replace")
    if b"\0" in data:
        raise _not_text(label)
    return data


def _decode(label: str, data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except (LookupError, ValueError) as error:
        message = f"{label} cannot be read with {option('encoding', encoding)}: {error}"
        raise AmbiguityError(message, "encoding", _OTHER_ENCODINGS) from error


def _detect(label: str, data: bytes) -> str:
    from charset_normalizer import from_bytes

    # A table is not prose, so no sample of it is judged for making sense: the first encoding that fits is taken.
    match = from_bytes(data, steps=1, chunk_size=1, threshold=9, cp_isolation=_ENCODINGS).best()
    if match is None or "\0" in (text := str(match)):
        raise _not_text(label)
    garbled = _GARBLED.search(text[:100_000]) if match.encoding == "cp1252" else None
    if garbled:
        raise AmbiguityError(
            f'{label} is not in UTF-8, and as Western text it reads "{shorten(garbled[0])}". Save it as UTF-8, or name '
            f"its encoding: {option('encoding', 'cp1251')} for Cyrillic, gbk for Chinese, shift_jis for Japanese, "
            "or cp1252 if that is right",
            "encoding",
            _OTHER_ENCODINGS,
        )
    return text


def _not_text(label: str) -> AmbiguityError:
    return AmbiguityError(
        f"{label} holds bytes that are not text, and is neither a workbook nor Parquet. Unpack it if it is compressed. "
        f"If it is text, name its encoding, as in {option('encoding', 'gbk')} or {option('encoding', 'utf-16-le')}",
        "encoding",
        _OTHER_ENCODINGS,
    )
