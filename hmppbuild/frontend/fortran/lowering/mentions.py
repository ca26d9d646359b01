"""What a piece of syntax names, before any name is resolved."""

from collections.abc import Iterator

from hmppbuild.frontend.fortran import syntax

Piece = syntax.Node | syntax.Statement | syntax.Construct


def pieces_in(*roots: Piece) -> Iterator[Piece]:
    """Yield syntax at every depth."""
    pending: list[Piece | None] = list(roots)
    while pending:
        if (piece := pending.pop()) is None:
            continue
        yield piece
        match piece:
            case syntax.Apply():
                pending += piece.base, *piece.arguments
            case syntax.Operation():
                pending += piece.operands
            case syntax.Statement():
                pending += *piece.controls, *piece.items
            case syntax.Construct():
                pending += (
                    each for clause in piece.clauses for each in (clause.head, *clause.body)
                )
            case syntax.Component():
                pending.append(piece.base)
            case syntax.RangeSubscript():
                pending += piece.first, piece.last, piece.step
            case syntax.Keyword():
                pending.append(piece.value)
            case syntax.Iteration():
                pending += piece.index, piece.range, *piece.items


def names_in(*procedures: syntax.Procedure) -> set[str]:
    names: set[str] = set()
    for piece in pieces_in(*(item for procedure in procedures for item in procedure.body)):
        if isinstance(piece, syntax.Identifier):
            names.add(piece.name)
        elif isinstance(piece, syntax.Unread):
            names.update(piece.words)
    return names


def bare_names(procedure: syntax.Procedure) -> set[str]:
    """Return the names that stand alone: neither called nor given subscripts."""
    pieces = list(pieces_in(*procedure.body))
    called = {id(piece.base) for piece in pieces if isinstance(piece, syntax.Apply)}
    called.update(
        id(piece.items[0])
        for piece in pieces
        if isinstance(piece, syntax.Statement) and piece.verb is syntax.Verb.CALL
    )
    identifiers = (piece for piece in pieces if isinstance(piece, syntax.Identifier))
    return {each.name for each in identifiers if id(each) not in called}


def captured_names(procedure: syntax.Procedure) -> frozenset[str]:
    """Return what contained procedures name, if one of them may be passed on or pointed at."""
    contained = {each.name for each in procedure.contained}
    for each in (procedure, *procedure.contained) if contained else ():
        unread = (piece for piece in pieces_in(*each.body) if isinstance(piece, syntax.Unread))
        names = bare_names(each).union(*(piece.words for piece in unread))
        if contained.intersection(names - {each.result}):
            return frozenset(names_in(*procedure.contained))
    return frozenset()
