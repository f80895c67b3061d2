// Numbers that others have published. They have no samples, and are in no rank or test.

function reportedTable(benchmark, task) {
  const nameOfColumn = ({ slice, metric }) => [slice !== "all" && sliceName(benchmark, slice), metricOf(benchmark, metric).title].filter(Boolean).join(", ");
  const replication = (number, ours) => link("samples", { b: benchmark.id, task: task.id, model: ours.model, metric: ours.metric, slice: number.slice === "all" ? "" : number.slice },
    { class: ours.within ? "sub" : "sub caution" }, `${ours.within ? "within" : "outside"} ${cellOf(benchmark, ours.model).label}’s interval here, ${rangeOf(ours, digitsOf(benchmark, ours.metric))}`);
  const column = (title) => ({ title, kind: "number", cell: (line) => {
    const number = line.values.find((each) => nameOfColumn(each) === title);
    return number ? [h("span.reported", number.value), number.setting && h("span.sub", number.setting), number.ours.map((ours) => replication(number, ours))] : h("span.muted", "–");
  } });
  return task.reported.length > 0 && h(".others",
    h("h3", "Reported by others", h("span.sub", "Not measured here, and in no rank or test.")),
    table([
      { title: "Model", kind: "name", cell: (line) => [line.model, " ", chip("reported")] },
      ...distinct(task.reported.flatMap((line) => line.values.map(nameOfColumn))).map(column),
      { title: "source", kind: "why", cell: (line) => line.source },
    ], task.reported));
}

function publishedCard(published) {
  const shown = (value) => (typeof value === "number" ? fixed(value, 2) : value === true ? "✓" : value || "");
  return published && card("The authors’ published results",
    h("p.muted", `For reference only: not measured here, and under the authors’ own protocol. Source: ${published.source}.`),
    table(published.columns.map((title, at) => ({ title, kind: at ? "number" : "name", cell: (row) => shown(row[at]) })), published.rows));
}
