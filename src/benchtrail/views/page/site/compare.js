// Two models side by side.

/** With the difference as first minus second. */
async function pairedTest(benchmark, task, slice, first, second) {
  const name = `${task.id}/${slice}`;
  const piece = (await load(`${benchmark.id}.tests`))[name];
  const tests = piece === undefined ? {} : (await load(`${benchmark.id}.tests.${piece}`))[name];
  const reversed = tests[`${second.model}/${first.model}`];
  return tests[`${first.model}/${second.model}`] ?? (reversed && { ...reversed, first: reversed.second, second: reversed.first, ci_low: reversed.ci_high && -reversed.ci_high, ci_high: reversed.ci_low && -reversed.ci_low });
}

async function testCard(benchmark, task, slice, first, second) {
  const [test, bySlice] = await Promise.all([pairedTest(benchmark, task, slice, first, second), load(`${benchmark.id}.slices`)]);
  const means = [first, second].map((cell) => numberOf({ numbers: bySlice[cell.model] }, task.id, task.metric, slice)?.value);
  const [one, other] = test?.n ? [test.first, test.second] : means; // over the samples that both have a value for
  if (first === second || one === undefined || other === undefined) return notice("Nothing to compare.", "Choose two models that both ran this task.");
  const own = (cell, rival) => cell.departures[task.id].filter((note) => !rival.departures[task.id].includes(note)).map((note) => `${cell.label}: ${note}`);
  const unlike = [...own(first, second), ...own(second, first)].filter(() => task.unlike[first.model] || task.unlike[second.model]);
  const where = slice === "all" ? "all the task’s samples" : `the slice ${sliceName(benchmark, slice)}`;
  const models = cellsOn(benchmark, task).length;
  const measures = test ? [
    test.n && `95% interval ${signed(test.ci_low)} to ${signed(test.ci_high)}`,
    `${pValue(test.p_value)}, paired, on ${where}`,
    models > 2 && `${pValue(test.p_corrected)} corrected for all pairs of ${models} models`,
  ] : [`${where} has too few samples for a test`];
  return card("", h(".headline", h("strong.big", signed(one - other)),
    h("span", `${capital(metricOf(benchmark, task.metric).title)}: ${first.label} ${fixed(one)}, ${second.label} ${fixed(other)}`,
      h("span.sub", measures.filter(Boolean).join(" · "))),
    test?.ahead ? chip(`${cellOf(benchmark, test.ahead).label} is ahead`, "right") : chip("cannot be told apart")),
  test?.detectable_gap && h("p.muted", `These samples would detect a gap of ${fixed(test.detectable_gap)} four times in five.`,
    test.samples_needed && ` The observed gap would need ${plural(test.samples_needed, "sample")}.`),
  test?.note && h("p.muted", test.note),
  test && !test.n && h("p.muted", h("code", `benchtrail compare ${first.model} ${second.model}`), " gives this pair’s interval."),
  unlike.length > 0 && notice("Not like for like:", `${unlike.join("; ")}.`));
}

/** What each part adds to the gap between two means. */
function comparedParts(benchmark, first, second) {
  const own = (part, cell) => [benchmarkOf(part), cellOf(benchmarkOf(part), cell.model), part.id, part.metric];
  const value = (part, cell) => numberOf(...own(part, cell).slice(1)).value;
  return card("", table([
    { title: "Part", kind: "name", cell: (part) => part.title },
    ...[first, second].map((cell) => ({ title: cell.label, kind: "number", cell: (part) => numberLink(...own(part, cell)) })),
    { title: "adds to the gap", kind: "number", cell: (part) => signed(part.weight * (value(part, first) - value(part, second))) },
  ], benchmark.parts));
}

async function compareView(query) {
  const benchmark = benchmarkOf(query);
  if (benchmark.cells.length < 2) return [heading(benchmark, "compare", query), h("p.empty", "Only one model ran this benchmark.")];
  const [task, [first, second]] = [taskOf(benchmark, query.task), pairOf(benchmark, query)];
  const head = [
    heading(benchmark, "compare", query),
    h(".filters",
      choice("Model", "model", modelOptions(benchmark), first.model, { against: second.model }),
      choice("Against", "against", modelOptions(benchmark), second.model, { model: first.model }),
      taskChoice(benchmark, task), sliceChoice(benchmark, task, query),
      !isMean(benchmark) && choice("Show", "show", [["", "where they disagree"], ["first", `where ${first.label} is better`],
        ["second", `where ${second.label} is better`], ["all", "all samples"]], query.show)),
    await testCard(benchmark, task, query.slice || "all", first, second),
  ];
  if (isMean(benchmark)) return [head, comparedParts(benchmark, first, second)];
  const [{ samples }, { items, wins, losses, shared }] = await Promise.all([loadSamples(benchmark), LISTS.compare(benchmark, query)]);
  const side = (cell, rows) => h("span.result", h("span.muted.small", cell.label), tried(benchmark, rows, judging(benchmark, task.metric)));
  return [
    head,
    h("p.muted", h("span", { role: "status" }, plural(items.length, "sample")), ` · ${first.label} is better on ${wins} and worse on ${losses}, of ${shared}`),
    listOfSamples(benchmark, samples, items, ({ sides }) => [side(first, sides[0]), side(second, sides[1])]),
  ];
}
