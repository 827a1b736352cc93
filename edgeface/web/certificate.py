"""A self-signed certificate, for an installation that has no other."""

import ipaddress
import os
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from edgeface.store.clock import EARLIEST


def self_signed(path: Path, names: Collection[str]) -> str:
    """Makes the file, with key and certificate, unless it exists. Returns its SHA-256 fingerprint."""
    if not path.exists():
        key = ec.generate_private_key(ec.SECP256R1())
        subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "edgeface")])
        hosts: list[x509.GeneralName] = [
            x509.DNSName(name) for name in sorted(names) if name.isascii()
        ]
        hosts.append(x509.IPAddress(ipaddress.ip_address("127.0.0.1")))
        # Fixed dates, since the board's clock may be wrong as it first starts.
        certificate = (
            x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
            .not_valid_before(EARLIEST)
            .not_valid_after(datetime(2099, 1, 1, tzinfo=UTC))
            .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
            .sign(key, hashes.SHA256())
        )
        pem, partial = serialization.Encoding.PEM, path.with_suffix(".partial")
        secret = key.private_bytes(
            pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        partial.touch(mode=0o600)
        with partial.open("wb") as file:
            file.write(secret + certificate.public_bytes(pem))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    return x509.load_pem_x509_certificate(path.read_bytes()).fingerprint(hashes.SHA256()).hex(":")
