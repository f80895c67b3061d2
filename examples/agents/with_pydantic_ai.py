"""An agent in a framework. Its Python needs `pydantic-ai-slim[openai]` and `pillow`."""

import io

from pydantic_ai import Agent, BinaryContent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider


async def solve(sample):
    provider = OpenAIProvider(base_url=sample.base_url, api_key="unused")
    agent = Agent(OpenAIChatModel(sample.model, provider=provider))
    result = await agent.run([*map(as_png, sample.images), sample.prompt])
    return result.output


def as_png(image):
    image.save(file := io.BytesIO(), "png")
    return BinaryContent(file.getvalue(), media_type="image/png")
