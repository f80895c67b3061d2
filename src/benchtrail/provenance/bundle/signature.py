"""Signs and verifies a statement with OpenSSH's `ssh-keygen -Y`."""

import base64
import binascii
import subprocess
from pathlib import Path

from benchtrail.core.errors import BenchtrailError

NAMESPACE = "benchtrail"
START = b"SSHSIG\0\0\0\1"


def sign(statement: bytes, key: Path) -> bytes:
    done = _keygen("sign", statement, "-f", str(key), "-n", NAMESPACE)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().splitlines()[-1:]
        raise BenchtrailError(f"{key} cannot sign ({''.join(said)}). Give an SSH private key.")
    return done.stdout


def is_intact(statement: bytes, signature: Path) -> bool:
    """Whether some key made it for this statement."""
    lines = signature.read_bytes().split(b"\n")
    try:  # ssh-keygen would overlook a change to the wrapping
        body = b"".join(lines[1:-2])
        blob = base64.b64decode(body, validate=True)
    except binascii.Error:
        return False
    is_plain = (
        lines[-2:] == [b"-----END SSH SIGNATURE-----", b""] and base64.b64encode(blob) == body
    )
    checking = ("-n", NAMESPACE, "-s", str(signature))
    return (
        is_plain
        and blob.startswith(START)
        and not _keygen("check-novalidate", statement, *checking).returncode
    )


def signers(statement: bytes, signature: Path, allowed: Path) -> list[str]:
    """The names under which `allowed` has the key that signed."""
    if not allowed.is_file():
        raise BenchtrailError(f"There is no file {allowed}. Each of its lines is a name and a key.")
    given = ("-f", str(allowed), "-s", str(signature))
    names = _keygen("find-principals", b"", *given).stdout.decode(errors="replace").splitlines()
    return [
        name
        for name in names
        if not _keygen("verify", statement, *given, "-n", NAMESPACE, "-I", name).returncode
    ]


def _keygen(action: str, given: bytes, *options: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["ssh-keygen", "-Y", action, *options], input=given, capture_output=True
        )
    except FileNotFoundError:
        raise BenchtrailError("Signatures need ssh-keygen. Install OpenSSH's client.") from None
