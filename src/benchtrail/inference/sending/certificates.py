"""The certificate authorities that an endpoint is checked against."""

import os
import ssl

from benchtrail.core.errors import BenchtrailError

AUTHORITIES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")  # as requests and curl read them


def trusted() -> ssl.SSLContext:
    import httpx2

    variable = "SSL_CERT_FILE"
    try:
        context = httpx2.create_ssl_context()
        for variable in filter(os.getenv, AUTHORITIES):
            path = os.environ[variable]
            context.load_verify_locations(**{"capath" if os.path.isdir(path) else "cafile": path})
    except OSError as error:
        raise BenchtrailError(
            f"the certificates cannot be loaded ({error.strerror}). Correct or unset {variable}."
        ) from None
    return context
