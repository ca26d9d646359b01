#!/usr/bin/env python3
"""Measure how soon the report of a large code shows its first screen, and its other views.

    first_screen.py [--files N] [--keep DIR]

It makes up a document of 2,000 files with 25 loops each, a piece of advice on every loop and a run
that touches a fifth of the files, writes it, and opens it in Chromium from `file://`. A view's time
runs from the start of navigation to the frame that shows it, with no part loaded before, and is
the median of three. It fails if the first screen takes a second or more.
"""

import argparse
import random
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from hmppbuild.analysis import findings as found
from hmppbuild.profile.cpu import model
from hmppbuild.report.assemble import assemble
from hmppbuild.report.document import Document, FileStatus, Status
from hmppbuild.report.gpu.assemble import Measurements
from hmppbuild.report.write import write_report
from hmppbuild.store.folder import ReportFolder

FUNCTIONS_IN_A_FILE = 5
LOOPS_IN_A_FUNCTION = 5
HEADER = "for (int i = 1; i < n; i++)"
VIEWS = (
    *("summary", "plan", "advice?code=all", "files", "functions", "loops?sort=place"),
    *("source?file=part0/unit0.c", "profile?show=all", "tree", "flame", "search?q=step_19"),
)
NOTE_WHEN_DRAWN = """
window.drawn = new Promise((done) => new MutationObserver(() => {
  if (document.querySelector("main[aria-busy=false]")) {
    requestAnimationFrame(() => setTimeout(() => done(performance.now())));
  }
}).observe(document, {subtree: true, attributes: true}));
"""


def unit(path: Path, number: int, draw: random.Random) -> found.UnitFindings:
    file, lines = str(path), []
    functions, loops, advice = [], [], []
    for nth in range(FUNCTIONS_IN_A_FILE):
        name, start = f"step_{number}_{nth}", len(lines) + 1
        lines += [f"void {name}(int n, double *x, double *y)", "{"]
        for _ in range(LOOPS_IN_A_FUNCTION):
            line, verdict = len(lines) + 1, draw.choice(list(found.Verdict))
            lines += [f"    {HEADER}", f"        x[i] += {draw.random():.6f} * y[i - 1];"]
            reason = f"`x[i]` on line {line + 1} may be what `y[i - 1]` reads in `{name}`"
            place = (file, line, 5, line + 1, name, 1, HEADER)
            loops.append(found.LoopFinding(*place, verdict, reason, action="Look.", kernel=True))
            severity = draw.choice(list(found.Severity))
            advice.append(found.Advice("low-density", severity, file, line, name, reason))
        lines.append("}")
        functions.append(found.FunctionFinding(name, name, file, start, len(lines)))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines))
    return found.UnitFindings(tuple(functions), tuple(loops), tuple(advice))


def run(units: list[found.UnitFindings], draw: random.Random) -> model.CpuRun:
    def frame(loop: found.LoopFinding) -> model.StackFrame:
        return model.StackFrame(
            model.ProfiledFunction(loop.function, loop.file), loop.file, loop.end_line
        )

    samples = tuple(
        model.Sample((frame(each.loops[0]), frame(loop)), draw.paretovariate(1) / 100)
        for each in units[::5]
        for loop in each.loops[LOOPS_IN_A_FUNCTION:]
    )
    seconds = sum(sample.seconds for sample in samples)
    return model.CpuRun(
        name="run1",
        tool="sampler",
        command=("./app",),
        recorded="",
        status=0,
        cpu_seconds=seconds,
        wall_seconds=seconds,
        period_seconds=0.01,
        processes=(model.Process("app", None, samples, ()),),
        sources=(),
    )


def large_document(root: Path, files: int) -> Document:
    draw = random.Random(1)
    paths = [root / f"part{number // 50}/unit{number}.c" for number in range(files)]
    units = [unit(path, number, draw) for number, path in enumerate(paths)]
    statuses = [FileStatus(str(path), "c", Status.ANALYSED) for path in paths]
    return assemble(
        findings=units, files=statuses, runs=[run(units, draw)], root=root, gpu=Measurements()
    )


def milliseconds_to_show(page: Page, url: str) -> tuple[float, float]:
    """On the clock, and in CPU time of the page's main thread."""
    page.goto("about:blank")
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.goto(url)
    clock = page.evaluate("drawn")
    metrics = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
    tools.detach()
    if page.locator(".empty").count():
        sys.exit(f"{url} shows no data")
    return clock, 1000 * metrics["TaskDuration"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="write the report there")
    options = parser.parse_args()
    if not (chromium := shutil.which("chromium")):
        sys.exit("chromium is not installed; see system-packages.txt")

    with tempfile.TemporaryDirectory() as work:
        document = large_document(Path(work, "src"), options.files)
        report = document.report
        print(f"{len(report.files):,} files, {len(report.loops):,} loops")
        folder = ReportFolder((options.keep or Path(work, "report")).resolve())
        for what in ("writing it", "writing it again"):
            start = time.process_time()
            write_report(document, folder)
            print(f"{what:28}{time.process_time() - start:6.2f} s CPU")
        print(f"{'index.html':28}{folder.page.stat().st_size / 1000:6.0f} kB")

        times = {}
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=chromium).new_page()
            page.add_init_script(NOTE_WHEN_DRAWN)
            for view in VIEWS:
                tries = [
                    milliseconds_to_show(page, f"{folder.page.as_uri()}#{view}") for _ in range(3)
                ]
                times[view], cpu = map(statistics.median, zip(*tries, strict=True))
                print(f"{view:28}{times[view]:6.0f} ms, with {cpu:.0f} ms CPU")
    return times["summary"] >= 1000


if __name__ == "__main__":
    sys.exit(main())
