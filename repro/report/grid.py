"""Grids of text and numbers, which the terminal, Markdown, LaTeX and HTML all show."""

from dataclasses import dataclass


def signed(value: float, digits: int = 2) -> str:
    return f"{round(value, digits) + 0.0:+.{digits}f}".replace("-", "−")


@dataclass(frozen=True)
class Number:
    """A value that stays a number until it is shown, so that LaTeX can round and align it."""

    value: float
    std: float | None = None
    trials: int | None = None
    word: str = ""  # such as a verdict
    is_difference: bool = False
    digits: int | None = None  # for what is no percentage
    standing: str = ""  # BEST of its column, or significantly BELOW_BEST

    def parts(self, digits: int = 2) -> tuple[str, str]:
        """The number, and all that follows it."""
        digits = digits if self.digits is None else self.digits
        tail = "" if self.std is None else f" ± {self.std:.{digits}f}"
        tail += f" ({self.trials})" if self.trials else ""
        number = signed(self.value, digits) if self.is_difference else f"{self.value:,.{digits}f}"
        return number, f"{tail} {self.word}" if self.word else tail

    def __str__(self) -> str:
        return "".join(self.parts())


@dataclass(frozen=True)
class Line:
    cells: list[str | Number]
    kind: str = "ours"  # or "published", which is set in italics, or "difference"
    opens_group: bool = False


@dataclass(frozen=True)
class Grid:
    name: str
    caption: str
    header: list[str]
    lines: list[Line]
    legend: str = ""  # explains the words in its cells


@dataclass(frozen=True)
class Page:
    name: str
    title: str
    warning: str
    main: Grid
    others: list[Grid]
    notes: list[str]
    geometry: Grid  # left out of LaTeX
