"""A table as Markdown or as CSV."""

from benchtrail.core.text import csv_text, markdown
from benchtrail.views.markdown import marked, row
from benchtrail.views.table.layout import STAR, Cited, Heading, Measured, Table, p_value

NUMBER = "model label benchmark task metric value ci_low ci_high n mark receipt version stale"
CONTRAST = "baseline difference difference_low difference_high p_value p_corrected"
REPORTED = "source setting within_interval"


def as_markdown(table: Table) -> str:
    titles = (": ".join(filter(None, (each.group, each.title))) for each in table.headings)
    lines = [row(map(markdown, [table.corner, *titles]))]
    lines.append(row([":--", *["--:"] * len(table.headings)]))
    for label, values, is_reported in table.lines:
        name = f"*{markdown(label)}* (reported)" if is_reported else markdown(label)
        cells = (_cell(table, *each) for each in zip(table.headings, values, strict=True))
        lines.append(row([name, *cells]))
    blocks = ["\n".join(lines), markdown(" ".join([table.caption, *table.notes]))]
    if marks := table.sources.marks:
        blocks.append("\n".join(rf"- \[{mark}\] {markdown(said)}" for said, mark in marks.items()))
    origin = "\n".join(table.origin).replace(">", "&gt;")
    return "\n\n".join([*blocks, f"<!-- {origin} -->\n"])


def _cell(table: Table, heading: Heading, value: Measured | Cited | None) -> str:
    form = heading.column.form
    if value is None:
        return "–"
    if isinstance(value, Cited):
        return rf"*{value.number.value:{form}}* \[{value.mark}\]"
    said = marked(format(value.number.value, form), value.mark)
    said += f" ({value.number.interval(form)})" if table.intervals else ""
    if contrast := value.contrast:
        star = STAR if contrast.test.is_apart else ""
        said += f", {contrast.difference.value:+{form}}{star} ({p_value(contrast)})"
    return said


def as_csv(table: Table) -> str:
    """A row for each number, since a CSV file has no place for a comment. Further columns come
    only with what needs them."""
    chosen = table.grid.chosen
    names = NUMBER.split() + ["slice"] * bool(chosen.slice)
    names += CONTRAST.split() if table.baseline else []
    names += REPORTED.split() if table.sources.marks else []
    names = [name for name in names if table.intervals or not name.endswith(("_low", "_high"))]
    axes = {axis: f"axis_{axis}" if axis in names else axis for axis in chosen.axes}
    rows = []
    for line in table.lines:
        for heading, value in zip(table.headings, line.values, strict=True):
            if value:
                cells = _fields(table, heading, value)
                point = value.entry.point if isinstance(value, Measured) else None
                place = [point.axes.get(axis, point.sweep) for axis in axes if point]
                rows.append([*map(cells.get, names), *place])
    return csv_text([*names, *axes.values()], rows)


def _fields(table: Table, heading: Heading, value: Measured | Cited) -> dict[str, object]:
    ranking = heading.column.ranking
    found = ranking.number_id._asdict() | {"benchmark": ranking.benchmark, "version": table.version}
    if isinstance(value, Cited):
        number, is_stale = value.number, table.grid.leaderboard.has_stale_reported
        within = {each.is_within for _, each in table.grid.replications if each.reported == number}
        return found | {
            **{name: getattr(number, name) for name in ("model", "value", "source", "setting")},
            "label": number.model,
            "mark": "reported",
            "stale": "yes" if is_stale else "",
            "within_interval": "/".join(sorted("yes" if each else "no" for each in within)),
        }
    entry, ours, mark, contrast = value
    found |= {"model": entry.model, "label": entry.label, "mark": mark, "n": ours.n}
    found |= {"value": ours.value, "ci_low": ours.low, "ci_high": ours.high}
    bases = (e for e in table.grid.compared(heading.column) if e.model == table.baseline)
    is_stale = entry.is_stale or bool(contrast and any(base.is_stale for base in bases))
    found |= {"receipt": entry.digest, "stale": "yes" if is_stale else ""}
    if contrast:
        tested = table.baseline, *contrast.difference, *(f"{p:.4g}" for p in contrast.test)
        found |= zip(CONTRAST.split(), tested, strict=True)
    return found
