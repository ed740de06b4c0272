"""Results that are lists of rows."""

import html
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Generic, TypeVar

from ptcm_scale.errors import import_extra, printable

if TYPE_CHECKING:
    from pandas import DataFrame

Row = TypeVar("Row", bound=tuple[object, ...])

_MAX_NOTEBOOK_ROWS = 60


def cell_text(value: object) -> str:
    if isinstance(value, tuple | list):
        return ", ".join(map(cell_text, value))
    if isinstance(value, dict):
        return ", ".join(f"{cell_text(key)} {cell_text(inner)}" for key, inner in value.items())
    return printable(f"{value:.3g}" if isinstance(value, float) else str(value))


class Table(list[Row], Generic[Row]):
    """A list of rows, which shows as a table in a notebook."""

    def __init__(self, rows: Iterable[Row] = (), columns: Sequence[str] = ()) -> None:
        super().__init__(rows)
        self.columns = tuple(columns)

    def cells(self) -> list[tuple[object, ...]]:
        """Each row's value in each column. A named row may have attributes that are not among its items."""
        return [
            tuple(getattr(row, name) for name in self.columns)
            if hasattr(row, "_fields") and row._fields != self.columns
            else row
            for row in self
        ]

    def to_frame(self) -> "DataFrame":
        """The rows as a pandas DataFrame."""
        return import_extra("pandas", "pandas").DataFrame(self.cells(), columns=list(self.columns))

    def html(self, most: int | None = None) -> str:
        def line(tag: str, cells: Iterable[object]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell_text(c))}</{tag}>" for c in cells) + "</tr>"

        # The classes stop a notebook from rendering a word as LaTeX.
        rows = line("th", self.columns) + "".join(line("td", row) for row in self.cells()[:most])
        return f'<table class="tex2jax_ignore mathjax_ignore">{rows}</table>'

    def _repr_html_(self) -> str:
        footer = f"<p>{_MAX_NOTEBOOK_ROWS} of {len(self):,} rows</p>"
        return self.html(_MAX_NOTEBOOK_ROWS) + (footer if len(self) > _MAX_NOTEBOOK_ROWS else "")
