// Finds words in all that a sample shows, and says where.

const SEARCHED_AT_ONCE = 4_000_000; // bytes of replies, and as many of questions
const [BEFORE_A_HIT, AFTER_A_HIT, LONGEST_LINE] = [50, 200, 1500]; // characters

/** A pattern for each word, or for each phrase in quotation marks. */
const termsOf = (text = "") => Array.from(text.matchAll(/["“]([^"”]+)["”]|[^\s"“”]+/g), ([word, phrase]) => (phrase ?? word).trim())
  .filter(Boolean).map((term) => new RegExp(term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+"), "i"));
const anyTerm = (terms) => new RegExp(`(${terms.map((term) => term.source).join("|")})`, "i");

/** The words that led to the sample on the screen. */
const searchedTerms = () => termsOf(parsed(`#/${current().query.from ?? ""}`).query.q);
const isSearched = (...texts) => searchedTerms().some((term) => texts.some((text) => text && term.test(text)));

function searchField(query) {
  let pause;
  const oninput = ({ target }) => {
    clearTimeout(pause);
    target.dataset.typing = "yes";
    pause = setTimeout(() => {
      delete target.dataset.typing;
      if (target.isConnected) location.replace(amended({ q: target.value }));
    }, 250);
  };
  return h("label.grow", "Search", h("input", { id: "search", type: "search", value: query.q, oninput, "aria-keyshortcuts": "/", placeholder: "words, or “a phrase”" }));
}

const unsearchedNotice = (bytes) => bytes > 0
  && notice("Only a part was searched.", h("a", { href: amended({ all: 1 }) }, `Search the other ${fixed(bytes / 1e6)} MB too.`));

/**
 * `hits(at, rows)` takes a sample's rows for each of the cells. It gives a place for each word, or null if one is nowhere.
 * Long replies are searched in part, until the reader asks for the rest.
 */
async function searchOf(benchmark, cells, query) {
  const terms = termsOf(query.q);
  if (!terms.length) return { hits: () => [], unsearched: 0 };
  let unsearched = 0;
  const pieces = async (name, { sizes }) => {
    let bytes = 0;
    return Object.assign({}, ...await Promise.all(sizes.map((size, number) => {
      if ((bytes += size) <= SEARCHED_AT_ONCE || !number || query.all) return load(`${name}.${number}`);
      unsearched += size;
      return {};
    })));
  };
  const index = await loadSamples(benchmark);
  const [asked, ...said] = await Promise.all([pieces(`${benchmark.id}.searched`, index),
    ...cells.map(async (cell) => pieces(`${benchmark.id}/${cell.model}`, await loadCell(benchmark, cell)))]);
  const ofCell = (rows, side) => rows.flatMap((row) => textsOfReply(row, said[side][`${row.at}/${row.repeat}`]))
    .map(([where, text]) => [cells.length > 1 ? `${where} of ${cells[side].label}` : where, text]);
  const hits = (at, sides) => {
    const texts = [...textsOfSample(benchmark, index.samples[at], asked[at]), ...sides.flatMap(ofCell)].filter(([, text]) => text);
    const found = terms.map((term) => texts.find(([, text]) => term.test(text)));
    return found.every(Boolean) ? found.map(([where, text], nth) => ({ where, text, term: terms[nth], terms })) : null;
  };
  return { hits, unsearched };
}

/** The words that the template gives every prompt are left out, or they would match every sample. */
const textsOfSample = (benchmark, sample, [question, reference] = [sample.question, sample.reference]) => [
  ["id", String(sample.id)], ["question", question], ["reference", reference],
  ...labelsOf(benchmark, sample).map((label) => ["label", label]), ...Object.entries(sample.remarks ?? {}),
];

const textsOfReply = (row, reply = {}) => [
  ["reply", reply.response], ["answer", row.answer], ["reasoning", reply.reasoning], ...(reply.turns ?? []).flatMap(textsOfTurn),
  ["text that was cut off", reply.cut], ["judge’s reply", reply.judge], ["extractor’s reply", reply.extractor], ["error", reply.error],
  ...(reply.controls ?? []).map(({ way, response }) => [`reply ${way.toLowerCase()}`, response]),
];

/** One for each line that has a hit. */
function snippets(hits) {
  const lines = new Map(hits.map((hit) => {
    const at = hit.text.search(hit.term);
    const start = Math.max(hit.text.lastIndexOf("\n", at) + 1, at - LONGEST_LINE);
    const end = at + hit.text.match(hit.term)[0].length;
    const [rest] = hit.text.slice(end, end + AFTER_A_HIT).split("\n"); // a line seldom ends within a formula
    return [`${hit.where}/${start}`, { ...hit, text: hit.text.slice(start, end) + rest }];
  }));
  return [...lines.values()].map((hit) => h("span.snippet.clamp", h("span.muted", `In the ${hit.where}: `), snippet(hit)));
}

/** From shortly before the hit. It is typeset, unless that would hide the hit in a formula. */
function snippet({ text, term, terms }) {
  const isHit = (node) => node instanceof Text && term.test(node.data);
  const typesetNodes = [...inline(text).childNodes ?? []];
  const all = typesetNodes.some(isHit) ? typesetNodes : [new Text(text)];
  const [first, ...rest] = all.slice(all.findIndex(isHit));
  const start = Math.max(0, first.data.search(term) - BEFORE_A_HIT);
  return highlighted(h("span.inline", (start > 0 || first !== all[0]) && "…", first.data.slice(start), rest), terms);
}

function highlighted(element, terms) {
  if (!terms.length) return element;
  const [pattern, walker, nodes] = [anyTerm(terms), document.createTreeWalker(element, NodeFilter.SHOW_TEXT), []];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  for (const node of nodes.filter((each) => pattern.test(each.data) && !each.parentElement.closest(".katex, h2, h3, summary, button, dt"))) {
    node.replaceWith(h("span", node.data.split(pattern).map((part, at) => (at % 2 ? h("mark.hit", part) : part))));
  }
  return element;
}
