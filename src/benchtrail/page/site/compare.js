// Two models side by side.

function pairedTest(pairs, task, first, second) {
  const reversed = pairs[`${task}/${second}/${first}`];
  return pairs[`${task}/${first}/${second}`] ?? (reversed && {
    ...reversed, first: reversed.second, second: reversed.first, difference: -reversed.difference,
    ci_low: -reversed.ci_high, ci_high: -reversed.ci_low, wins: reversed.losses, losses: reversed.wins,
  });
}

function testCard(test, task, sign, first, second) {
  const p = test.p_value < 0.001 ? "p < 0.001" : `p = ${test.p_value.toPrecision(2)}`;
  const leader = sign * test.difference > 0 ? first : second;
  const own = (cell, other) => cell.departures[task.id].filter((note) => !other.departures[task.id].includes(note));
  const unlike = [...own(first, second), ...own(second, first)];
  return card("", h(".headline", h("strong.big", signed(test.difference)),
    h("span", `${words(task.metric)}: ${first.label} ${fixed(test.first)}, ${second.label} ${fixed(test.second)}`,
      h("span.sub", `95% interval ${signed(test.ci_low)} to ${signed(test.ci_high)} · ${p}, paired · better on ${test.wins}, worse on ${test.losses}, of ${test.n}`)),
    test.p_value < 0.05 ? chip(`${leader.label} is ahead`, "right") : chip("cannot be told apart")),
  test.detectable_gap && h("p.muted", `These samples would detect a gap of ${fixed(test.detectable_gap)} four times in five.`,
    test.samples_needed && ` The observed gap would need ${plural(test.samples_needed, "sample")}.`),
  test.note && notice("Note:", test.note),
  unlike.length > 0 && notice("Not like for like:", `${unlike.join("; ")}.`));
}

async function compareView(query) {
  const benchmark = benchmarkOf(query);
  const [first, task] = [cellOf(benchmark, query.model), taskOf(benchmark, query.task)];
  const other = benchmark.cells.find((cell) => cell !== first);
  if (!other) return [heading(benchmark, "compare", query), h("p.empty", "Only one model ran this benchmark.")];
  const second = cellOf(benchmark, query.against ?? other.model);
  const [{ samples, pairs }, ...cells] = await Promise.all([
    load(`${benchmark.id}.samples`), ...[first, second].map((cell) => load(`${benchmark.id}/${cell.model}`))]);
  const [mine, theirs] = cells.map(({ rows }) => Map.groupBy(rows, (row) => row.at));
  const value = (rows, metric = task.metric) => mean(rows.map((row) => valueOf(row, metric)));
  const { sign } = metricOf(benchmark, task.metric);
  const gap = (at) => sign * (value(mine.get(at)) - value(theirs.get(at)));
  const filters = { "": (at) => Math.abs(gap(at)) > 1e-12, first: (at) => gap(at) > 1e-12, second: (at) => gap(at) < -1e-12, all: () => true };
  const found = [...mine.keys()].filter((at) => theirs.has(at) && inTask(samples[at], task.id)).filter(filters[query.show] ?? filters[""]);
  const side = (cell, rows) => h("span.result", h("span.chips", outcomeChip(value(rows, judging(benchmark, task.metric))), h("span.muted.small", cell.label)),
    h("span.clamp", rows[0].extracted ?? rows[0].response?.slice(0, 300)));
  const line = (at) => sampleLine(samples[at], { b: benchmark.id, model: first.model, against: second.model },
    side(first, mine.get(at)), side(second, theirs.get(at)));
  const test = pairedTest(pairs, task.id, first.model, second.model);
  return [
    heading(benchmark, "compare", query),
    h(".filters",
      choice("Model", "model", modelOptions(benchmark), first.model),
      choice("Against", "against", modelOptions(benchmark), second.model),
      benchmark.tasks.length > 1 && choice("Task", "task", taskOptions(benchmark), task.id),
      choice("Show", "show", [["", "where they disagree"], ["first", `where ${first.label} is better`],
        ["second", `where ${second.label} is better`], ["all", "all samples"]], query.show)),
    test ? testCard(test, task, sign, first, second) : notice("Nothing to compare.", "Choose two models that both ran this task."),
    h("p.muted", { role: "status" }, plural(found.length, "sample")),
    paged(found, query, (page) => h("ul.lines", page.map(line))),
  ];
}
