"""A cell → the value of its role, as SQL. Each kind has one rule, for files and DataFrames alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat

from promptlab.errors import InputError
from promptlab.read.sql import text, texts
from promptlab.read.table import REJECTED
from promptlab.schema import BLANK_WORDS, FALSE_WORDS, SIDES, TIE, TIE_WORDS, TRUE_WORDS, UNSCORED_WORDS, Kind
from promptlab.wording.phrases import shorten


class BadCell(InputError):
    """A value that its role cannot take. A caller that knows a better remedy raises it again with that one."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem, remedy)
        self.problem, self.remedy = problem, remedy
        self.message = f"{problem} {remedy}"


@dataclass(frozen=True)
class Value:
    """`parsed` is null for a blank cell and for a bad one; `blank` tells them apart."""

    cell: str
    parsed: str
    blank: str = "true"
    remedy: str = ""

    @property
    def sql(self) -> str:
        """The value, in a query that fails on a bad cell."""
        if self.blank == "true":
            return self.parsed
        return f"coalesce({self.parsed}, CASE WHEN NOT ({self.blank}) THEN error('{REJECTED}') END)"

    @property
    def invalid(self) -> str:
        return f"({self.parsed}) IS NULL AND NOT ({self.blank})"

    def error(self, place: str, header: str, cell: str, more: str = "") -> BadCell:
        found = repr(shorten(cell)) if cell.strip() else "blank"
        return BadCell(f"{place}: {header} is {found}.", f"{self.remedy}.{more}")


@dataclass(frozen=True)
class Cell:
    """A cell in SQL. `dtype` is Arrow's name for its type, so that typed columns skip the trip through text."""

    sql: str
    dtype: str = "string"
    decimal_comma: bool = False
    is_tidy: bool = False
    """Whether promptlab made it a name, which needs no trimming. That would work it out five times over."""

    @property
    def text(self) -> str:
        cell = self.sql
        if self.dtype not in ("float", "double"):
            return f"{cell}::VARCHAR"
        # One blank makes pandas turn a column's 7 into 7.0.
        whole = f"{cell} = trunc({cell}) AND abs({cell}) < 1e15"
        return f"CASE WHEN {whole} THEN {cell}::BIGINT::VARCHAR ELSE {cell}::VARCHAR END"

    @property
    def word(self) -> str:
        return f"lower(trim({self.text}))"

    @property
    def category(self) -> str:
        """The word, with one spelling for each accent and each number: `2.0` is `2`."""
        word = f"nfc_normalize({self.word})"
        if self.decimal_comma:
            word = rf"regexp_replace({word}, '^(-?\d+),(\d+)$', '\1.\2')"
        return rf"regexp_replace({word}, '^(-?\d+)\.0+$|^(-?\d*\.\d*[1-9])0+$', '\1\2')"

    @property
    def plain(self) -> str:
        """The category, without the marks around an answer: `(B).` is `b`."""
        return Cell(rf"regexp_replace({self.word}, '^[\s(*]+|[\s).*]+$', '', 'g')").category

    @property
    def blank(self) -> str:
        if self.typed:
            return f"{self.sql} IS NULL OR isnan({self.sql})"
        return f"{self.sql} IS NULL OR {self.word} IN ({texts(BLANK_WORDS)})"

    @property
    def ungraded(self) -> str:
        """Blank, or a word that says that there is no grade."""
        return self.blank if self.typed else f"{self.blank} OR {self.word} IN ({texts(UNSCORED_WORDS)})"

    def value(self, kind: Kind) -> Value:
        cell = self.sql
        match kind:
            case "text":
                return Value(cell, f"nullif({self.text}, '')")
            case "label":
                return Value(cell, self._label())
            case "id":
                return Value(cell, self._label(), "false", "Fill it in or remove the row")
            case "repeat":
                return Value(cell, self._whole(), self.blank, "Number the attempts 0, 1, 2")
            case "number":
                return Value(
                    cell, self._number(), self.blank, "Write a plain number, such as 1234 or 1234.5, or leave it blank"
                )
            case "flag":
                return Value(cell, self._boolean((*TRUE_WORDS, "x")), self.blank, "Write true or false")
            case "verdict":
                remedy = "Write pass or fail, or leave it blank for an unscored attempt"
                return Value(cell, self._boolean(TRUE_WORDS), self.ungraded, remedy)
            case "score":
                score = self._number()
                if not self.typed:
                    score = f"coalesce({score}, ({self._boolean(TRUE_WORDS)})::DOUBLE)"
                return Value(cell, score, self.ungraded, "Write a plain number, such as 4 or 0.85, or leave it blank")
            case "choice":
                return Value(cell, self._choice())

    def among(self, passing: Iterable[str]) -> Value:
        """A verdict: whether the cell is one of the categories that pass, in any letter case."""
        listed = f"{self.category} IN ({', '.join(map(self._category_of, passing))})"
        return Value(self.sql, f"CASE WHEN {listed} THEN true WHEN NOT ({self.ungraded}) THEN false END")

    def coded(self, codes: Sequence[str]) -> Value:
        """A preference: the first of `codes` is for the baseline, the second for the candidate, others for a tie."""
        meanings = zip(codes, chain(SIDES, repeat(TIE)), strict=False)
        cases = " ".join(f"WHEN {self._category_of(code)} THEN '{meaning}'" for code, meaning in meanings)
        return Value(self.sql, f"CASE {self.category} {cases} END")

    def _category_of(self, word: str) -> str:
        """SQL for the `category` of a cell of this column that holds `word`."""
        return replace(self, sql=text(word), dtype="string").category

    @property
    def typed(self) -> bool:
        """Whether the file stores it as a number."""
        return self.dtype.startswith(("int", "uint", "double", "float"))

    @property
    def _double(self) -> str:
        if self.dtype == "double":
            return self.sql
        # A 32-bit 0.7 is less than 0.7, but prints as that.
        exact = self.typed and self.dtype != "float"
        return f"try_cast({self.sql if exact else self.text} AS DOUBLE)"

    def _label(self) -> str:
        text = self.text
        if self.is_tidy:
            return text
        # Trimming and composing accents are slow, and ASCII with no space at either end needs neither.
        tidy = f"{text} >= '!' AND strlen({text}) = length({text}) AND NOT suffix({text}, ' ')"
        return f"CASE WHEN {tidy} THEN {text} ELSE nfc_normalize(nullif(trim({text}), '')) END"

    def _whole(self) -> str:
        if self.dtype.startswith("int"):
            return f"{self.sql}::BIGINT"
        if self.dtype == "double":
            return f"CASE WHEN {self.sql} = trunc({self.sql}) THEN try_cast({self.sql} AS BIGINT) END"
        fraction = f"contains({self.text}, '.') AND try_cast({self.text} AS DOUBLE) % 1 <> 0"
        return f"CASE WHEN NOT ({fraction}) THEN try_cast({self.text} AS BIGINT) END"

    def _number(self) -> str:
        otherwise = "NULL" if self.typed else self._spelled()
        number = f"CASE WHEN isfinite({self._double}) THEN {self._double} ELSE {otherwise} END"
        if not self.decimal_comma:
            return number
        ambiguous = rf"regexp_full_match({self.word}, '-?[1-9]\d{{0,2}}\.\d{{3}}')"
        return f"CASE WHEN NOT {ambiguous} THEN {number} END"

    def _spelled(self) -> str:
        """A number with separators or a currency sign. `1,234` could be either of two, so needs decimal commas."""
        ambiguous = "false" if self.decimal_comma else r"regexp_full_match(n, '-?[1-9]\d{0,2},\d{3}')"
        return rf"""try_cast(list_transform([regexp_replace({self.text}, '[$€£''\s\pZ]', '', 'g')], lambda n: CASE
            WHEN {ambiguous} THEN NULL
            WHEN regexp_full_match(n, '-?(\d+|\d{{1,3}}(\.\d{{3}})+),\d+([eE]-?\d\d?)?')
                THEN replace(replace(n, '.', ''), ',', '.')
            WHEN regexp_full_match(n, '-?(\d*|\d{{1,3}}(,\d{{3}})+)(\.\d+)?') THEN replace(n, ',', '')
            END)[1] AS DOUBLE)"""

    def _boolean(self, true_words: tuple[str, ...]) -> str:
        if self.dtype == "bool":
            return self.sql
        text = self.text
        number = self._double if self.typed else f"try_cast(replace({text}, ',', '.') AS DOUBLE)"
        by_number = f"CASE {number} WHEN 1 THEN true WHEN 0 THEN false END"
        if self.typed:
            return by_number
        # The commonest spellings come first, as they need no change of case.
        return f"""CASE WHEN {text} = 'true' OR {text} = '1' THEN true WHEN {text} = 'false' OR {text} = '0' THEN false
            WHEN {self.word} IN ({texts(true_words)}) THEN true
            WHEN {self.word} IN ({texts(FALSE_WORDS)}) THEN false ELSE {by_number} END"""

    def _choice(self) -> str:
        """`baseline`, `candidate` or `tie` in that spelling, or else a version's name as it is written."""
        return f"""CASE WHEN {self.ungraded} THEN NULL WHEN {self.word} IN ({texts(TIE_WORDS)}) THEN '{TIE}'
            WHEN {self.word} IN ({texts(SIDES)}) THEN {self.word} ELSE trim({self.text}) END"""
