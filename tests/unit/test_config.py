import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from benchtrail.config import schema, yaml_file
from benchtrail.core.errors import BenchtrailError
from benchtrail.project import Project
from benchtrail.provenance.jobs import Jobs
from benchtrail.provenance.staleness import stale_jobs

GOOD = """\
benchmarks:
  nmr: {source: sample}
models:
  m:
    model: café
    base_url: http://127.0.0.1:9/v1
"""
ALIAS_BOMB = "[&a0 [x], " + ", ".join(f"&a{n + 1} [*a{n}, *a{n}]" for n in range(30)) + "]"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config").mkdir()

    def load(content):
        (tmp_path / "config/config.yaml").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        stale_jobs(jobs := Jobs(Project.load()))
        return jobs.project.config

    return load


@pytest.mark.parametrize(
    "saved",
    [
        GOOD.encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        GOOD.encode("cp1252"),
        GOOD.replace("\n", "  \r\n\r\n"),
        f"# Mine\n---\n{GOOD}judges:\n...\n",
        GOOD.replace("/v1", "/v1/chat/completions"),
        GOOD.replace("    model: café", "    <<: {model: café}"),
        GOOD.replace("    model: café", "    <<: {model: café}\n    <<: [{model: other}]"),
    ],
)
def test_saved_forms(load, saved):
    assert load(saved) == load(GOOD)


@pytest.mark.parametrize("style", [None, "'", '"', "|", ">"])
def test_a_text_is_the_same_in_every_style(tmp_path, style):
    """An altered prompt would be bought again."""

    @given(st.text("ab é猫\n\t:#'\"\\{}-0", min_size=1, max_size=80))
    def check(text):
        written = yaml.safe_dump({"t": text}, default_style=style, width=12, allow_unicode=True)
        (path := tmp_path / "c.yaml").write_text(written, "utf-8")
        assert yaml_file.read(path, "c.yaml").values == {"t": text}

    check()


def test_a_key_and_a_tagged_value_stay_text(load):
    models = load(GOOD.replace("  m:", "  null:") + "    params: {a: !!str true}").models
    assert models["null"].params == {"a": "true"}


def test_values_stay_as_typed_outside_params(load):
    model = load(
        GOOD + "    revision: 007\n    label: 2.50\n    deployment: no\n"
        "    params: {a: 1e-3, b: '1', c: false, d: 007, "
        "e: Off, f: 1_000, g: '', h: [0, ~, 2026-01-31]}"
    ).models["m"]
    assert (model.revision, model.label, model.deployment) == ("007", "2.50", "no")
    assert list(model.params.values()) == [
        *(0.001, "1", False, "007", False, 1000, ""),
        [0, None, "2026-01-31"],
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("models", "modles", r":3: modles: unknown key. Did you mean 'models'"),
        ("source", "sorce", r":2: benchmarks.nmr.sorce: .*'source'"),
        ("nmr:", "nrm:", r":2: .*no benchmark type 'nrm'"),
        ("sample", "sample, tasks: [path_tracin]", "Did you mean 'path_tracing'"),
        ("sample", "sample, limit: 0", "limit: this should be greater"),
        ("sample", "sample, judge: j", "judge: unknown key"),
        ("nmr: {", "mmtr: {judge: j, ", "no judge 'j'"),
        ("nmr: {", "armbench: {tools: maybe, ", "tools: .*native"),
        ("sample", "smaple", "no folder smaple"),
        ("  m:", "  gpt-4.1:", "Try 'gpt-4-1'"),
        ("http://", "", "full address"),
        ("http://", "http://me:secret@", "cannot hold a login"),
        ("/v1", "/v1\n    api_key_env: sk-secret", "never the key itself"),
        ("/v1", "/v1\n    provider: openia", "Did you mean 'openai'"),
        ("/v1", "/v1\n    model: again", ':7: the key "model" is there twice'),
        ("/v1", "/v1\n    benchmarks: [mmtr]", "no benchmark 'mmtr'"),
        ("/v1", "/v1\n    params: {n: 5}", "`repeats`"),
        ("/v1", "/v1\n    params: {max_tokens: 4k}", "must be a number"),
        (
            "nmr: {source: sample",
            "custom: {source: ., scorer: number, relative_tolerance: 5",
            "fraction",
        ),
        (
            "/v1",
            "/v1\n    overrides: {nmr: {system: prompts/gone.txt}}",
            "no file config/prompts/gone.txt",
        ),
        ("/v1", "/v1\n    overrides: {nmr: {prompt: Count them.}}", "leaves the question out"),
        ("/v1", "/v1\nmax_cost: 5", "needs `prices`"),
        ("base_url: http://127.0.0.1:9/v1", "serve: vllm serve", "must pass {port}"),
        ("    base_url: http://127.0.0.1:9/v1", "", "add `base_url`"),
        ("    model", "\tmodel", ":5: .*not tabs"),
        ("    model: ", "    model:\xa0", "no-break spaces"),
        ("source: sample", "source:sample", "space after the colon"),
        ("/v1", "/v1\n    temperature: 1", "under `params`"),
        ("/v1", "/v1\n    prompt: Be brief.", "under `overrides`"),
        ("/v1", "/v1\npublish: true", "under `report`"),
        ("/v1", "/v1\n    api_key_env: $KEY", "bare name"),
        ("/v1", "/v\u200b1", "invisible character"),
        ("nmr: {", "mmtr: {judge: m, ", "Add it under `judges`"),
        ("café", "&a [*a]", "valid string"),
        ("café", ALIAS_BOMB, "alias that repeats itself"),
        ("café", "{{model}}", "quotes around text that starts with a brace"),
        ("café", "[" * 5000, "not valid YAML"),
        (GOOD, "", "write one document"),
    ],
    ids=lambda text: text[:24],
)
@pytest.mark.slow
def test_a_bad_config_is_refused_in_one_line(load, old, new, message):
    with pytest.raises(BenchtrailError, match=message) as caught:
        load(GOOD.replace(old, new))
    assert re.fullmatch("config/config.yaml.*", str(caught.value)) and "secret" not in str(
        caught.value
    )


@pytest.mark.parametrize(
    ("entry", "doubts"),
    [
        ("params: {temprature: 1, max_token: 5}", ["'temperature'", "'max_tokens'"]),
        ("overrides: {nmr: {params: {extra_body: {top_k: 1}}}}", ["directly under `params`"]),
        ("params: {top_k: 1, min_p: 0, min_tokens: 1, reasoning: {}, max_tokens: 5}", []),
        ("provider: gemini\n    params: {extra_body: {google: {}}}", []),
    ],
)
def test_parameters_that_a_server_would_ignore_are_doubted(load, entry, doubts):
    load(f"{GOOD}    {entry}\n")
    for found, doubt in zip(Project.load().doubts(), doubts, strict=True):
        assert found.startswith("config/config.yaml:7: models.m.") and doubt in found


def test_a_blank_address_leaves_the_providers():
    model = schema.Model.model_validate({"model": "m", "provider": "openai", "base_url": None})
    assert model.base_url == "https://api.openai.com/v1"
