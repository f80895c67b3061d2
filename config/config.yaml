# config/README.md explains every key.

benchmarks:
  # `sample` is a small drawn release. For the official data, write `source: hub`.
  nmr: {source: sample}
  zerobench: {source: sample}
  mmtr: {source: sample}
  armbench: {source: sample}

models:
  # Runs on this machine's CPU, and needs the `local` extra.
  smolvlm:
    model: HuggingFaceTB/SmolVLM-256M-Instruct
    revision: d039ab0d4b9311b617e8ffec1d06c8464364aeb3
    serve: "benchtrail serve-local {model} --revision {revision} --port {port}"
    label: SmolVLM-256M
    concurrency: 1
    params: {max_tokens: 32}

  # Your own endpoint:
  # qwen:
  #   model: Qwen/Qwen3-VL-8B-Instruct
  #   base_url: http://localhost:8000/v1
  #   api_key_env: QWEN_KEY
  #   concurrency: 64
