"""Moves a C table of row pointers: each row, and then its address on the device into the table."""

from hmppbuild import ir
from hmppbuild.backend.lines import Line, indented
from hmppbuild.backend.printer import Brackets, SourcePrinter, code
from hmppbuild.backend.targets.directive_set import DirectiveSet
from hmppbuild.transform.data_region.model import Mapped


def table_lines(
    printer: SourcePrinter, target: DirectiveSet, table: ir.Section, mapped: Mapped
) -> Brackets:
    """`table` has a plain name, and an extent that stays the same."""
    assert mapped.rows and table.ranges[0].count
    name, item, count = (
        printer.value(table.array),
        printer.item(table),
        printer.value(table.ranges[0].count),
    )
    index, row = printer.unused_name("nth"), printer.unused_name("row")
    pointer = ir.Name(
        ir.Variable(row, row, mapped.rows.section.array.type, ir.Storage.TEMPORARY),
        table.array.span,
    )
    lifetime = [
        (
            printer.item(ir.Section(pointer, mapped.rows.section.ranges)),
            mapped.copied_in,
            mapped.copied_out,
        )
    ]

    def for_rows(*lines: Line) -> list[Line]:
        header = code(f"for (long {index} = 0; {index} < {count}; {index}++) {{")
        return [
            header,
            *indented([code(f"__typeof__(*{name}) {row} = {name}[{index}];"), *lines]),
            code("}"),
        ]

    storing = target.single_thread([item, lifetime[0][0]]), code(f"{name}[{index}] = {row};")
    return (
        [target.enter([(item, False, False)]), *for_rows(target.enter(lifetime), *storing)],
        [*for_rows(target.exit(lifetime)), target.exit([(item, False, False)])],
    )
