"""The HTTP session for one model: its headers, its proxy, its certificates and its sockets."""

import socket
import ssl
import urllib.request
from urllib.parse import urlsplit

import aiohttp
import httpx2

from benchtrail import __version__
from benchtrail.config.schema import Model, is_loopback
from benchtrail.errors import BenchtrailError
from benchtrail.inference import keys
from benchtrail.inference.protocols import messages

CONNECT_SECONDS, REUSE_SECONDS, KEEP_ALIVE_SECONDS = 20, 4, 30
OF_ACCOUNT = "OpenAI-Organization", "OpenAI-Project"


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
    key = keys.api_key(model) or "none"
    headers = {
        "Accept": "application/json",
        "Authorization": f"Bearer {key}",
        "User-Agent": f"benchtrail/{__version__}",
    }
    if model.api_key_env == "OPENAI_API_KEY":
        headers |= _of_openai_account(key, base_url)
    if model.api == "messages":
        headers |= {"anthropic-version": messages.VERSION, "x-api-key": key}
    return headers


def _of_openai_account(key: str, base_url: str) -> dict[str, str]:
    """The organization and the project that its own package would name. No other key gets them."""
    import openai

    unused = httpx2.Client(transport=httpx2.BaseTransport())  # a real one would try the proxies
    known = openai.OpenAI(api_key=key, base_url=base_url, http_client=unused).default_headers
    return {name: value for name in OF_ACCOUNT if isinstance(value := known.get(name), str)}
