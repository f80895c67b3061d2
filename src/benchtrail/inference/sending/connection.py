"""How one model is reached: its headers, its proxy, its certificates and its sockets."""

import os
import socket
import ssl
import urllib.request
from collections.abc import Iterator
from urllib.parse import urlsplit

import aiohttp

from benchtrail import __version__
from benchtrail.config.headers import filled
from benchtrail.config.schema import Model, is_loopback
from benchtrail.core.errors import BenchtrailError
from benchtrail.inference import keys
from benchtrail.inference.failures import Category, Failure
from benchtrail.inference.known_errors import Cause
from benchtrail.inference.protocols import messages
from benchtrail.inference.sending import certificates

CONNECT_SECONDS = 20
REUSE_SECONDS = 4
KEEP_ALIVE_SECONDS = 30
# The variables that the openai package reads, by the header that each fills.
OF_ACCOUNT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
PLAIN_HTTP = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE")  # by the version of OpenSSL
UNTRUSTED = (
    "If an authority of your own signed it, or a proxy's, name that authority's file in "
    "SSL_CERT_FILE. If it has expired or is for another name, check `base_url` and the server."
)
NO_TLS = "That port speaks plain HTTP. Begin `base_url`, or the proxy's address, with http://."


def session(model: Model, base_url: str) -> aiohttp.ClientSession:
    """The openai package's own client has no setting for TCP keep-alive, and costs more CPU."""
    through = proxy(base_url)
    connector = aiohttp.TCPConnector(
        limit=0, keepalive_timeout=REUSE_SECONDS, ssl=trusted(base_url), socket_factory=_kept_alive
    )
    return aiohttp.ClientSession(
        connector=connector,
        headers=headers(model),
        proxy=through,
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
    scope = url.scheme if proxies.get(url.scheme) else "all"
    named = proxies.get(scope)
    if not named or is_loopback(base_url) or urllib.request.proxy_bypass(url.netloc):
        return None
    address = named if "://" in named else f"http://{named}"
    if not address.lower().startswith(("http://", "https://")):
        raise BenchtrailError(
            f"{scope.upper()}_PROXY names a {address.partition('://')[0]} proxy, and benchtrail "
            f"takes only HTTP ones. Set {url.scheme}_proxy to one, or add {url.hostname} to "
            "no_proxy to go without."
        )
    return address


def trusted(base_url: str) -> ssl.SSLContext:
    """The certificates to check a server and its proxy against. Plain HTTP needs none."""
    if not any(url.lower().startswith("https") for url in (base_url, proxy(base_url) or "")):
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return certificates.trusted()


def failure(error: BaseException) -> Failure:
    """Why no connection was made. Waiting mends neither a certificate nor a login."""
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError) and hasattr(cause, "verify_message"):
            problem = f"the server's certificate is not trusted ({cause.verify_message})"
            return Failure(Category.FATAL, problem, remedy=UNTRUSTED)
        if isinstance(cause, ssl.SSLError) and getattr(cause, "reason", None) in PLAIN_HTTP:
            return Failure(Category.FATAL, "the server does not speak TLS", remedy=NO_TLS)
    if isinstance(error, aiohttp.ClientHttpProxyError):  # its own words name the proxy's address
        why = f"{error.status} {error.message}"
    else:
        why = str(error.__cause__ or error)
    if why.startswith("407 "):
        return Failure(Category.FATAL, "the proxy wants a login", remedy=Cause.PROXY_LOGIN.value)
    return Failure(Category.UNREACHABLE, f"no connection ({why})")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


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
    spelt = {name.lower(): name for name in sent}  # the model's own replace ours, in any case
    own = filled(model.headers).items()
    return sent | {spelt.get(name.lower(), name): value for name, value in own}
