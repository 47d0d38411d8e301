"""Cipher suites as Python's values."""

import _openssl as c

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DESCRIPTION_ROOM = 512


def summary(cipher: int) -> tuple[str, str, int]:
    return c.SSL_CIPHER_get_name(cipher), c.SSL_CIPHER_get_version(cipher), c.SSL_CIPHER_get_bits(cipher, None)


def details(cipher: int) -> dict[str, Any]:
    def algorithm(number: int) -> str | None:
        return c.OBJ_nid2ln(number) if number else None

    bits, room = c.Cell(), memoryview(bytearray(_DESCRIPTION_ROOM))
    return {
        "id": c.SSL_CIPHER_get_id(cipher),
        "name": c.SSL_CIPHER_get_name(cipher),
        "protocol": c.SSL_CIPHER_get_version(cipher),
        "description": c.SSL_CIPHER_description(cipher, room, len(room)).removesuffix("\n"),
        "strength_bits": c.SSL_CIPHER_get_bits(cipher, bits),
        "alg_bits": bits.number(),
        "aead": bool(c.SSL_CIPHER_is_aead(cipher)),
        "symmetric": algorithm(c.SSL_CIPHER_get_cipher_nid(cipher)),
        "digest": algorithm(c.SSL_CIPHER_get_digest_nid(cipher)),
        "kea": algorithm(c.SSL_CIPHER_get_kx_nid(cipher)),
        "auth": algorithm(c.SSL_CIPHER_get_auth_nid(cipher)),
    }
