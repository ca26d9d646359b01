"""Writes the array that holds a slice of a private work array for each iteration of a grid."""

from hmppbuild import ir
from hmppbuild.backend.printer import Brackets, SourcePrinter, code, fortran_type
from hmppbuild.transform.plan import Grid


class WorkArrays:
    """Its `names` are to be allocated on the device, and never copied."""

    def __init__(self, printer: SourcePrinter, grid: Grid, sliced: tuple[ir.Variable, ...]) -> None:
        self._printer = printer
        self._controls = [
            x.loop.control for x in reversed(grid.order) if isinstance(x.loop.control, ir.Counted)
        ]
        self.names = {each: printer.unused_name(f"{each.name}_all") for each in sliced}

    def around_kernel(self) -> Brackets:
        text, declarations, shapes = self._printer.value, [], []
        iterations = [f"{text(each.first)}:{text(each.last)}" for each in self._controls]
        for variable, name in self.names.items():
            extents, type_ = list[str](), variable.type
            while isinstance(type_, ir.ArrayType) and type_.extent:
                extents, type_ = [text(type_.extent), *extents], type_.element
            colons = ", ".join(":" * (len(extents) + len(iterations)))
            declarations.append(code(f"{fortran_type(type_)}, allocatable :: {name}({colons})"))
            shapes.append(f"{name}({', '.join((*extents, *iterations))})")
        opening = [code("block"), *declarations, code(f"allocate ({', '.join(shapes)})")]
        return (opening, [code("end block")]) if shapes else ([], [])

    def around_body(self) -> Brackets:
        indices = [each.index.variable.name for each in self._controls]
        pairs = (
            f"{v.name} => {name}({', '.join((*':' * ir.rank_of(v.type), *indices))})"
            for v, name in self.names.items()
        )
        return [code(f"associate ({', '.join(pairs)})")], [code("end associate")]
