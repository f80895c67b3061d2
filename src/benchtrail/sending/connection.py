"""The HTTP session for one model: its headers, its proxy, its certificates and its sockets."""

import os
import re
import socket
import ssl
import urllib.request
from urllib.parse import urlsplit

import aiohttp
import httpx2
import openai

from benchtrail.config.schema import Model, is_loopback
from benchtrail.errors import BenchtrailError
from benchtrail.inference import keys
from benchtrail.inference.protocols import messages

CONNECT_SECONDS, REUSE_SECONDS, KEEP_ALIVE_SECONDS = 20, 4, 30
# No endpoint needs to know about this machine, and each request says its own type.
LEFT_OUT = re.compile("X-Stainless-(OS|Arch|Runtime|Async)|Content-Type")


def session(model: Model, base_url: str) -> aiohttp.ClientSession:
    """The openai package's own client has no setting for TCP keep-alive, and costs more CPU."""
    trusted = _trusted() if base_url.lower().startswith("https") else True
    connector = aiohttp.TCPConnector(
        limit=0, keepalive_timeout=REUSE_SECONDS, ssl=trusted, socket_factory=_kept_alive
    )
    return aiohttp.ClientSession(
        connector=connector,
        headers=_headers(model, base_url),
        proxy=_proxy(base_url),
        timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
    )


def _kept_alive(address: aiohttp.AddrInfoType) -> socket.socket:
    """Routers drop a connection that is silent while a model thinks."""
    made = socket.socket(*address[:3])
    made.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):  # the second is macOS's
        if hasattr(socket, name):
            made.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), KEEP_ALIVE_SECONDS)
    return made


def _proxy(base_url: str) -> str | None:
    url, proxies = urlsplit(base_url), urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or is_loopback(base_url) or urllib.request.proxy_bypass(url.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _trusted() -> ssl.SSLContext:
    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        raise BenchtrailError(
            f"the certificates cannot be loaded ({error.strerror}). Correct or unset SSL_CERT_FILE."
        ) from None


def _headers(model: Model, base_url: str) -> dict[str, str]:
    # The package reads OPENAI_* and would send them to any address.
    key = keys.api_key(model) or "none"
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if "OPENAI_" in name}
    own = hidden if model.api_key_env == "OPENAI_API_KEY" else {}
    try:
        api = openai.AsyncOpenAI(
            base_url=base_url,
            api_key=key,
            organization=own.get("OPENAI_ORG_ID"),
            project=own.get("OPENAI_PROJECT_ID"),
            http_client=httpx2.AsyncClient(transport=httpx2.AsyncBaseTransport()),  # never used
        )
    finally:
        os.environ.update(hidden)
    headers = api.default_headers | api.auth_headers
    if model.api == "messages":
        headers |= {"anthropic-version": messages.VERSION, "x-api-key": key}
    return {n: v for n, v in headers.items() if isinstance(v, str) and not LEFT_OUT.match(n)}
