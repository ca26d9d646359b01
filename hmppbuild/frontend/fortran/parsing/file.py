"""A file's statements, gathered into modules and procedures."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, takewhile
from pathlib import Path

from hmppbuild.frontend import annotations
from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.options import FortranOptions
from hmppbuild.frontend.fortran.parsing import actions, definitions
from hmppbuild.frontend.fortran.parsing.bodies import BodyReader
from hmppbuild.frontend.fortran.parsing.declarations import Declarations, generic_name
from hmppbuild.frontend.fortran.parsing.directives import with_directives
from hmppbuild.frontend.fortran.parsing.lines import LineReader
from hmppbuild.frontend.fortran.parsing.normaliser import normalise
from hmppbuild.frontend.fortran.parsing.overlong import Skimmer, is_overlong
from hmppbuild.frontend.fortran.parsing.phrases import NAME, NotUnderstood, Phrase
from hmppbuild.frontend.fortran.syntax import Procedure, Verb
from hmppbuild.ir import Language

_MAX_SCOPE_DEPTH = 16
_UNIT = re.compile(rf"(program|module|blockdata)({NAME})?$")
_SUBMODULE = re.compile(rf"submodule\(({NAME})(?::({NAME}))?\)({NAME})$")
_SEPARATE = re.compile(rf"moduleprocedure({NAME})$")
_LOOP = re.compile(rf"(?:{NAME}:)?(?:do|where\(|forall\()")
_INCLUDE_LINE = re.compile(r"""\s*((?:#\s*)?include\s*['"<][^'">]*['">])""", re.IGNORECASE)
_SENTINEL = re.compile("hmpp-ignore", re.IGNORECASE)
_END = re.compile(
    rf"end(?:(?:subroutine|function|program|module|submodule|procedure|blockdata)({NAME})?)?$"
)


def parse_file(
    text: str, source: Path, directory: Path, options: FortranOptions
) -> syntax.SourceFile:
    return _FileReader(LineReader(text, source, directory, options), options).read()


class _FileReader:
    def __init__(self, lines: LineReader, options: FortranOptions) -> None:
        self._lines = lines
        self._options = options
        self._compiled = list(lines)
        self._pending = [Phrase(sentence) for sentence in normalise(self._compiled, options)][::-1]
        self._origins = [phrase.sentence.origin for phrase in reversed(self._pending)]
        self._unseen = 0
        """How many of the pending statements lie beyond the last look ahead."""
        self._uses: dict[str, None] = {}
        self._unread: list[syntax.Statement] = []
        self._is_annotated: dict[str, bool] = {}
        self._annotations: list[syntax.Annotation] = []

    def read(self) -> syntax.SourceFile:
        modules, procedures = [], []
        while self._pending:
            phrase = self._pending.pop()
            origin = phrase.sentence.origin
            unit = _UNIT.match(phrase.code)
            if unit and unit[1] == "module" and unit[2]:
                modules.append(self._module(unit[2], "", origin))
            elif found := _SUBMODULE.match(phrase.code):
                parent = f"{found[1]}@{found[2]}" if found[2] else found[1]
                self._uses.update({found[1]: None, parent: None})
                modules.append(self._module(f"{found[1]}@{found[3]}", parent, origin))
            elif unit and unit[1] == "blockdata":
                self._scope(Procedure("program", "", origin), 0)
            elif unit:
                procedures.append(self._scope(Procedure("program", unit[2] or "main", origin), 0))
            elif heading := self._heading(phrase):
                procedures.append(self._scope(heading, 0))
            elif phrase.starts("include'"):
                self._unread.append(_missing(phrase))
            else:
                procedures.append(self._headless(phrase, 0))
        defined = {module.name for module in modules}
        lines = self._lines
        file = syntax.SourceFile(
            lines.source,
            self._options,
            tuple(lines.includes),
            tuple(name for name in self._uses if name not in defined),
            tuple(modules),
            tuple(procedures),
            tuple(lines.rewrites),
            tuple(self._unread),
            tuple(self._annotations),
            neighbours=tuple(
                (one, other)
                for one, other in pairwise(self._origins)
                if (one.file, one.last_line) == (other.file, other.line)
            ),
        )
        return with_directives(file, lines, self._compiled, self._origins)

    @staticmethod
    def _heading(phrase: Phrase) -> Procedure | None:
        if found := _SEPARATE.match(phrase.code):
            return Procedure("procedure", found[1], phrase.sentence.origin, prefixes=("module",))
        return definitions.read_heading(phrase)

    def _headless(self, first: Phrase, depth: int) -> Procedure:
        """Read a main program that has no heading, or a procedure whose heading is not known."""
        origin = first.sentence.origin
        named = re.search(rf"(?:subroutine|function)({NAME})", first.code)
        if depth or (named and "::" not in first.code and not actions.is_assignment(first)):
            unknown = Procedure("unread", named[1] if named else f"line {origin.line}", origin)
            reason = f"its heading is {first.unread().what}"
            return replace(self._scope(unknown, depth), failure=reason)
        self._pending.append(first)
        return self._scope(Procedure("program", "main", origin), 0)

    def _module(self, name: str, parent: str, origin: syntax.StatementText) -> syntax.Module:
        scope = self._scope(Procedure("module", name, origin), 0)
        self._unread += (item for item in scope.body if isinstance(item, syntax.Statement))
        parts = scope.specification, scope.contained, scope.landmarks
        return syntax.Module(name, origin, self._options, parent, *parts)

    def _scope(self, heading: Procedure, depth: int) -> Procedure:
        """Read on to the END of what `heading` began."""
        declarations = Declarations(entities=list(heading.specification.entities))
        body = BodyReader(declarations, heading.origin)
        contained: list[Procedure] = []
        failure: str | None = "it has no END statement"
        contains, end, end_line = None, None, heading.origin.line
        has_heading = self._origins[self._position] is heading.origin
        preamble = specification = self._position if has_heading else -1
        skimmer = self._skimmer()
        while self._pending:
            phrase = self._pending.pop()
            origin, label = phrase.sentence.origin, phrase.sentence.label
            if origin.file == heading.origin.file:
                end_line = origin.line
            if _END.match(phrase.code) and not (body.is_nested and phrase.starts("endblock")):
                if label:
                    body.add(syntax.Statement(Verb.CONTINUE, origin, label), label)
                failure, end = None, origin
                break
            if phrase.code == "contains":
                contains = origin
            elif skimmer and not contains and skimmer.take(phrase):
                if label:
                    body.add(syntax.Statement(Verb.CONTINUE, origin, label), label)
            elif not contains or depth >= _MAX_SCOPE_DEPTH:
                if self._statement(phrase, body, depth) and not body.is_nested and body.may_declare:
                    follows_preamble = preamble == specification and phrase.starts("include'")
                    specification = self._position
                    if follows_preamble or phrase.starts("use", "import", "implicit"):
                        preamble = specification
                if not skimmer and len(self._pending) < self._unseen:
                    skimmer = self._skimmer()
            elif inner := self._heading(phrase):
                contained.append(self._scope(inner, depth + 1))
            elif phrase.starts("include'"):
                self._statement(phrase, body, depth)
            else:
                contained.append(self._headless(phrase, depth + 1))
        items = body.finish()
        if skimmer:
            items, failure = (*items, skimmer.statement(heading.origin)), skimmer.failure
        return replace(
            heading,
            specification=declarations.freeze(),
            body=items,
            contained=tuple(contained),
            end_line=end_line,
            failure=failure or body.failure,
            landmarks=syntax.Landmarks(
                self._in_own_file(heading, preamble, specification),
                self._in_own_file(heading, specification, specification),
                contains,
                end,
            ),
        )

    @property
    def _position(self) -> int:
        """The number of the statement that was read last."""
        return len(self._origins) - len(self._pending) - 1

    def _in_own_file(
        self, heading: Procedure, number: int, last_declaration: int
    ) -> syntax.StatementText | None:
        """Return a statement, or the line that includes it if that brings only declarations."""
        origins, file = self._origins, heading.origin.file
        if number < 0:
            return None
        if origins[number].file == file:
            return origins[number]
        following = origins[number + 1 : last_declaration + 2]
        line = next((origin.line for origin in following if origin.file == file), 0)
        saved = self._lines.saved(file) or ()
        for above in range(min(line - 1, len(saved)), heading.origin.line, -1):
            if found := _INCLUDE_LINE.match(saved[above - 1]):
                return syntax.StatementText(file, found[1], (0, above, found.start(1) + 1))
        return None

    def _skimmer(self) -> Skimmer | None:
        """Look ahead to the next END or CONTAINS, which may be that of an interface or a type."""
        ahead = list(takewhile(_continues_scope, reversed(self._pending)))
        self._unseen = len(self._pending) - len(ahead)
        return Skimmer() if is_overlong(ahead) else None

    def _statement(self, phrase: Phrase, body: BodyReader, depth: int) -> bool:
        """Take in a statement, and tell whether it can only stand among the declarations."""
        is_assignment = actions.is_assignment(phrase)
        if is_assignment or _LOOP.match(phrase.code):
            self._annotate(phrase.sentence.origin)
        if body.read(phrase, is_assignment):
            return False
        declarations, label = body.declarations, phrase.sentence.label
        if definitions.TYPE_HEADING.match(phrase.code):
            definitions.read_derived_type(phrase, self._until("endtype"), declarations)
        elif phrase.starts("enum,"):
            definitions.read_enumeration(self._until("endenum"), declarations)
        elif phrase.starts("interface", "abstractinterface") and depth < _MAX_SCOPE_DEPTH:
            self._interface(phrase, declarations, depth)
        elif phrase.starts("entry") and (entry := _entry(phrase)):
            body.add(entry, label)
            return False
        elif phrase.starts("include'"):
            include = _missing(phrase)
            declarations.missing.append(include.name)
            body.add(include, label)
        elif declarations.read(phrase):
            if phrase.starts("use"):
                self._uses.update((use.module, None) for use in declarations.uses[-1:])
            if phrase.starts("data", "format", "namelist"):
                return False
            body.drop_unread()
        else:
            if body.may_declare:
                declarations.unread.append(phrase.unread())
            body.add(actions.unread_statement(phrase), label)
            return False
        return True

    def _annotate(self, origin: syntax.StatementText) -> None:
        """Keep the rules silenced at a loop, or at an assignment that may turn out to be one."""
        lines = self._lines.saved(origin.file) or ()
        if origin.file not in self._is_annotated:
            self._is_annotated[origin.file] = bool(_SENTINEL.search("\n".join(lines)))
        if self._is_annotated[origin.file]:
            silenced = annotations.silenced_rules(lines, origin.line, Language.FORTRAN)
            if silenced:
                self._annotations.append(syntax.Annotation(origin.file, origin.line, silenced))

    def _until(self, ending: str) -> Iterator[Phrase]:
        """Yield the statements before an ending. The end of the program unit is left unread."""
        while self._pending and not _END.match(self._pending[-1].code):
            phrase = self._pending.pop()
            if phrase.starts(ending):
                return
            yield phrase

    def _interface(self, heading: Phrase, into: Declarations, depth: int) -> None:
        prefixes = ("abstract",) if heading.take("abstract") else ()
        heading.take("interface")
        members: list[str] = []
        for phrase in self._until("endinterface"):
            if phrase.take("moduleprocedure", "procedure"):
                phrase.take("::")
                members += (part.code for part in phrase.split())
                continue
            if inner := definitions.read_heading(phrase):
                procedure = self._scope(inner, depth + 1)
            else:
                procedure = self._headless(phrase, depth + 1)
            into.interfaces.append(replace(procedure, prefixes=procedure.prefixes + prefixes))
            members.append(procedure.name)
        if heading:
            into.generics.append(syntax.Group(generic_name(heading), tuple(members)))


def _continues_scope(phrase: Phrase) -> bool:
    return phrase.code != "contains" and not _END.match(phrase.code)


def _missing(include: Phrase) -> syntax.Statement:
    """Describe an INCLUDE line that is still there, because its file could not be read."""
    name = include.spelling()[:-1].replace('"', "'").partition("'")[2]
    unread = syntax.Unread(f"the included file `{name}`, which could not be read", ())
    return syntax.Statement(Verb.UNREAD, include.sentence.origin, name=name, items=(unread,))


def _entry(phrase: Phrase) -> syntax.Statement | None:
    rest = phrase.copy()
    rest.take("entry")
    try:
        entry = definitions.read_signature("entry", rest)
    except NotUnderstood:
        return None
    result = (syntax.Identifier(entry.result or entry.name),)
    dummies = tuple(map(syntax.Identifier, entry.dummies))
    return syntax.Statement(Verb.ENTRY, entry.origin, "", entry.name, result, dummies)
