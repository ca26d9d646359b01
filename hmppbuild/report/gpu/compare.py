"""Sets what the rules predicted for a loop beside what was measured of its kernel."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from hmppbuild.analysis.findings import Advice, LoopFinding
from hmppbuild.report.gpu.entries import MetricComparison
from hmppbuild.report.wording import figure, percent

# A warp of 32 threads takes 4 sectors of floats or 8 of doubles, and one more if it is misaligned.
_SECTORS_OF_FLOATS = 5
_SECTORS_OF_DOUBLES = 9
_MUCH_DIVERGENCE = 0.1
_FEW_FLOPS_PER_BYTE = 1
_SECTORS = {
    "sectors_per_request": "sectors per request",
    "load_sectors_per_request": "sectors per request for loads",
    "store_sectors_per_request": "sectors per request for stores",
}
_IDEAL = "Neighbouring elements take 4 sectors in single precision, and 8 in double."


def compare(
    measured: Mapping[str, float],
    counters: Collection[str],
    nest: Sequence[LoopFinding],
    advice: Sequence[Advice],
) -> tuple[MetricComparison, ...]:
    """`nest` is the kernel's loop and those in it, or empty; `advice` is about them."""
    parallel = {loop.line for loop in nest if loop.verdict.claims_parallel}
    # A stride in a loop that each thread runs alone says nothing of the thread's neighbours.
    rules = {a.rule for a in advice if a.rule != "large-stride" or a.line in parallel}
    return (
        *_coalescing(measured, counters, rules, has_grid=bool(parallel)),
        *_divergence(measured, rules),
        *_density(measured, rules),
    )


def _coalescing(
    measured: Mapping[str, float],
    counters: Collection[str],
    rules: Collection[str],
    *,
    has_grid: bool,
) -> Iterator[MetricComparison]:
    known = [key for key in _SECTORS if key in measured]
    if not known:
        return
    # Many good loads can hide a bad store, so the worst figure decides.
    metric = max(known, key=measured.__getitem__)
    worst = measured[metric]
    told = dict.fromkeys(
        [known[0], metric] if measured[known[0]] <= _SECTORS_OF_DOUBLES < worst else known[:1]
    )
    fact = "measured " + ", and ".join(f"{figure(measured[key])} {_SECTORS[key]}" for key in told)
    rule = next((r for r in ("bad-coalescing", "strided-grid", "large-stride") if r in rules), None)
    bad = worst > _SECTORS_OF_DOUBLES
    if not any(name.startswith("l1tex__") for name in counters):
        # Older chips count otherwise: on Pascal, a perfect load can show more than a double's 9.
        if rule:
            doubt = "The best figure depends on the chip, so compare it with a good kernel's."
            message = f"predicted badly coalesced; {fact}. {doubt}"
            yield MetricComparison(metric, rule, False, None, message)
    elif rule:
        message = f"predicted badly coalesced; {fact}."
        if worst <= _SECTORS_OF_FLOATS:
            cause = "The compiler or the directive spreads the threads in a better way."
            yield MetricComparison(metric, rule, False, False, f"{message} {cause}")
        else:
            yield MetricComparison(metric, rule, bad, bad or None, f"{message} {_IDEAL}")
    elif has_grid:
        message = f"predicted no fault of coalescing; {fact}."
        cause = (
            f" {_IDEAL} Check that the threads run along the innermost parallel loop, "
            "as with `collapse`, and look for indirect subscripts."
        )
        yield MetricComparison(metric, None, bad, not bad, message + cause * bad)
    elif bad:
        cause = "Unless each thread takes a wide vector, the accesses are badly coalesced."
        yield MetricComparison(metric, None, True, None, f"{fact}. {_IDEAL} {cause}")


def _divergence(
    measured: Mapping[str, float], rules: Collection[str]
) -> Iterator[MetricComparison]:
    metric, rule = "divergent_branch_ratio", "nested-conditionals"
    if (ratio := measured.get(metric)) is None:
        return
    fact = f"measured {percent(ratio)} of branches divergent."
    much = ratio >= _MUCH_DIVERGENCE
    if rule in rules:
        cause = "" if much else " With this input, neighbouring threads mostly take the same path."
        yield MetricComparison(
            metric, rule, much, much, f"predicted divergent branches; {fact}{cause}"
        )
    elif much:
        yield MetricComparison(
            metric, None, True, None, f"{fact} A warp runs both sides of each of those."
        )


def _density(measured: Mapping[str, float], rules: Collection[str]) -> Iterator[MetricComparison]:
    metric, rule = "flops_per_byte", "low-density"
    if rule in rules and (flops := measured.get(metric)) is not None:
        message = f"predicted bound by memory; measured {figure(flops)} flops per byte."
        few = flops < _FEW_FLOPS_PER_BYTE
        cause = "" if few else " The caches may serve many of the accesses."
        yield MetricComparison(metric, rule, few, few, message + cause)
