// Shows the view that the address names, and keeps the reader's focus and place.

import { drawCharts } from "#charts/canvas.js";
import { address, noteInAddress } from "#core/address.js";
import { fill } from "#core/dom.js";
import { t } from "#core/language.js";
import { MissingPart } from "#core/parts.js";
import { renamed } from "#core/released.js";
import { brokenView, missingPart, notFound } from "#widgets/blocks.js";
import { markMenu } from "#widgets/frame.js";

// By name: {title(), render(params), under}. `under` is the menu entry of a view that has none.
export const views = new Map();
const scrolls = new Map();
let shown = { view: null, visit: null };
let latestTurn = 0;

async function rendered(view, params) {
  try {
    if (views.has(view)) return await views.get(view).render(params);
    return notFound(t("This report has no such page."), "summary");
  } catch (error) {
    if (error instanceof MissingPart) return missingPart();
    reportError(error);
    return brokenView(error);
  }
}

export async function route() {
  const turn = ++latestTurn;
  const today = await renamed(address().view).catch(() => null);
  if (turn !== latestTurn) return;
  if (today) noteInAddress(today);
  const { view, params } = address();
  const main = document.querySelector("main");
  scrolls.set(shown.visit, scrollY);
  main.ariaBusy = "true";
  const content = await rendered(view, params);
  if (turn !== latestTurn) return;

  const focused = document.activeElement;
  main.replaceChildren();
  fill(main, content);
  drawCharts(main);
  main.ariaBusy = "false";
  markMenu(views.get(view)?.under ?? view);
  document.title = [main.querySelector("h1")?.textContent, REPORT.project, "hmppbuild"].join(" · ");

  // A history entry gets its number on the first visit, so one that has it is being returned to.
  if (!history.state) history.replaceState({ visit: Math.random() }, "");
  const { visit } = history.state;
  const stayed = view === shown.view && refocus(focused);
  if (!stayed && shown.view) main.focus({ preventScroll: true });
  const chosen = main.querySelector(".chosen");
  if (scrolls.has(visit)) scrollTo(0, scrolls.get(visit));
  else if (stayed) keepInSight(document.activeElement);
  else if (chosen) chosen.scrollIntoView();
  else scrollTo(0, 0);
  shown = { view, visit };
}

// Gives the focus to the new control with the old one's id, along with what was typed meanwhile.
function refocus(old) {
  const control = old.id && old.id !== "main" && document.getElementById(old.id);
  if (!control) return false;
  control.focus({ preventScroll: true });
  if (control.type === "search") {
    control.value = old.value;
    control.setSelectionRange(old.selectionStart, old.selectionEnd);
  }
  return true;
}

// After a turn of the page, the reader wants the top of the list.
function keepInSight(control) {
  const list = control.closest(".pager")?.parentElement;
  if (list?.getBoundingClientRect().top < 0) list.scrollIntoView();
}
