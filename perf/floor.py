"""The least that any harness must do: read, encode and post. floor.py URL FOLDER"""

import asyncio
import base64
import sys
from pathlib import Path

import aiohttp

BODY = (
    b'{"model":"mock","messages":[{"role":"user","content":[{"type":"image_url","image_url":'
    b'{"url":"data:image/jpeg;base64,%s"}},{"type":"text","text":"What is shown?"}]}]}'
)


async def main(url: str, folder: str) -> None:
    paths = Path(folder, "images").iterdir()

    async def work() -> None:
        for path in paths:
            body = BODY % base64.b64encode(path.read_bytes())
            async with session.post(f"{url}/chat/completions", data=body) as reply:
                await reply.json()

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(work() for _ in range(64)))


asyncio.run(main(*sys.argv[1:]))
