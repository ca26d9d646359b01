"""Writes to a terminal so that the users' text stays text."""

from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from hmppbuild.analysis.findings import Verdict
from hmppbuild.report.wording import pieces, printable

_WIDEST = 110
_LABEL_WIDTH = 10
COLOURS = {
    Verdict.PARALLEL: "green",
    Verdict.CONDITIONAL: "yellow",
    Verdict.UNKNOWN: "magenta",
    Verdict.SERIAL: "red",
}


def print_warnings(messages: Iterable[str]) -> None:
    out = TerminalWriter(stderr=True)
    for message in messages:
        out.paragraph(out.text("hmppbuild: ", "yellow"), out.message(message))


def print_notes(*messages: str) -> None:
    """Progress, on standard error."""
    out = TerminalWriter(stderr=True)
    for message in messages:
        out.paragraph(out.text("hmppbuild: ", "dim"), out.message(message))


class TerminalWriter:
    """Takes only `Text`, in which rich looks for no markup."""

    def __init__(self, *, stderr: bool) -> None:
        self._console = Console(stderr=stderr)

    def text(self, text: str, style: str = "") -> Text:
        encoding = self._console.encoding
        safe = printable(text).replace("\n", "\\n").encode(encoding, "backslashreplace")
        return Text(safe.decode(encoding), style)

    def message(self, message: str) -> Text:
        if not self._console.color_system:
            return self.text(message)
        return Text.assemble(*(self.text(p, "cyan" if code else "") for p, code in pieces(message)))

    def line(self, *parts: Text | str) -> None:
        self._console.print(Text.assemble(*parts), soft_wrap=True)

    def paragraph(self, lead: Text | str, body: Text) -> None:
        width = min(self._console.width, _WIDEST) - len(lead)
        if not self._console.is_terminal or width < 20:
            self.line(lead, body)
            return
        for number, line in enumerate(body.wrap(self._console, width, overflow="fold")):
            line.rstrip()
            self.line(" " * len(lead) if number else lead, line)

    def row(self, label: str, message: str, indent: int = 2) -> None:
        if message:
            lead = self.text(f"{' ' * indent}{label + ':':<{_LABEL_WIDTH}}", "dim")
            self.paragraph(lead, self.message(message))

    def heading(self, title: str, detail: str) -> None:
        self.line()
        self.line(self.text(title, "bold"), " ", self.text(f"({detail})", "dim"))
