// Shows the view that the address names, and answers the keyboard.

const VIEWS = new Map(Object.entries({
  "": overviewView, leaderboard: leaderboardView, samples: samplesView, sample: sampleView, compare: compareView,
  suspects: suspectsView, curves: curvesView, history: historyView, trace: traceView,
}));
const TITLE = document.title;
const main = document.querySelector("main");
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const waitingKeys = []; // pressed before the view that they are meant for was drawn

async function show() {
  const asked = location.hash;
  const { view, query } = current();
  const content = await contentOf(view, query).catch(failure);
  if (asked !== location.hash) return; // a later address has taken over
  keepingPlace(() => {
    main.replaceChildren(h("", content));
    main.dataset.view = view;
    drawCharts();
    fitToScreen();
    showMarks();
  });
  document.title = `${main.querySelector("h1").textContent} · ${TITLE}`;
  for (const tab of document.querySelectorAll("[data-benchmark]")) {
    tab.ariaCurrent = tab.dataset.benchmark === (query.b ?? "") ? "page" : null;
    if (tab.ariaCurrent) tab.parentElement.scrollLeft = tab.offsetLeft - tab.parentElement.clientWidth / 2;
  }
  main.dataset.shown = asked;
  while (waitingKeys.length && main.dataset.shown === location.hash) press(waitingKeys.shift());
}

async function contentOf(view, query) {
  await load("overview");
  const draw = VIEWS.get(view) ?? (benchmarkOf(query).remarked.includes(view) && remarksView);
  if (!draw) throw new Error("This report has no such page.");
  return draw(query, view);
}

function failure(error) {
  return error instanceof NotLoaded
    ? [h("h1", "Not loaded"), h("p", error.message), h("button", { type: "button", onclick: show }, "Try again")]
    : [h("h1", "Not found"), h("p", error.message), link("", {}, "Back to the overview")];
}

function fitToScreen() {
  hintAtHiddenColumns();
  fitTexts();
}

/** A key works whatever names it in `aria-keyshortcuts`. In a list, j and k move from line to line. */
function press(key) {
  const named = main.querySelector(`[aria-keyshortcuts~="${CSS.escape(key)}"]`);
  if (named) named.matches("input") ? named.select() : named.click();
  else if (key === "j" || key === "k") moveInList(key === "j" ? 1 : -1);
  return Boolean(named);
}

addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("input")) main.focus({ preventScroll: true });
  const isBusy = event.target.closest("input, select, dialog") || (event.key.startsWith("Arrow") && event.target.closest(".scroll, pre, .prose"));
  if (isBusy || event.altKey || event.ctrlKey || event.metaKey) return;
  if (main.dataset.shown !== location.hash) waitingKeys.push(event.key);
  else if (press(event.key)) event.preventDefault();
});

function setTheme(theme) {
  if (theme) document.documentElement.dataset.theme = theme;
}

document.getElementById("theme").addEventListener("click", () => {
  const isDark = (preference("theme") ?? (systemIsDark.matches && "dark")) === "dark";
  setTheme(prefer("theme", isDark ? "light" : "dark"));
  recolourCharts();
});
systemIsDark.addEventListener("change", recolourCharts);
addEventListener("hashchange", show);
addEventListener("resize", fitToScreen);
main.addEventListener("toggle", hintAtHiddenColumns, true);
history.scrollRestoration = "manual";
setTheme(preference("theme"));
show();
