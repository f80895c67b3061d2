"""The page's main path in Firefox, driven through WebDriver BiDi."""

import asyncio
import json
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import pytest

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX and not os.environ.get("CI"), reason="needs Firefox")

MAIN_PATH = """(async () => {
  const until = async (find) => {
    for (let tries = 0; tries < 600; tries++) {
      const found = main.dataset.shown === location.hash && find();
      if (found) return found;
      await new Promise((done) => setTimeout(done, 50));
    }
    throw new Error(`waited in vain for ${find} at ${location.hash}: ${main.innerText}`);
  };
  const one = (selector, text = "") =>
    until(() => [...main.querySelectorAll(selector)].find((e) => e.textContent.includes(text)));
  const seen = [];
  await until(() => window.Chart && Chart.getChart(main.querySelector("canvas")));
  (await one("a.figure", "87.5")).click();
  (await one("a.line")).click();
  seen.push((await one(".reply mark")).textContent, (await one("[role=status]")).textContent);
  (await one("#step1")).click();
  seen.push((await one("[role=status]", "2 of")).textContent);
  (await one("a", "Trace this score")).click();
  await one(".chain");
  location.hash = "#/samples?b=nmr&model=alpha";
  (await one("a.line")).click();
  await one(".reply .katex");
  await until(() => main.querySelector(".picture img").naturalWidth);
  seen.push((await document.fonts.load("1em KaTeX_Main")).length > 0);
  return JSON.stringify(seen);
})()"""


async def evaluate(address, url, script):
    async with (
        aiohttp.ClientSession() as session,
        session.ws_connect(f"{address}/session") as socket,
    ):

        async def call(method, **params):
            await socket.send_json({"id": 1, "method": method, "params": params})
            return (await socket.receive_json(timeout=120))["result"]

        await call("session.new", capabilities={})
        context = (await call("browsingContext.create", type="tab"))["context"]
        await call("browsingContext.navigate", context=context, url=url, wait="complete")
        target = {"context": context}
        return await call("script.evaluate", expression=script, target=target, awaitPromise=True)


def test_from_a_number_to_its_replies_and_its_trace(shown, tmp_path):
    (tmp_path / "user.js").write_text('user_pref("network.dns.disabled", true);\n')
    command = [FIREFOX, "--headless", "--no-remote", "--profile", tmp_path]
    with subprocess.Popen(
        [*command, "--remote-debugging-port", "0"],
        stderr=subprocess.PIPE, text=True, env=os.environ | {"HOME": str(tmp_path)},
    ) as firefox:  # fmt: skip
        try:
            address = next(
                found[0] for line in firefox.stderr if (found := re.search(r"ws://\S+", line))
            )
            url = f"{(shown / 'results/report/index.html').as_uri()}#/leaderboard?b=quiz"
            with ThreadPoolExecutor(1) as own_thread:  # Playwright may keep a loop in this one
                outcome = own_thread.submit(asyncio.run, evaluate(address, url, MAIN_PATH)).result()
        finally:
            firefox.terminate()
    assert outcome["type"] == "success", outcome
    assert json.loads(outcome["result"]["value"]) == ["WRONGWORD", "1 of 8", "2 of 8", True]
