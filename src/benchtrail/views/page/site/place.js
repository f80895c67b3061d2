// The reader's place: how far each visited view was scrolled, what is unfolded, and the sample last read in each list.

const MEMORY = `benchtrail.${location.pathname}`;
const memory = { places: {}, folds: {}, read: {}, ...remembered() };
let shown; // the view on the screen

function remembered() {
  try {
    return JSON.parse(sessionStorage.getItem(MEMORY));
  } catch {
    return null; // some browsers refuse it to a page on disk
  }
}

addEventListener("pagehide", () => {
  if (shown) memory.places[shown.entry] = placeNow();
  try {
    sessionStorage.setItem(MEMORY, JSON.stringify(memory));
  } catch { /* a reload then starts at the top */ }
});

/**
 * A part that unfolds, and is drawn only then. It stays as the reader left it, in this sample and the next,
 * unless it holds what was searched for.
 */
function fold(title, draw, { name = title, isOpen = false, isFound = false, kind = "fold" } = {}) {
  const { view, query } = current();
  const key = [view, query.b, name].join("/");
  const fill = () => details.children.length === 1 && details.append(h("", draw()));
  const onclick = () => {
    memory.folds[key] = !details.open;
    fill();
  };
  const details = h(`details.${kind}`, { open: isFound || (memory.folds[key] ?? isOpen), ontoggle: () => details.open && fill() }, h("summary", { onclick }, title));
  if (details.open) fill();
  return details;
}

/** A list is the same on all its pages. */
const listName = (view, query) => canonical(view, { ...query, page: undefined });
const itemName = ({ at, row }) => `${at}/${row?.repeat ?? ""}`;

function placeNow() {
  const focused = document.activeElement;
  return {
    down: scrollY, sideways: Array.from(main.querySelectorAll(".scroll"), (table) => table.scrollLeft),
    focus: focused.id ? `#${CSS.escape(focused.id)}` : focused.hash && `a[href="${CSS.escape(focused.getAttribute("href"))}"]`,
  };
}

/**
 * Around a change of view. Back and Forward return to the place that was left, sorting and filtering keep
 * the present one, and anything else starts at its top. A list shows the sample that was last read in it.
 */
function keepingPlace(redraw) {
  const { view, query } = current();
  if (!history.state?.entry) history.replaceState({ entry: Math.random() }, "");
  const page = Number(query.page ?? 1);
  const next = { entry: history.state.entry, view, address: canonical(view, { ...query, page }), kind: [view, query.b, page].join() };
  const [before, now, typed] = [shown, placeNow(), document.activeElement];
  if (before) memory.places[before.entry] = memory.places[before.address] = now;
  const isFromSample = before?.view === "sample" && view !== "sample";
  const kept = next.kind === before?.kind && (view === "sample" ? { focus: now.focus } : now);
  const { down = 0, sideways = [], focus } = memory.places[next.entry] ?? (kept || (isFromSample && memory.places[next.address]) || {});

  redraw();
  shown = next;
  main.querySelectorAll(".scroll").forEach((table, at) => { table.scrollLeft = sideways[at] ?? 0; });
  scrollTo(0, down);
  const read = isFromSample && main.querySelector(".line[aria-current]");
  const focused = read || (focus && main.querySelector(focus)) || main;
  if (before) focused.focus({ preventScroll: true });
  if (read) showWhole(read);
  if (focused.type === "search" && typed.type === "search") keepTyping(typed, focused);
}

function showWhole(element) {
  const { top, bottom } = element.getBoundingClientRect();
  if (top < -1 || bottom > innerHeight + 1) element.scrollIntoView({ block: "center" });
}

/** More may have been typed while the search ran. */
function keepTyping({ value, selectionStart, dataset }, field) {
  Object.assign(field, { value: dataset.typing ? value : field.value, selectionStart, selectionEnd: selectionStart });
  if (dataset.typing) field.dispatchEvent(new Event("input"));
}
