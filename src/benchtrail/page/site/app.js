// Shows the view that the address names.

const VIEWS = new Map(Object.entries({
  "": overviewView, leaderboard: leaderboardView, samples: samplesView, sample: sampleView,
  compare: compareView, suspects: suspectsView, trace: traceView,
}));
const TITLE = document.title;
let shownPlace;

async function show() {
  const asked = location.hash;
  const { view, query } = current();
  let content;
  try {
    await load("overview");
    if (!VIEWS.has(view)) throw new Error("This report has no such page.");
    content = await VIEWS.get(view)(query);
  } catch (error) {
    content = [h("h1", "Not found"), h("p", error.message), link("", {}, "Back to the overview")];
  }
  if (asked !== location.hash) return; // a later address has taken over
  const main = document.querySelector("main");
  const { id, value, selectionStart } = document.activeElement;
  main.replaceChildren(h("", content));
  main.dataset.shown = asked;
  document.title = `${main.querySelector("h1").textContent} · ${TITLE}`;
  for (const tab of document.querySelectorAll("[data-benchmark]")) {
    tab.ariaCurrent = tab.dataset.benchmark === (query.b ?? "") ? "page" : null;
  }
  // Sorting or filtering keeps the reader's place; a new page starts at its top.
  const place = [view, query.b, query.page].join();
  const same = place === shownPlace && id && document.getElementById(id);
  if (same) {
    same.focus({ preventScroll: true });
    if (same.type === "search") Object.assign(same, { value, selectionStart, selectionEnd: selectionStart });
  } else if (shownPlace && place !== shownPlace) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  shownPlace = place;
}

document.getElementById("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  show();
});
addEventListener("hashchange", show);
show();
