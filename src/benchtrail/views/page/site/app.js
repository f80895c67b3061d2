// Shows the view that the address names, and keeps the reader's place.

const VIEWS = new Map(Object.entries({
  "": overviewView, leaderboard: leaderboardView, samples: samplesView, sample: sampleView, compare: compareView,
  suspects: suspectsView, curves: curvesView, history: historyView, trace: traceView,
}));
const TITLE = document.title;
const main = document.querySelector("main");
const scrolledTo = new Map(); // by address
let shown;

async function show() {
  const asked = location.hash;
  const { view, query } = current();
  let content;
  try {
    await load("overview");
    const draw = VIEWS.get(view) ?? (benchmarkOf(query).remarked.includes(view) && remarksView);
    if (!draw) throw new Error("This report has no such page.");
    content = await draw(query, view);
  } catch (error) {
    content = [h("h1", "Not found"), h("p", error.message), link("", {}, "Back to the overview")];
  }
  if (asked !== location.hash) return; // a later address has taken over
  const next = { address: address(view, Object.fromEntries(Object.entries(query).sort())), view, place: [view, query.b, query.page].join() };
  const restore = remember(next);
  main.replaceChildren(h("", content));
  document.title = `${main.querySelector("h1").textContent} · ${TITLE}`;
  for (const tab of document.querySelectorAll("[data-benchmark]")) {
    tab.ariaCurrent = tab.dataset.benchmark === (query.b ?? "") ? "page" : null;
  }
  restore();
  hintAtHiddenColumns();
  for (const mark of main.querySelectorAll(".reply mark:first-of-type")) {
    const reply = mark.closest(".reply");
    reply.scrollTop += mark.getBoundingClientRect().top - reply.getBoundingClientRect().top - reply.clientHeight / 2;
    if (view === "sample" && !query.against && innerWidth > 760) mark.scrollIntoView({ block: "nearest" });
  }
  main.dataset.shown = asked;
  shown = next;
}

/** Sorting, filtering and stepping keep the reader's place, and so does coming back. A new page starts at its top. */
function remember(next) {
  const { id, value, selectionStart, dataset } = document.activeElement;
  const sideways = [...main.querySelectorAll(".scroll")].map((table) => table.scrollLeft);
  const down = scrollY;
  if (shown) scrolledTo.set(shown.address, down);
  return () => {
    if (!shown) return;
    const same = next.place === shown.place && id && document.getElementById(id);
    (same || main).focus({ preventScroll: true });
    if (same?.type === "search") {
      const text = dataset.typing ? value : same.value; // more may have been typed during the search
      Object.assign(same, { value: text, selectionStart, selectionEnd: selectionStart });
      if (dataset.typing) same.dispatchEvent(new Event("input"));
    }
    if (next.place !== shown.place) return scrollTo(0, shown.view === "sample" ? scrolledTo.get(next.address) ?? 0 : 0);
    main.querySelectorAll(".scroll").forEach((table, at) => { table.scrollLeft = sideways[at] ?? 0; });
    scrollTo(0, down);
  };
}

function setTheme(theme) {
  if (theme) document.documentElement.dataset.theme = theme;
}

document.getElementById("theme").addEventListener("click", () => {
  const isDark = (preference("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  setTheme(prefer("theme", isDark ? "light" : "dark"));
  show();
});
addEventListener("keydown", (event) => {
  const isBusy = event.target.closest("input, select, dialog") || (event.key.startsWith("Arrow") && event.target.closest(".scroll, pre, .reply"));
  if (isBusy || event.altKey || event.ctrlKey || event.metaKey) return;
  main.querySelector(`[aria-keyshortcuts~="${CSS.escape(event.key)}"]`)?.click();
});
addEventListener("hashchange", show);
addEventListener("resize", hintAtHiddenColumns);
main.addEventListener("toggle", hintAtHiddenColumns, true);
history.scrollRestoration = "manual";
setTheme(preference("theme"));
show();
