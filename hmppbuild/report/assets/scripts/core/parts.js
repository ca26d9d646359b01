// Loads the report's parts on demand. Each is a script, since `fetch` fails on `file://`.

import { h } from "#core/dom.js";

export class MissingPart extends Error {}

const loadedParts = new Map();

// Each part calls this with its data.
window.hmppPart = (data) => {
  document.currentScript.data = data;
};

// `prepare` runs once for a part, and its result is kept.
export function loadPart(name, prepare = (data) => data) {
  if (!loadedParts.has(name)) {
    const loading = new Promise((resolve, reject) => {
      const script = h("script", { src: `data/parts/hmpp-${name}.js` });
      script.onload = script.onerror = () => {
        script.remove();
        if ("data" in script) return resolve(script.data);
        loadedParts.delete(name);
        reject(new MissingPart(name));
      };
      document.head.append(script);
    });
    loadedParts.set(name, loading.then(prepare));
  }
  return loadedParts.get(name);
}

// A long list comes as columns, which name each key once.
export function records(columns) {
  const keys = Object.keys(columns);
  return (columns[keys[0]] ?? []).map((_, at) => {
    const record = {};
    for (const key of keys) record[key] = columns[key][at];
    return record;
  });
}

export function loadFiles() {
  return loadPart(REPORT.parts.files, (columns) => {
    const all = records(columns).map((file, number) => ({ ...file, number }));
    return { all, byPath: new Map(all.map((file) => [file.path, file])) };
  });
}

// "functions", "loops" or "advice": a short record of each, whose `file` is that file's record.
export async function loadIndex(name) {
  const { all } = await loadFiles();
  return loadPart(REPORT.parts[name], (columns) =>
    records({ ...columns, file: columns.file?.map((number) => all[number]) ?? [] }),
  );
}

// The whole entries for a few records of an index. They lie in their files' parts.
export function loadEntries(name, rows) {
  const entry = async (row) => ({
    ...(await loadPart(row.file.part))[name][row.nth],
    file: row.file.path,
  });
  return Promise.all(rows.map(entry));
}

// Sorts the records of an index by file, then by line.
export const placeOrder = (row) => row.file.number * 1e8 + row.line;
