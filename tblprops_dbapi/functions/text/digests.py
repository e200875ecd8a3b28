"""Checksums, message digests and HMAC."""

from __future__ import annotations

from functools import lru_cache
from zlib import crc32

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import BIGINT, BINARY, INT, STRING
from tblprops_dbapi.functions.fragments import Sql, apply, case, constant, infix, let
from tblprops_dbapi.functions.python_calls import python_function
from tblprops_dbapi.functions.registry import scalar
from tblprops_dbapi.functions.rows import is_present
from tblprops_dbapi.functions.signatures import always
from tblprops_dbapi.functions.text.arguments import known
from tblprops_dbapi.functions.text.buffers import Values
from tblprops_dbapi.plan.expressions import literal

_HMAC_ALGORITHMS = ("MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512")
_DIGESTS_IN_DUCKDB = ("md5", "sha1", "sha256")
_BLOCK_BYTES = 64
_INNER_AND_OUTER_PADS = (0x36, 0x5C)


@scalar("md5", takes=(BINARY,), returns=STRING, strict=True)
def md5(data: Sql) -> Sql:
    """The MD5 digest, in hexadecimal.

    > SELECT left(md5('tide'), 8)
    97dc284c
    """
    return apply("md5", data)


@scalar("sha1", aliases=("sha",), takes=(BINARY,), returns=STRING, strict=True)
def sha1(data: Sql) -> Sql:
    """The SHA-1 digest, in hexadecimal.

    > SELECT left(sha1('tide'), 8)
    17c772d6
    """
    return apply("sha1", data)


@python_function(BINARY, INT, returns=STRING)
def _sha2(data: bytes, bits: int) -> str | None:
    import hashlib

    return hashlib.new(f"sha{bits or 256}", data).hexdigest() if bits in (0, 224, 256, 384, 512) else None


@scalar("sha2", takes=(BINARY, INT), returns=STRING, nullable=always, strict=True)
def sha2(data: Sql, bits: Sql) -> Sql:
    """The SHA-2 digest of 224, 256 (or 0), 384 or 512 bits, in hexadecimal. Any other size gives NULL.

    > SELECT left(sha2('tide', 256), 8)
    8a28929a
    """
    return apply("sha256", data) if known(bits) in (0, 256) else _sha2(data, bits)


@python_function(BINARY, returns=BIGINT, columnar=True)
def _crc32(values: Values) -> Values:
    import numpy
    import pyarrow

    return pyarrow.array(numpy.fromiter(map(crc32, values.fill_null(b"").to_numpy(zero_copy_only=False)), "i8"))


@scalar("crc32", takes=(BINARY,), returns=BIGINT, strict=True)
def checksum(data: Sql) -> Sql:
    """The CRC-32 checksum.

    > SELECT crc32('tide')
    3193316108
    """
    return let(data, lambda data: case([(is_present(data), _crc32(data))]))


@lru_cache(maxsize=16)
def _digest_name(algorithm: str) -> str | None:
    name = next((name for name in _HMAC_ALGORITHMS if algorithm.upper() in (name, name.replace("-", ""))), None)
    return name and name.replace("-", "").lower()


@python_function(BINARY, BINARY, STRING, returns=BINARY)
def _hmac(key: bytes, message: bytes, algorithm: str) -> bytes:
    from hmac import digest

    if not (name := _digest_name(algorithm)):
        problem = f"The algorithm of hmac must be one of {', '.join(_HMAC_ALGORITHMS)}."
        raise errors.spark_error("INVALID_PARAMETER_VALUE.HMAC_ALGORITHM", problem)
    if not key:
        raise errors.spark_error("INVALID_PARAMETER_VALUE.HMAC_CRYPTO_ERROR", "The key of hmac must not be empty.")
    return digest(key, message, name)


@scalar(
    "hmac",
    takes=(BINARY, BINARY, STRING),
    defaults=(literal("SHA-256", STRING),),
    folds=(0, 2),
    returns=BINARY,
    nullable=always,
    strict=True,
    folds_late=True,
)
def hmac(key: Sql, message: Sql, algorithm: Sql) -> Sql:
    """The HMAC of a message under a key, which comes first. The default algorithm is SHA-256.

    > SELECT left(hmac('pepper', 'tide'), 4)
    X'2C16D2CF'
    """
    name, secret = _digest_name(known(algorithm) or ""), known(key)
    if name not in _DIGESTS_IN_DUCKDB or not secret or len(secret) > _BLOCK_BYTES:
        return _hmac(key, message, algorithm)
    for pad in _INNER_AND_OUTER_PADS:
        block = constant(bytes(byte ^ pad for byte in secret.ljust(_BLOCK_BYTES, b"\0")), BINARY)
        message = apply("unhex", apply(name, infix("||", (block, message))))
    return message
