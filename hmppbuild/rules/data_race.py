"""A loop that is declared parallel has a dependence that its clauses do not cover.

A directive is a promise that the compiler does not check. If two iterations touch one variable and
one of them writes it, the result depends on timing, and a test may pass many times before it fails.
The rule reads OpenMP, OpenACC and `hmppcg` directives and `do concurrent`. It also finds a clause
of the wrong kind: `private` where the value is needed, or a reduction with another operator.

It is a blocker if ordinary input has the race. One that depends on the data, as with `a[index[i]]`,
or on the compiler is a warning, which says what has to be so. What the analysis cannot see, such as
a callee with no source or two pointers that may overlap, draws nothing: see the loop's verdict.
`hmppbuild verify` adds the races that ThreadSanitizer saw in a run.

Before::

    double norm(int n, const double *x) {
      double t, sum = 0;
    #pragma omp parallel for
      for (int i = 0; i < n; i++) {
        t = x[i];
        sum += t * t;
      }
      return sum;
    }

After::

    double norm(int n, const double *x) {
      double t, sum = 0;
    #pragma omp parallel for private(t) reduction(+ : sum)
      for (int i = 0; i < n; i++) {
        t = x[i];
        sum += t * t;
      }
      return sum;
    }
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from hmppbuild import ir
from hmppbuild.analysis.audit.races.detection import Race, faults_of
from hmppbuild.analysis.audit.races.fixits import Need
from hmppbuild.analysis.audit.races.parallel_loops import DeclaredParallel, Workers
from hmppbuild.analysis.audit.races.private_misuse import BadCopy, SharingFlaw
from hmppbuild.analysis.audit.races.synchronisation import Means
from hmppbuild.analysis.execution.trace import Access
from hmppbuild.analysis.findings import Severity
from hmppbuild.analysis.queries import AnalysedFunction
from hmppbuild.analysis.spelling import array_name, listed, quoted, where
from hmppbuild.rules.rule import Finding, rule
from hmppbuild.rules.wording import reduction_text


@rule("data-race", Severity.BLOCKER)
def data_race(function: AnalysedFunction) -> Iterator[Finding]:
    language = function.definition.unit.language
    groups: dict[object, list[Race]] = defaultdict(list)
    for fault in faults_of(function):
        if isinstance(fault, BadCopy):
            yield _bad_copy(fault)
        elif fault.mend.need is Need.PRIVATE:
            place = fault.promise.head, fault.promise.directive
            groups[place, fault.conflict.doubt, fault.mend.is_proved].append(fault)
        else:
            yield _race(fault, language)
    for first, *rest in groups.values():
        yield _race(first, language, [each.conflict.first.root.text for each in rest])


def _race(race: Race, language: ir.Language, alike: Sequence[str] = ()) -> Finding:
    """`alike` are the other variables that the same `private` clause would mend."""
    promise, conflict = race.promise, race.conflict
    first, second = conflict.first, conflict.second
    name = array_name(first if first.write else second)
    clause = _clause(race, name, language)
    directive = promise.directive
    subject = f"`{directive.model.value} {directive.construct}`" if directive else "`do concurrent`"
    later = {None: "another iteration", 1: "the next"}
    other = later.get(conflict.distance, f"the iteration {conflict.distance} later")
    meeting = f"one iteration {_does(first)}, and {other} {_does(second)}"
    if conflict.doubt:
        opening = f"A race on `{name}` is possible under {subject}: {meeting}. "
        opening += f"It happens if {conflict.doubt}."
    else:
        workers = promise.workers.value
        opening = f"The {workers} of {subject} race on `{name}`: {meeting}."
    if alike:
        clause = f"private({', '.join([first.root.text, *alike])})"
        opening += f" So too for {listed([f'`{each}`' for each in alike])}."
    step = f"Add `{clause}`." if clause else _step(race, name, language)
    if not race.mend.is_proved:
        step = f"If each iteration sets what it reads of it, add `{clause}`."
    return Finding(
        promise.head,
        " ".join(filter(None, (opening, _shortfall(race), step))),
        (
            ("variable", name),
            ("first_line", first.line),
            ("second_line", second.line),
            *([("clause", clause)] if clause else []),
        ),
        severity=Severity.WARNING if conflict.doubt else None,
        first_step=None if conflict.doubt else f"Mend the race on `{name}`.",
    )


def _does(access: Access) -> str:
    verb = "writes" if access.write else "reads"
    if access.via:
        return f"{verb} it in `{access.via.name}` (called on line {access.line})"
    return f"{verb} {quoted(access)} {where(access)}"


def _model(promise: DeclaredParallel) -> ir.Model | None:
    return promise.directive.model if promise.directive else None


def _clause(race: Race, name: str, language: ir.Language) -> str | None:
    mend, model = race.mend, _model(race.promise)
    if mend.reduction:
        keyword = "reduction" if model in (ir.Model.OPENMP, ir.Model.OPENACC) else "reduce"
        return f"{keyword}({reduction_text(mend.reduction, language)})"
    if (
        mend.linear
        and model is ir.Model.OPENMP
        and race.promise.workers in (Workers.THREADS, Workers.LANES)
    ):
        return f"linear({name}:{mend.linear.step})"
    if mend.need is Need.LASTPRIVATE and model is ir.Model.OPENMP:
        return f"lastprivate({race.conflict.first.root.text})"
    if mend.need is Need.FIRSTPRIVATE:
        is_taken = model is ir.Model.OPENMP and race.promise.workers is not Workers.LANES
        return f"firstprivate({race.conflict.first.root.text})" if is_taken else None
    is_private = mend.need in (Need.PRIVATE, Need.LASTPRIVATE)
    return f"private({race.conflict.first.root.text})" if is_private else None


def _step(race: Race, name: str, language: ir.Language) -> str:
    need, conflict, model = race.mend.need, race.conflict, _model(race.promise)
    if need is Need.ATOMIC and model in (ir.Model.OPENMP, ir.Model.OPENACC):
        sentinel = "#pragma " if language is ir.Language.C else "!$"
        return f"Put `{sentinel}{model.value} atomic` before each update."
    if need is Need.UNCOLLAPSE:
        return f"Leave the loop over `{race.mend.index}` out of `collapse`."
    if need is Need.LINEAR:
        return f"Compute `{name}` from the loop's index."
    if need in (Need.STORAGE, Need.FIRSTPRIVATE):
        return f"No clause can copy `{name}`: give each iteration a local array or variable."
    if race.promise.workers is Workers.LANES and (conflict.distance or 0) > 1:
        return f"Use `safelen({conflict.distance})`."
    if conflict.doubt:
        return "Make sure that it cannot, or keep the two accesses apart."
    if any(race.shelters) and not all(race.shelters) and conflict.distance is None:
        return "Put both under it."
    if conflict.distance and not conflict.first.write:
        return f"No clause mends that: read from a copy of `{name}`, or write to a second array."
    return "No clause mends that: remove the dependence, or take the directive off this loop."


def _shortfall(race: Race) -> str:
    """Why the protection that is there does not do."""
    ones, others = race.shelters
    if not (ones or others):
        return ""
    shelter = (ones or others)[0]
    what = "a lock" if shelter.means is Means.LOCK else f"`{shelter.means.value}`"
    if not (ones and others):
        return f"Only one of the two is under {what}."
    if not any(a.matches(b) for a in ones for b in others):
        return "The two are not under the same lock, construct or name."
    return f"Under {what}, the {race.promise.workers.value} are not kept apart."


def _bad_copy(fault: BadCopy) -> Finding:
    access, written = fault.access, f"`{fault.clause.text}`"
    name = access.root.text or array_name(access)
    match fault.flaw:
        case SharingFlaw.OPERATOR:
            clause = f"{fault.clause.name}({fault.right}:{name})"
            message = (
                f"{written} combines the copies of `{name}` with another operator than the "
                f"`{fault.right}` {where(access)}. Use `{clause}`."
            )
        case SharingFlaw.STEP:
            clause = f"linear({name}:{fault.right})"
            message = f"{written} has another step than an iteration takes. Use `{clause}`."
        case SharingFlaw.UNSET:
            clause = f"reduction({fault.right}:{name})" if fault.right else f"firstprivate({name})"
            message = (
                f"`{name}` is private, so it has no value when it is read {where(access)}. Set it "
                f"in each iteration or, if the value from before the loop is meant, use `{clause}`."
            )
        case SharingFlaw.LOST:
            is_openmp = _model(fault.promise) is ir.Model.OPENMP
            clause = f"lastprivate({name})" if is_openmp else ""
            message = (
                f"`{name}` is private, so what the loop sets is gone when it is read "
                f"{where(access)}. If that value is meant, "
                + (f"use `{clause}`." if clause else "compute it after the loop.")
            )
    statistics = [("variable", name), *([("clause", clause)] if clause else [])]
    return Finding(
        fault.promise.head,
        message,
        (*statistics, ("first_line", access.line)),
        severity=Severity.WARNING if fault.flaw in (SharingFlaw.UNSET, SharingFlaw.LOST) else None,
    )
