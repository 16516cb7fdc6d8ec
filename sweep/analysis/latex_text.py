"""Any text as LaTeX that prints it, with no package and in the default font encoding."""

import re
import unicodedata

_SIGNS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"},
    # The end of a row would take the first two for its own, and the others form ligatures.
    **{"[": "{[}", "*": "{*}", "`": r"\`{}", "'": "'{}"},
    **{"–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "…": r"\ldots{}"},
    **{"≤": r"$\leq$", "≥": r"$\geq$", "→": r"$\rightarrow$", "∞": r"$\infty$", "×": r"$\times$"},
    **{"±": r"$\pm$", "−": "$-$", "·": r"$\cdot$", "°": r"$^\circ$", "µ": r"$\mu$"},
    **{"₀": "$_0$", "²": "$^2$", "³": "$^3$", "€": r"\texteuro{}", "£": r"\pounds{}"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}", "ı": r"\i{}"},
    **{"ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "ε": r"$\varepsilon$"},
    **{"λ": r"$\lambda$", "Λ": r"$\Lambda$"},
}
_SIGNS |= {
    letter: f"$\\{name.capitalize() if letter.isupper() else name}$"
    for letter in "αβγδζηθικμνξπρστυφχψωΓΔΘΞΠΣΦΨΩ"
    if (name := unicodedata.name(letter).split()[-1].lower())
}
_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_ACCENTS = dict(zip(_MARKS, "`'^~=u.\"rHvc", strict=True))


def escaped(text: str) -> str:
    """A character that TeX's own fonts lack is written as its code, as in [U+4E2D]."""
    letters = unicodedata.normalize("NFC", " ".join(text.split()))
    pieces = re.split("(?<=-)(?=-)", letters)  # two hyphens are no dash
    return "{}".join("".join(map(_character, piece)) for piece in pieces)


def _character(character: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character]
    if " " <= character <= "~":
        return character
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}]"
