"""AES encryption, by the `cryptography` package. As in Spark, the initialization vector leads the ciphertext."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import lru_cache

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import BINARY, BOOLEAN, STRING
from tblprops_dbapi.functions.fragments import Sql, constant
from tblprops_dbapi.functions.python_calls import python_function
from tblprops_dbapi.functions.registry import F, scalar
from tblprops_dbapi.functions.signatures import always
from tblprops_dbapi.plan.expressions import literal

# Each mode's padding, and the size of its initialization vector.
_MODES = {"ECB": ("PKCS", 0), "CBC": ("PKCS", 16), "GCM": ("NONE", 12)}
_BLOCK_BITS = 128


class _Cipher:
    """A key in one mode, set up once for all the rows that use it."""

    def __init__(self, key: bytes, mode: str, padding: str, has_associated_data: bool) -> None:
        try:
            from cryptography.exceptions import InvalidTag
            from cryptography.hazmat.primitives.ciphers.aead import AESGCM
        except ImportError:
            raise errors.missing_extra("AES encryption", "aes") from None
        self._key, self._mode, self._failures = key, mode.upper(), (InvalidTag, ValueError)
        usual_padding, self.vector_size = _MODES.get(self._mode, (None, 0))
        if usual_padding is None or padding.upper() not in (usual_padding, "DEFAULT"):
            message = "AES takes the mode ECB or CBC with the padding PKCS, or GCM with NONE."
            raise errors.spark_error("UNSUPPORTED_FEATURE.AES_MODE", message)
        if len(key) not in (16, 24, 32):
            raise errors.spark_error("INVALID_PARAMETER_VALUE.AES_KEY_LENGTH", "An AES key has 16, 24 or 32 bytes.")
        if has_associated_data and self._mode != "GCM":
            raise errors.spark_error("UNSUPPORTED_FEATURE.AES_MODE_AAD", "Only the mode GCM takes associated data.")
        self._authenticated = AESGCM(key) if self._mode == "GCM" else None

    def encrypt(self, vector: bytes, data: bytes, associated: bytes) -> bytes:
        if self._authenticated:
            return self._authenticated.encrypt(vector, data, associated)
        return self._by_blocks(vector, data, encrypts=True)

    def decrypt(self, vector: bytes, data: bytes, associated: bytes) -> bytes:
        try:
            if self._authenticated:
                return self._authenticated.decrypt(vector, data, associated)
            is_empty = not data and len(vector) == self.vector_size
            return data if is_empty else self._by_blocks(vector, data, encrypts=False)
        except self._failures:
            message = "The data cannot be decrypted with this key and mode."
            raise errors.spark_error("INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR", message) from None

    def _by_blocks(self, vector: bytes, data: bytes, encrypts: bool) -> bytes:
        from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
        from cryptography.hazmat.primitives.padding import PKCS7

        cipher = Cipher(algorithms.AES(self._key), modes.CBC(vector) if self._mode == "CBC" else modes.ECB())
        blocks = PKCS7(_BLOCK_BITS)
        for step in (blocks.padder(), cipher.encryptor()) if encrypts else (cipher.decryptor(), blocks.unpadder()):
            data = step.update(data) + step.finalize()
        return data


_cipher = lru_cache(maxsize=4)(_Cipher)


@python_function(BINARY, BINARY, STRING, STRING, BINARY, BINARY, returns=BINARY)
def _encrypt(data: bytes, key: bytes, mode: str, padding: str, vector: bytes, associated: bytes) -> bytes:
    cipher = _cipher(key, mode, padding, bool(associated))
    if vector and not cipher.vector_size:
        raise errors.spark_error("UNSUPPORTED_FEATURE.AES_MODE_IV", "The mode ECB takes no initialization vector.")
    if vector and len(vector) != cipher.vector_size:
        message = f"The initialization vector of the mode {mode} has {cipher.vector_size} bytes."
        raise errors.spark_error("INVALID_PARAMETER_VALUE.AES_IV_LENGTH", message)
    vector = vector or os.urandom(cipher.vector_size)
    return vector + cipher.encrypt(vector, data, associated)


@python_function(BINARY, BINARY, STRING, STRING, BINARY, BOOLEAN, returns=BINARY)
def _decrypt(data: bytes, key: bytes, mode: str, padding: str, associated: bytes, is_try: bool) -> bytes | None:
    try:
        cipher = _cipher(key, mode, padding, bool(associated))
        return cipher.decrypt(data[: cipher.vector_size], data[cipher.vector_size :], associated)
    except errors.DatabaseError as failure:
        if is_try and failure.condition:
            return None
        raise


def _declare_cipher(name: str, binary_options: int, folds_late: bool = False) -> Callable[[F], F]:
    defaults = ("GCM", "DEFAULT", *[""] * binary_options)
    return scalar(
        name,
        takes=(BINARY, BINARY, STRING, STRING, *[BINARY] * binary_options),
        defaults=tuple(literal(default, STRING) for default in defaults),
        folds_late=folds_late,
        returns=BINARY,
        nullable=always,
        strict=True,
    )


@_declare_cipher("aes_encrypt", 2)
def encrypt(*arguments: Sql) -> Sql:
    """Data encrypted with a key, in the mode GCM, CBC or ECB. A padding, a vector and associated data may follow.

    > SELECT aes_encrypt('tide', 'sixteen byte key', 'ECB')
    X'C22FD4A1BBE300DF504340E236F1948C'
    """
    return _encrypt(*arguments)


@_declare_cipher("aes_decrypt", 1, folds_late=True)
def decrypt(*arguments: Sql) -> Sql:
    """What aes_encrypt encrypted with a key. A mode, a padding and associated data may follow.

    > SELECT string(aes_decrypt(aes_encrypt('tide', 'sixteen byte key'), 'sixteen byte key'))
    tide
    """
    return _decrypt(*arguments, constant(False, BOOLEAN))


@_declare_cipher("try_aes_decrypt", 1, folds_late=True)
def try_decrypt(*arguments: Sql) -> Sql:
    """As aes_decrypt, with NULL for what cannot be decrypted.

    > SELECT try_aes_decrypt(aes_encrypt('tide', 'sixteen byte key'), 'not the same key')
    NULL
    """
    return _decrypt(*arguments, constant(True, BOOLEAN))
