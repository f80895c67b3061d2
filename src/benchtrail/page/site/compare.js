// Two models side by side.

function pairedTest(tests, first, second) {
  const [ahead, behind] = [`${first.model}/${second.model}`, `${second.model}/${first.model}`];
  const [alone, corrected] = tests.p[ahead] ?? tests.p[behind] ?? [];
  const reversed = tests.rows[behind];
  const row = tests.rows[ahead] ?? (reversed && { ...reversed, ci_low: reversed.ci_high && -reversed.ci_high, ci_high: reversed.ci_low && -reversed.ci_low });
  return alone !== undefined && { ...row, p: row?.p_value ?? alone, corrected };
}

/** It agrees with the leaderboard's marks and ranks, or says why it does not. */
function verdictOf(test, task, better, worse, models) {
  const isMarked = better.marks[task.id] && worse.marks[task.id] === "tied";
  if (test.p >= 0.05) return [chip("cannot be told apart")];
  if (test.corrected < 0.05 && !isMarked) return [chip(`${better.label} is ahead`, "right")];
  const shown = isMarked ? `marks ${worse.label} ≈` : "does not set them apart in its ranks";
  return [chip(`${better.label} is ahead only if tested alone`, "caution"), notice("Why the leaderboard differs:",
    `it ${shown}, because it weighs all ${models} models at once, with Holm’s correction. This p-value is for a pair that was chosen beforehand.`)];
}

function testCard(benchmark, task, test, first, second) {
  const { sign, title } = metricOf(benchmark, task.metric);
  const [one, other] = [first, second].map((cell) => figureOf(cell, task.id, task.metric).value);
  const [verdict, why] = verdictOf(test, task, ...(sign * (one - other) > 0 ? [first, second] : [second, first]), cellsOn(benchmark, task).length);
  const own = (cell, rival) => cell.departures[task.id].filter((note) => !rival.departures[task.id].includes(note)).map((note) => `${cell.label}: ${note}`);
  const unlike = [...own(first, second), ...own(second, first)].filter(() => task.unlike[first.model] || task.unlike[second.model]);
  const reach = "n" in test ? `95% interval ${signed(test.ci_low)} to ${signed(test.ci_high)} · ` : "";
  return card("", h(".headline", h("strong.big", signed(one - other)),
    h("span", `${capital(title)}: ${first.label} ${fixed(one)}, ${second.label} ${fixed(other)}`,
      h("span.sub", `${reach}${pValue(test.p)}, paired, on all the task’s samples`)), verdict),
  test.detectable_gap && h("p.muted", `These samples would detect a gap of ${fixed(test.detectable_gap)} four times in five.`,
    test.samples_needed && ` The observed gap would need ${plural(test.samples_needed, "sample")}.`),
  !reach && h("p.muted", h("code", `benchtrail compare ${first.model} ${second.model}`), " gives this pair’s interval."),
  why, unlike.length > 0 && notice("Not like for like:", `${unlike.join("; ")}.`));
}

async function compareView(query) {
  const benchmark = benchmarkOf(query);
  if (benchmark.cells.length < 2) return [heading(benchmark, "compare", query), h("p.empty", "Only one model ran this benchmark.")];
  const [task, [first, second]] = [taskOf(benchmark, query.task), pairOf(benchmark, query)];
  const [{ samples }, tests, { items, wins, losses, shared }] = await Promise.all([
    loadSamples(benchmark), load(`${benchmark.id}.tests`), LISTS.compare(benchmark, query)]);
  const side = (cell, rows) => h("span.result", h("span.muted.small", cell.label), tried(benchmark, rows, judging(benchmark, task.metric)));
  const test = pairedTest(tests[task.id], first, second);
  return [
    heading(benchmark, "compare", query),
    h(".filters",
      choice("Model", "model", modelOptions(benchmark), first.model, { against: second.model }),
      choice("Against", "against", modelOptions(benchmark), second.model, { model: first.model }),
      taskChoice(benchmark, task), sliceChoice(benchmark, task, query),
      choice("Show", "show", [["", "where they disagree"], ["first", `where ${first.label} is better`],
        ["second", `where ${second.label} is better`], ["all", "all samples"]], query.show)),
    test ? testCard(benchmark, task, test, first, second) : notice("Nothing to compare.", "Choose two models that both ran this task."),
    h("p.muted", h("span", { role: "status" }, plural(items.length, "sample")), ` · ${first.label} is better on ${wins} and worse on ${losses}, of ${shared}`),
    listOfSamples(benchmark, samples, items, ({ sides }) => [side(first, sides[0]), side(second, sides[1])]),
  ];
}
