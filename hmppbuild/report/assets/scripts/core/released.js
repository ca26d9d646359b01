// Links that older reports gave out: `#source/ID/LINE`, `#rules/NAME` and `#gpu/ID`.

import { href } from "#core/address.js";
import { loadFiles, loadPart } from "#core/parts.js";

// Today's address for such a link, or null.
export async function renamed(view) {
  const [name, id, line] = view.split("/");
  if (id === undefined) return null;
  if (name === "rules") return href("rules", { rule: id });
  if (name === "source") {
    const file = (await loadFiles()).all.find((each) => each.released_id === id);
    return href("source", { file: file?.path, line });
  }
  if (name === "gpu") {
    const kernel = (await loadPart(REPORT.parts.kernels)).find((each) => each.released_id === id);
    return href("kernel", { run: kernel?.run, id: kernel?.id });
  }
  return null;
}
