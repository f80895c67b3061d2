# One model, asked in three ways. Copy this folder to `agents/` in a workspace, and this file to
# `config/config.yaml`. Then give your own model and address.

benchmarks:
  nmr: {source: sample}

models:
  plain: &model
    model: Qwen/Qwen3-VL-8B-Instruct
    base_url: http://localhost:8000/v1
  second-look:
    <<: *model
    python: agents/second_look.py:solve
    args: {hint: Describe the picture row by row.}
  with-tools:
    <<: *model
    tools: [zoom, python, "agents/rotate.py:rotate"]
