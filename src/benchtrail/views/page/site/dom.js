// Building elements and addresses. Text only ever becomes text nodes, never markup.

function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  for (const item of content.flat(Infinity)) {
    if (item === null || item === undefined || item === false || item === "") continue;
    if (item instanceof Node || typeof item !== "object") element.append(item);
    else setAttributes(element, item);
  }
  return element;
}

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") {
      for (const [property, setting] of Object.entries(value)) element.style.setProperty(property, setting);
    } else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== null && value !== false) element.setAttribute(name, value);
  }
}

function address(view, query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null && value !== "");
  return `#/${view}?${new URLSearchParams(given)}`;
}

function parsed(hash) {
  const [, view = "", query = ""] = hash.match(/^#\/([^?]*)\??(.*)$/s) ?? [];
  return { view, query: Object.fromEntries(new URLSearchParams(query)) };
}

/** The same for every spelling of an address. */
const canonical = (view, query) => address(view, Object.fromEntries(Object.entries(query).sort()));
const current = () => parsed(location.hash);

/** The present address with some of its settings changed. */
function amended(changes) {
  const { view, query } = current();
  return address(view, { ...query, page: undefined, ...changes });
}

// Kept in the browser, unless it refuses, as some do for a page on disk.
const preferences = {};

function preference(name) {
  try {
    return preferences[name] ?? localStorage.getItem(`benchtrail.${name}`);
  } catch {
    return null;
  }
}

function prefer(name, value) {
  try {
    localStorage.setItem(`benchtrail.${name}`, value);
  } catch { /* it lasts until the page is closed */ }
  return preferences[name] = value;
}

const link = (view, query, ...content) => h("a", { href: address(view, query) }, content);
const percent = (share) => `${100 * share}%`;
const fixed = (value, digits = 1) => (value === null ? "∞" : value.toFixed(digits).replace("-", "−"));
const signed = (value, digits) => (value > 0 ? "+" : "") + fixed(value, digits);
const money = (cost) => cost.toLocaleString("en", cost >= 1 ? { minimumFractionDigits: 2, maximumFractionDigits: 2 } : { maximumSignificantDigits: 3 });
const short = (value) => Number(value.toFixed(4));
const pValue = (p) => (p < 0.001 ? "p < 0.001" : `p = ${p.toPrecision(2)}`);
const words = (name) => name.replaceAll("_", " ");
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const distinct = (values) => [...new Set(values)];
const isNarrow = () => matchMedia("(max-width: 760px)").matches;
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
