// How evenly the ranks or threads share the work, and where they wait.

import { legend } from "#charts/canvas.js";
import { workerChart } from "#charts/workers.js";
import { h } from "#core/dom.js";
import { ABSENT, percent, seconds, whole } from "#core/figures.js";
import { t, tn } from "#core/language.js";
import { views } from "#core/router.js";
import { card, command, empty, heading, padded, tiles } from "#widgets/blocks.js";
import { chosenValue, switcher } from "#widgets/controls.js";
import { aside, name, place } from "#widgets/marks.js";
import {
  chosenRun,
  functionCell,
  loadTables,
  loopCell,
  runPicker,
  shareOf,
  workerName,
} from "#widgets/runs.js";
import { numberColumn, shareColumn, table, titled } from "#widgets/table.js";

function spreadColumns(spread) {
  const time = (key, title) => ({
    key,
    title,
    kind: "number wide",
    by: (row) => spread(row)[key],
    cell: (row) => seconds(spread(row)[key]),
  });
  return [
    time("least", t("Least")),
    time("mean", t("Mean")),
    {
      key: "greatest",
      title: t("Greatest"),
      kind: "number",
      by: (row) => spread(row).greatest,
      cell: (row) =>
        titled(seconds(spread(row).greatest), aside(workerName(spread(row).greatest_at))),
    },
    shareColumn("imbalance", t("Imbalance"), (row) => spread(row).imbalance),
  ];
}

function totals(run, balance) {
  const work = balance.rank_work ?? balance.thread_work;
  const waiting = (title, time) => time > 0 && [title, percent(shareOf(run, time)), seconds(time)];
  return tiles([
    balance.ranks
      ? [
          t("Ranks"),
          whole(balance.ranks),
          tn(balance.threads, "{n} thread each", "up to {n} threads each"),
        ]
      : [
          t("Threads"),
          whole(balance.threads),
          tn(balance.processes, "{n} process", "{n} processes"),
        ],
    work && [
      t("Imbalance"),
      percent(work.imbalance),
      t("the busiest is {worker}", { worker: workerName(work.greatest_at) }),
    ],
    waiting(t("In MPI"), balance.mpi_seconds),
    waiting(t("In barriers"), balance.barrier_seconds),
    waiting(t("In locks"), balance.lock_seconds),
    balance.off_cpu_seconds !== null && [
      t("Off the CPU"),
      seconds(balance.off_cpu_seconds),
      t("asleep, in I/O or short of cores"),
    ],
  ]);
}

async function imbalances(rows) {
  const head = {
    title: t("Where the work is uneven"),
    note: t("Imbalance is the share of the slowest one's time that even work would save."),
  };
  if (!rows.length)
    return card(
      head,
      h("p.padded.aside", t("No loop or function is uneven beyond the noise of sampling.")),
    );
  const cell = (row) =>
    titled(
      [
        row.is_loop && [t("Loop in"), " "],
        name(row.function),
        " ",
        h("span.tag", row.across === "ranks" ? t("ranks") : t("threads")),
      ],
      place(row.file, row.line),
    );
  const columns = [
    { key: "name", title: t("Function or loop"), by: (row) => row.function, cell },
    ...spreadColumns((row) => row.spread),
  ];
  return card(head, await table({ label: head.title, columns, rows, prefix: "uneven-" }));
}

async function waits(run, rows) {
  const kinds = { mpi: "MPI", barrier: t("barrier"), lock: t("lock") };
  const from = (row) =>
    row.function
      ? [aside(row.function), " ", place(row.file, row.line)]
      : aside(t("outside your code"));
  const columns = [
    {
      key: "call",
      title: t("Call"),
      by: (row) => row.call,
      cell: (row) => titled([name(row.call), " ", h("span.tag", kinds[row.kind])], from(row)),
    },
    numberColumn("seconds", t("Time"), seconds, "wide"),
    rows.some((row) => row.ranks) && {
      title: t("Longest on"),
      kind: "number wide",
      cell: (row) => (row.ranks ? workerName(row.ranks.greatest_at) : ABSENT),
    },
    shareColumn("share", t("Share"), (row) => shareOf(run, row.seconds)),
  ];
  const head = {
    title: t("Where they wait"),
    note: t("A sampler cannot tell waiting in MPI from copying, so this is all time inside MPI."),
  };
  if (!rows.some((row) => row.kind === "mpi")) head.note = null;
  return (
    rows.length > 0 &&
    card(head, await table({ label: head.title, columns, rows, order: "-share", prefix: "waits-" }))
  );
}

async function spreads({ functions, loops, balance }) {
  const kinds = [
    ["functions", t("Functions")],
    ["loops", t("Loops")],
  ];
  const ofLoops = chosenValue("of", kinds) === "loops";
  const spread = (row) => (balance.ranks > 1 ? row.ranks : row.threads);
  const columns = [
    {
      key: "name",
      title: ofLoops ? t("Loop") : t("Function"),
      by: (row) => row.name ?? row.function,
      cell: ofLoops ? loopCell : functionCell,
    },
    ...spreadColumns(spread),
  ];
  const title = balance.ranks > 1 ? t("Time per rank") : t("Time per thread");
  const rows = (ofLoops ? loops : functions).filter(spread);
  return card(
    { title, note: t("Callees are included."), more: switcher(title, "of", kinds) },
    await table({ label: title, columns, rows, order: "-greatest" }),
  );
}

views.set("ranks", {
  title: () => t("Ranks and threads"),
  lacksData: () => !REPORT.runs.some((run) => run.workers > 1),
  async render() {
    const run = chosenRun(REPORT.runs, (each) => each.workers > 1);
    const head = heading(
      t("Ranks and threads"),
      t("How evenly they share the work, and where they wait."),
      run && runPicker(REPORT.runs, run),
    );
    if (!(run?.workers > 1)) {
      const how = [
        t("Run the program with several MPI ranks or OpenMP threads, under the tool `sampler`:"),
        command("hmppbuild report --tools=sampler -- mpirun -n 4 PROGRAM"),
      ];
      return [head, card(null, empty("ranks", t("No run with several ranks or threads"), ...how))];
    }
    const tables = await loadTables(run);
    const keys = [
      ["bar", t("work")],
      ["bar.waiting", t("waiting")],
      ["stroke.mean", t("mean work")],
    ];
    return [
      head,
      card(null, totals(run, tables.balance), padded(workerChart(tables.workers), legend(keys))),
      await imbalances(tables.balance.imbalances),
      await waits(run, tables.balance.waits),
      await spreads(tables),
    ];
  },
});
