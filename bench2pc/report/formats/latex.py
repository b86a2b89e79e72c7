"""LaTeX for pdflatex. Each file compiles by itself, and can be included in a paper of one column or two."""

import functools
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pylatexenc.latexencode import unicode_to_latex

from bench2pc.report.table import Item, Table

# Widths are in digits. LaTeX chooses the largest type in which a table's line fits the page's.
# In the standard classes, the shortest fits at \footnotesize and the longest at \tiny.
_SHORTEST_LINE, _LONGEST_LINE = 76.0, 100.0
# What fits one of two columns at \scriptsize.
_COLUMN_LINE = 55.0
_PAGE_LINES, _MOST_WAITING = 46, 10
_SIZES = ("least", "natural", "whole")
_GAP = 1.4
# Longer words are broken. No number is this long.
_LONGEST_WORD = 15.0
# A column of text is wrapped to this width before any table is split.
_NARROWEST_TEXT = 13.0
_WIDTHS = {" ,.:;ijl'!|": 0.65, "()-[]": 0.85, "mw": 1.7, "MW": 2.1}
_BEFORE_REMARK = re.compile(r" (?=\()")
_AFTER_BREAK = re.compile(r"(?<=[:=/_])|(?<=[,-])(?=\D)")

# Much else in pylatexenc's table needs a further package or font, and some of its accents are wrong.
_IN_ANY_FONT = "#$%&_{}\\~^<>ßæÆœŒøØłŁ≤≥–—‘’“”αβγδεκλμπστ"  # noqa: RUF001
_SPECIAL: dict[str, str] = {
    **{each: unicode_to_latex(each, replacement_latex_protection="braces-after-macro") for each in _IN_ANY_FONT},
    # These would join in a ligature, be read as an argument of the line's end, or print as another sign.
    **{character: f"{{{character}}}" for character in "[]*'!?"},
    **{"-": "-{}", "|": r"\textbar{}", '"': r"\texttt{\char34}", "`": r"\`{}"},
    **{"\N{MULTIPLICATION SIGN}": r"$\times$", "\N{MICRO SIGN}": r"$\mu$"},
}
# The combining marks that pdflatex can set in any font encoding.
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)

_OPENING = r"""% Compile this file by itself, or \input it. It needs no package.
\makeatletter
\ifx\documentclass\@twoclasseserror
  \def\benchBegin{}\def\benchEnd{}
\else
  \def\benchBegin{\documentclass[a4paper]{article}\usepackage[margin=2.5cm]{geometry}%
    \IfFileExists{lmodern.sty}{\usepackage{lmodern}\usepackage[T1]{fontenc}}{}%
    \begin{document}}
  \def\benchEnd{\end{document}}
\fi
\makeatother
\benchBegin
"""
_CHARACTER = r"""% A character that pdflatex has no font for: its code point, and itself.
% Define this first to print the second.
\providecommand{\benchCharacter}[2]{[U+#1]}
"""


def _known(character: str) -> str | None:
    if character in _SPECIAL or (character.isascii() and character.isprintable()):
        return _SPECIAL.get(character, character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return None


def _character(character: str) -> str:
    return (
        _known(character)
        or rf"\benchCharacter{{{ord(character):04X}}}{{{character if character.isprintable() else ''}}}"
    )


@functools.lru_cache(maxsize=4096)
def _width(words: str) -> float:
    """An estimate that errs on the wide side."""

    def of(character: str) -> float:
        if _known(character) is None:
            return _width(f"[U+{ord(character):04X}]")
        usual = 1.05 if character.islower() or character.isdigit() else 1.65
        return next((width for characters, width in _WIDTHS.items() if character in characters), usual)

    return sum(map(of, words))


def _pieces(word: str) -> list[str]:
    return list(filter(None, _AFTER_BREAK.split(word)))


@functools.lru_cache(maxsize=4096)
def text(words: str, width: float = _LONGEST_WORD) -> str:
    """A user's words as LaTeX. A line may end after punctuation, and anywhere in what is wider than `width`."""

    def piece(letters: str) -> str:
        return (r"\penalty500 " if _width(letters) > width else "").join(map(_character, letters))

    def word(letters: str) -> str:
        # Between `gates=` and its value, only if nothing else will do.
        ends = (
            piece(each) + (r"\penalty100{}" if each.endswith("=") else r"\allowbreak{}") for each in _pieces(letters)
        )
        return "".join(ends).removesuffix(r"\allowbreak{}")

    composed = unicodedata.normalize("NFC", words)
    return " ".join(map(word, composed.split()))


@dataclass(frozen=True)
class _Column:
    place: int
    is_text: bool
    least: float
    # The width at which no row is wrapped.
    natural: float
    # The same, with the heading and each number's remark on one line too.
    whole: float


def _column(table: Table, place: int) -> _Column:
    entries, is_text = {str(row[place]) for row in table.rows}, place < table.text_columns
    words = (word for entry in (table.header[place], *entries) for word in entry.split())
    longest = max((_width(piece) for word in words for piece in _pieces(word)), default=1.0)
    lines = entries if is_text else (line for entry in entries for line in _BEFORE_REMARK.split(entry, 1))
    widest, heading = max(map(_width, lines), default=0.0), _width(table.header[place])
    least = max(min(longest, _LONGEST_WORD), min(widest, _NARROWEST_TEXT) if is_text else 0)
    natural = max(least, min(widest, 60.0), min(heading, 13.0))
    return _Column(place, is_text, least, natural, max([heading, *map(_width, entries)]))


def _panels(table: Table) -> list[list[_Column]]:
    """The columns, split where they cannot share a line. Each panel repeats those that say what a row is."""
    columns = [_column(table, place) for place in range(len(table.header))]
    keys = columns[: min(2, max(1, table.text_columns))]
    panels = [list(keys)]
    for column in columns[len(keys) :]:
        if sum(each.least + _GAP for each in (*panels[-1], column)) > _LONGEST_LINE:
            panels.append(list(keys))
        panels[-1].append(column)
    return panels


def _unbroken(words: str) -> str:
    """A hyphen needs its braces only before another."""
    letters = "".join(map(_character, " ".join(unicodedata.normalize("NFC", words).split())))
    return re.sub(r"-\{\}(?!-)", "-", letters)


def _height(words: str, width: float) -> int:
    """In lines, with room for those that end early."""
    return 1 if _width(words) <= width else math.ceil(1.2 * _width(words) / width)


class _Layout:
    """A panel's columns on a line. They are plain `l` and `r` if all fit, and else each has a share of the line."""

    def __init__(self, columns: Sequence[_Column], may_be_narrow: bool) -> None:
        self.columns = columns
        least, wanted, whole = (sum(getattr(each, name) + _GAP for each in columns) for name in _SIZES)
        self.is_plain = whole <= _LONGEST_LINE
        self.is_narrow = may_be_narrow and whole <= _COLUMN_LINE
        self.line = _COLUMN_LINE if self.is_narrow else min(max(whole, _SHORTEST_LINE), _LONGEST_LINE)
        growth = min(1.0, (self.line - least) / (wanted - least)) if wanted > least else 0.0
        shares = [each.least + growth * (each.natural - each.least) for each in columns]
        self.widths = [each.whole for each in columns] if self.is_plain else shares

    def share(self, width: float) -> str:
        return rf"{width / self.line:.4f}\linewidth"

    def opening(self) -> list[str]:
        kinds = (
            ("l" if each.is_text else "r") if self.is_plain else f"p{{{self.share(width)}}}"
            for each, width in zip(self.columns, self.widths, strict=True)
        )
        return [
            r"\centering\footnotesize",
            *(rf"\ifdim{self.line:.1f}\fontcharwd\font`0>\linewidth\{size}\fi" for size in ("scriptsize", "tiny")),
            rf"\setlength{{\tabcolsep}}{{{self.share(_GAP / 2)}}}",
            rf"\begin{{tabular}}{{@{{}}{''.join(kinds)}@{{}}}}",
        ]

    def row(self, items: Sequence[Item]) -> tuple[str, int]:
        """With its height."""
        if self.is_plain:
            return " & ".join(_unbroken(str(items[each.place])) for each in self.columns) + r" \\", 1
        cells, height = [], 1
        for column, width in zip(self.columns, self.widths, strict=True):
            words = str(items[column.place])
            # A number's remark moves to the next line as a whole.
            lines = [words] if column.is_text or _width(words) <= width else _BEFORE_REMARK.split(words, 1)
            # Rounding must not break the widest word of a column that has no room to spare.
            broken = r"\linebreak{}".join(text(line, width + 0.01) for line in lines)
            cells.append(rf"\ragged{'right' if column.is_text else 'left'} {broken}")
            height = max(height, sum(_height(line, width + 0.01) for line in lines))
        return " & ".join(cells) + r" \tabularnewline", height

    def heading(self, words: str) -> tuple[str, int]:
        width = sum(self.widths) + _GAP * (len(self.widths) - 1)
        span = rf"\multicolumn{{{len(self.columns)}}}{{@{{}}%s@{{}}}}{{%s}} \tabularnewline"
        if _width(words) <= width:
            return r"\hline" + span % ("l", rf"\itshape {_unbroken(words)}"), 1
        inner = rf"\raggedright\itshape {text(words)}"
        return r"\hline" + span % (f"p{{{self.share(width)}}}", inner), _height(words, width)

    def parts(self, table: Table, notes: str) -> Iterator[list[str]]:
        """The lines of each tabular. One that is to fit a page repeats the header and the heading."""
        header, header_height = self.row(table.header)
        room = _PAGE_LINES - header_height - _height(notes, self.line)
        lines, used = list[str](), 0
        for heading, rows in table.sections():
            title, title_height = self.heading(heading) if heading else (r"\hline", 0)
            for place, (row, height) in enumerate(map(self.row, rows)):
                if lines and used + height + title_height > room:
                    yield [*self.opening(), r"\hline", header, *lines, r"\hline", r"\end{tabular}"]
                    lines, used = [], 0
                if place == 0 or not lines:
                    lines, used = [*lines, title], used + title_height
                lines, used = [*lines, row], used + height
        yield [*self.opening(), r"\hline", header, *lines, r"\hline", r"\end{tabular}"]


def body(table: Table) -> str:
    """Floats that need no package. The last has the notes, unless they would fill much of a page."""
    notes = " ".join(table.notes)
    in_float = _height(notes, _SHORTEST_LINE) <= _PAGE_LINES // 2
    may_be_narrow = len(table.rows) + len(set(table.groups)) + _height(notes, _COLUMN_LINE) < _PAGE_LINES - 1
    layouts = [_Layout(columns, may_be_narrow) for columns in _panels(table)]
    parts = [(layout, part) for layout in layouts for part in layout.parts(table, notes if in_float else "")]
    paragraph, lines = rf"\par\smallskip{{\footnotesize\raggedright\noindent {text(notes)}\par}}", []
    for number, (layout, tabular) in enumerate(parts, 1):
        kind = "table" if layout.is_narrow else "table*"
        title = f"{table.title}, part {number} of {len(parts)}" if len(parts) > 1 else table.title
        label = rf"\label{{tab:{table.name}}}" if number == 1 else ""
        ending = [paragraph] if in_float and number == len(parts) else []
        lines += [rf"\begin{{{kind}}}[tp]", rf"\caption{{{text(title)}}}{label}", *tabular, *ending, rf"\end{{{kind}}}"]
        # LaTeX holds only so many floats at a time.
        if number % _MOST_WAITING == 0:
            lines.append(r"\clearpage")
    return "\n".join(lines if in_float else [*lines, paragraph]) + "\n"


def fragment(table: Table) -> str:
    """To paste into a paper."""
    return for_pasting(body(table))


def for_pasting(floats: str) -> str:
    return _CHARACTER + floats if r"\benchCharacter" in floats else floats


def document(*bodies: str) -> str:
    return "\n".join([_OPENING + _CHARACTER, "\\clearpage\n".join(bodies), "\\benchEnd\n"])
