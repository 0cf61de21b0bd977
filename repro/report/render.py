"""Filling the templates."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from repro.support import escaping


@cache
def _environment(language: str) -> Environment:
    """Values are escaped here, but for LaTeX's, which come as LaTeX.

    The delimiters keep clear of LaTeX's braces.
    """
    return Environment(
        "<%", "%>", "<<", ">>", "<#", "#>",
        loader=PackageLoader("repro.report"),
        autoescape=language == "html",
        finalize=escaping.markdown if language == "md" else None,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )  # fmt: skip


def render(template: str, **values: Any) -> str:
    return _environment(template.rpartition(".")[2]).get_template(template).render(**values)
