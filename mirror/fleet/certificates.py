"""The TLS certificate that a fleet shares. Every member presents it, and trusts no other."""

import os
import secrets
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from distributed import Security

from mirror.output.files import write_private_file
from mirror.values.errors import MirrorError

_LIFETIME = timedelta(days=365)
# Another machine's clock may be behind ours.
_CLOCK_SKEW = timedelta(days=1)
_MAKE_ONE = "Create one with `mirror fleet certificate FILE`."


def create_certificate(path: Path) -> datetime:
    """Write a new key and its self-signed certificate. Returns when it expires."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN=mirror fleet {secrets.token_hex(4)}")
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - _CLOCK_SKEW)
        .not_valid_after(now + _LIFETIME)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    refusal = f"{path} exists, and is never overwritten. Name a new file."
    write_private_file(path, certificate.public_bytes(pem) + secret, if_exists=refusal)
    return certificate.not_valid_after_utc


def load_security(certificate: str | os.PathLike[str]) -> Security:
    """TLS in which each side must prove that it holds this file's key."""
    path = Path(certificate).absolute()
    try:
        expires = x509.load_pem_x509_certificate(path.read_bytes()).not_valid_after_utc
        # With a password, OpenSSL fails on an encrypted key instead of asking for one.
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(path, password="")
    except (ValueError, ssl.SSLError) as error:
        raise MirrorError(f"{path} is not a certificate with its key. {_MAKE_ONE}") from error
    except OSError as error:
        raise MirrorError(f"Cannot read the certificate {path}: {error.strerror}.") from error
    if expires < datetime.now(UTC):
        raise MirrorError(f"The certificate {path} expired on {expires:%Y-%m-%d}. {_MAKE_ONE}")
    files = {
        f"tls_{role}_{part}": str(path)
        for role in ("client", "scheduler", "worker")
        for part in ("cert", "key")
    }
    return Security(
        require_encryption=True,
        tls_ca_file=str(path),
        tls_min_version=ssl.TLSVersion.TLSv1_3,
        **files,
    )
