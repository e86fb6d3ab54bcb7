"""What vtakit raises, besides TypeError for an argument of the wrong type."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._core import Diagnostic


class Error(ValueError):
    """Bad input or a misused call. The message names the cause and the place."""


class Mismatch(Error):
    """A case gave other results than it expects."""


class Fault(Error):
    """The program under test is wrong. The last diagnostic is the error; any others warn."""

    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics
        self.kind = diagnostics[-1].kind
        self.instruction = diagnostics[-1].instruction

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))
