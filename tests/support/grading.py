import csv


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(path, rows, encoding="utf-8", **dialect):
    with open(path, "w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def graded(path):
    """The sheet's rows, as a strict grader fills them in."""
    return [
        row | {"right": "yes" if row["reference"] in row["response"] else "no"}
        for row in rows_of(path)
    ]
