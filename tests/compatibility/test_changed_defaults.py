"""0.2.0 made the archive under each default that has changed. Nothing listens at its address."""

import pytest

from benchtrail.core.errors import BenchtrailError

PINS = ["wording: ours", "all_images: true", "encoding: cp1252", "image_limits: {max_"]


@pytest.fixture
def ws(unpack):
    return unpack("0.2.0-old-defaults.tar.xz")


def test_it_opens_but_nothing_is_sent_until_the_config_chooses(ws):
    assert ws.benchtrail("table", "--format", "csv").count("\n") == 1 + 4
    for command in ("plan", "check"):
        said = ws.benchtrail(command, status=3)
        assert all(pin in said for pin in PINS) and "`wording: authors`" in said
    ws.write("Snakefile", "from benchtrail import SNAKEFILE\ninclude: SNAKEFILE\n")  # as in a clone
    assert "`benchtrail upgrade` writes the old values" in ws.snakemake(status=1)


def test_upgrade_pins_the_old_values_and_nothing_is_bought(ws):
    stored = ws.figures()
    assert ws.benchtrail("upgrade").count("Pinned") == 4
    assert "# A comment of the user's." in (ws / "config/config.yaml").read_text()
    assert "It got 0 new replies" in ws.snakemake()
    assert ws.figures() == stored and "Every number follows" in ws.benchtrail("audit")


def test_without_its_pin_the_new_default_holds(ws):
    ws.benchtrail("upgrade")
    ws.evaluate()
    ws.edit("config/config.yaml", "all_images: true", "")
    cells = ws.benchtrail("plan", "--json")["cells"]
    assert {cell["benchmark"] for cell in cells if cell["to_send"]} == {"mmmu"}
    ws.edit("config/config.yaml", "wording: ours", "")
    with pytest.raises(BenchtrailError, match="authors' prompts could not be fetched"):
        ws.project()


def test_a_renamed_benchmark_keeps_its_old_default(ws):
    ws.edit("config/config.yaml", "  mmmu:\n", "  renamed:\n    type: mmmu\n")
    assert "benchmarks.renamed: `all_images: true`" in ws.benchtrail("upgrade")
    assert ws.benchtrail("plan", "--json")["to_send"] == 0


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "{type: custom, source: czech}\n  wide: {",
            "&t {type: custom, source: czech}\n  wide: {<<: *t, ",
        ),
        ("    model: m\n", "    model: m\n    label: 12e3456\n"),
        ("    image_limits:\n", "    image_limits:\n---\n"),
    ],
)
def test_a_config_that_cannot_be_edited_safely_is_left_to_its_user(ws, old, new):
    ws.edit("config/config.yaml", old, new)
    before = (ws / "config/config.yaml").read_text()
    said = ws.benchtrail("upgrade")
    assert "cannot be edited safely" in said and all(pin in said for pin in PINS)
    assert (ws / "config/config.yaml").read_text() == before
