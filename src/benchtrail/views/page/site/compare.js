// Two models side by side.

/** Of one number, by pair of models. Empty where the page has none. */
async function testsOf(benchmark, task, slice, metric) {
  const name = `${task.id}/${slice}/${metric}`;
  const piece = (await load(`${benchmark.id}.tests`))[name];
  return piece === undefined ? {} : (await load(`${benchmark.id}.tests.${piece}`))[name];
}

/** With the difference as first minus second. */
function testBetween(tests, first, second) {
  const reversed = tests[`${second.model}/${first.model}`];
  return tests[`${first.model}/${second.model}`] ?? (reversed && { ...reversed, first: reversed.second, second: reversed.first, ci_low: reversed.ci_high && -reversed.ci_high, ci_high: reversed.ci_low && -reversed.ci_low });
}

async function testCard(benchmark, task, slice, metric, pair) {
  const [first, second] = pair;
  const withSlices = async (cell) => (slice === "all" ? cell : { ...cell, numbers: (await loadCell(benchmark, cell)).numbers });
  const [tests, ...cells] = await Promise.all([testsOf(benchmark, task, slice, metric), ...pair.map(withSlices)]);
  const [test, numbers] = [testBetween(tests, first, second), cells.map((cell) => numberOf(cell, task.id, metric, slice))];
  if (!numbers.every(Boolean)) return notice("Nothing to compare.", "Choose two models that both have this number.");
  const values = test?.n ? [test.first, test.second] : numbers.map(({ value }) => value); // over the samples that both have a value for
  const [gap, digits] = [values[0] - values[1], digitsOf(benchmark, metric)];
  const own = (cell, rival) => cell.departures[task.id].filter((note) => !rival.departures[task.id].includes(note)).map((note) => `${cell.label}: ${note}`);
  const unlike = [...own(first, second), ...own(second, first)].filter(() => task.unlike[first.model] || task.unlike[second.model]);
  const where = slice === "all" ? "all the task’s samples" : `the slice ${sliceName(benchmark, slice)}`;
  const models = cellsOn(benchmark, { ...task, metric }).length;
  const measures = test ? [
    test.n && `95% interval ${signed(test.ci_low, digits)} to ${signed(test.ci_high, digits)}`,
    `${pValue(test.p_value)}, paired, on ${where}`,
    models > 2 && `${pValue(test.p_corrected)} corrected for all pairs of ${models} models`,
  ] : [numbers[0].n > 1 ? `on ${where}, with no test on this page` : `${where} has too few samples for a test`];
  const side = (cell, at) => [at > 0 && ", ", `${cell.label} `,
    link("samples", { b: benchmark.id, model: cell.model, task: task.id, metric, slice: slice === "all" ? "" : slice }, fixed(values[at], digits))];
  const command = `benchtrail compare ${first.model} ${second.model}${metric === task.metric ? "" : ` --metric ${metric}`}`;
  return card("", h(".headline", h("strong.big", signed(gap, digits)),
    h("span", `${capital(metricOf(benchmark, metric).title)}: `, pair.map(side), h("span.sub", measures.filter(Boolean).join(" · "))),
    test?.n && gapBar({ value: gap, low: test.ci_low, high: test.ci_high }, test.ahead, digits),
    test && (test.ahead ? chip(`${cellOf(benchmark, test.ahead).label} is ahead`, "right") : chip("cannot be told apart"))),
  test?.detectable_gap && h("p.muted.small", `These samples would detect a gap of ${fixed(test.detectable_gap, digits)} four times in five.`,
    test.samples_needed && ` The observed gap would need ${plural(test.samples_needed, "sample")}.`),
  test?.note && h("p.muted.small", test.note),
  !test?.n && numbers[0].n > 1 && h("p.muted.small", "For this pair’s interval and test, see ", h("code", command), "."),
  unlike.length > 0 && notice("Not like for like:", `${unlike.join("; ")}.`));
}

function gapBar(gap, isApart, digits) {
  const axis = axisAround([0, gap.value, gap.low, gap.high], 3);
  return h("span.gap", interval(gap, axis, { guide: 0, digits, mark: isApart ? "leader" : "plain" }), ruler(axis));
}

/** What each part adds to the gap between two means. */
function comparedParts(benchmark, first, second) {
  const own = (part, cell) => [benchmarkOf(part), cellOf(benchmarkOf(part), cell.model), part.id, part.metric];
  const value = (part, cell) => numberOf(...own(part, cell).slice(1)).value;
  return card("", table([
    { title: "Part", kind: "name", cell: (part) => part.title },
    ...[first, second].map((cell) => ({ title: cell.label, kind: "number", cell: (part) => numberLink(...own(part, cell)) })),
    { title: "adds to the gap", kind: "number", cell: (part) => link("compare", { b: part.b, task: part.id, metric: part.metric, model: first.model, against: second.model },
      signed(part.weight * (value(part, first) - value(part, second)))) },
  ], benchmark.parts));
}

async function compareView(query) {
  const benchmark = benchmarkOf(query);
  if (benchmark.cells.length < 2) return [heading(benchmark, "compare", query), h("p.empty", "Only one model ran this benchmark.")];
  const [task, [first, second]] = [taskOf(benchmark, query.task), pairOf(benchmark, query)];
  const metric = metricIn(task, query);
  // Choosing the model that is on the other side swaps the two.
  const otherSide = (setting, here, there) => (model) => ({ [setting]: (model === there.model ? here : there).model });
  const head = [
    heading(benchmark, "compare", query),
    await testCard(benchmark, task, query.slice || "all", metric, [first, second]),
    h(".filters",
      choice("Model", "model", modelOptions(benchmark), first.model, otherSide("against", first, second)),
      choice("Against", "against", modelOptions(benchmark), second.model, otherSide("model", second, first)),
      taskChoice(benchmark, task), metricChoice(benchmark, task, metric), sliceChoice(benchmark, task, query),
      !isMean(benchmark) && [choice("Show", "show", [["", "where they disagree"], ["first", `where ${first.label} is better`],
        ["second", `where ${second.label} is better`], ["all", "all samples"]], query.show), searchField(query)]),
  ];
  if (isMean(benchmark)) return [head, comparedParts(benchmark, first, second)];
  const { items, wins, losses, shared, unsearched } = await LISTS.compare(benchmark, query);
  const side = (cell, rows) => h("span.result", h("span.muted.small", cell.label), tried(benchmark, rows, judging(benchmark, metric)));
  const only = (show, text) => h("a", { href: amended({ show }) }, text);
  return [
    head,
    h("p.muted", h("span", { role: "status" }, plural(items.length, "sample")), ` · ${first.label} is `, only("first", `better on ${wins}`), " and ", only("second", `worse on ${losses}`), `, of ${shared}`),
    unsearchedNotice(unsearched),
    await listOfSamples(benchmark, items, ({ sides }) => [side(first, sides[0]), side(second, sides[1])]),
  ];
}
