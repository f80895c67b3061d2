"""How one model is reached: its headers, its proxy, its certificates and its sockets."""

import os
import socket
import ssl
import urllib.request
from urllib.parse import urlsplit

import aiohttp

from benchtrail import __version__
from benchtrail.config.schema import Model, is_loopback
from benchtrail.core.errors import BenchtrailError
from benchtrail.inference import keys
from benchtrail.inference.protocols import messages

CONNECT_SECONDS = 20
REUSE_SECONDS = 4
KEEP_ALIVE_SECONDS = 30
# The variables that the openai package reads, by the header that each fills.
OF_ACCOUNT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


def session(model: Model, base_url: str) -> aiohttp.ClientSession:
    """The openai package's own client has no setting for TCP keep-alive, and costs more CPU."""
    connector = aiohttp.TCPConnector(
        limit=0, keepalive_timeout=REUSE_SECONDS, ssl=trusted(base_url), socket_factory=_kept_alive
    )
    return aiohttp.ClientSession(
        connector=connector,
        headers=headers(model),
        proxy=proxy(base_url),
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


def proxy(base_url: str) -> str | None:
    url = urlsplit(base_url)
    proxies = urllib.request.getproxies()
    named = proxies.get(url.scheme) or proxies.get("all")
    if not named or is_loopback(base_url) or urllib.request.proxy_bypass(url.netloc):
        return None
    return named if "://" in named else f"http://{named}"


def trusted(base_url: str) -> ssl.SSLContext:
    """The certificates to check a server against. Plain HTTP needs none."""
    if not base_url.lower().startswith("https"):
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    import httpx2

    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        raise BenchtrailError(
            f"the certificates cannot be loaded ({error.strerror}). Correct or unset SSL_CERT_FILE."
        ) from None


def headers(model: Model) -> dict[str, str]:
    key = keys.api_key(model) or "none"
    sent = {
        "Accept": "application/json",
        "Authorization": f"Bearer {key}",
        "User-Agent": f"benchtrail/{__version__}",
    }
    if model.api_key_env == "OPENAI_API_KEY":  # no other provider is told of that account
        sent |= {name: os.environ[held] for name, held in OF_ACCOUNT.items() if os.getenv(held)}
    if model.api == "messages":
        sent |= {"anthropic-version": messages.VERSION, "x-api-key": key}
    return sent
