"""What `provider:` stands for. A model's own entry overrides any of it."""

from typing import Any, NamedTuple

MB = 1_000_000
PNG_JPEG = ["png", "jpeg"]

PRESETS: dict[str, dict[str, Any]] = {
    "openai": {
        "base_url": "https://api.openai.com/v1",
        "api_key_env": "OPENAI_API_KEY",
        "token_limit_name": "max_completion_tokens",
        "image_limits": {"max_count": 500, "max_total_bytes": 50 * MB},
    },
    "anthropic": {
        "base_url": "https://api.anthropic.com/v1",
        "api_key_env": "ANTHROPIC_API_KEY",
        "image_limits": {
            "max_count": 100,
            "max_bytes": 5 * MB,
            "max_total_bytes": 30 * MB,
            "max_side": 8000,
            "many": 20,
            "max_side_if_many": 2000,
        },
    },
    "gemini": {
        "base_url": "https://generativelanguage.googleapis.com/v1beta/openai",
        "api_key_env": "GEMINI_API_KEY",
        "image_limits": {"max_count": 3600, "max_total_bytes": 19 * MB},
    },
    "openrouter": {"base_url": "https://openrouter.ai/api/v1", "api_key_env": "OPENROUTER_API_KEY"},
    "azure": {"api_key_env": "AZURE_OPENAI_API_KEY", "token_limit_name": "max_completion_tokens"},
    "mistral": {"base_url": "https://api.mistral.ai/v1", "api_key_env": "MISTRAL_API_KEY"},
    "dashscope": {
        "base_url": "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        "api_key_env": "DASHSCOPE_API_KEY",
    },
    "vllm": {"base_url": "http://localhost:8000/v1", "image_limits": {"max_count": 999}},
    "sglang": {"base_url": "http://localhost:30000/v1"},
    "llamacpp": {"base_url": "http://localhost:8080/v1", "image_limits": {"formats": PNG_JPEG}},
    "ollama": {"base_url": "http://localhost:11434/v1", "swaps_weights": True},
}


class Ceiling(NamedTuple):
    """The largest image that a provider takes."""

    patches: int | None = None
    bytes: int | None = None  # after base64


# Unlike `image_limits`, these are no settings of a result: they choose what is sent where no reply
# to the whole image is stored. Stored replies are found by these figures, so never change one.
CEILINGS = {
    **dict.fromkeys(("openai", "azure"), Ceiling(patches=30_000)),
    "dashscope": Ceiling(bytes=10 * MB),
}
WITH_BATCHES = ("openai", "anthropic", "azure")
# Parameters that a provider's layer for chat accepts, and does nothing with.
IGNORED = {
    "anthropic": (
        *("reasoning_effort", "seed", "response_format", "logprobs"),
        *("frequency_penalty", "presence_penalty"),
    )
}


def preset_name(written: str) -> str:
    """`llama.cpp`, `llama-cpp` and `OpenAI` are all understood."""
    return "".join(filter(str.isalnum, written)).lower()
