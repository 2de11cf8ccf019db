"""Raw bodies, compressed against an earlier version of the same page. Pure.

A body is either a key, compressed alone, or a delta whose dictionary is a key. So no body takes
more than two decodes to read.
"""

import xxhash
import zstandard

from recrawl.errors import StoreError
from recrawl.model.work import Packed, Stored

_LEVEL = 3  # a third of the time of level 6, for a tenth more bytes
# Once a page has drifted so far that a delta saves little, a new key makes the next ones small.
_MAX_DELTA_SHARE = 0.5


def hash_body(body: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(body)


def checksum(title: str, text: str) -> str:
    return hash_body(f"{title}\n{text}".encode("utf-8", "replace"))


def pack(body: bytes, key: Packed | None = None) -> Packed:
    """Compress a body: as a delta of `key` if that saves enough, and otherwise alone."""
    if key is not None:
        base = unpack(key)
        # The window must span the dictionary, or the far end of a large page is out of reach.
        reach = max(17, (len(base) + len(body)).bit_length())
        parameters = zstandard.ZstdCompressionParameters.from_level(
            _LEVEL, window_log=reach, hash_log=min(reach - 1, 24), write_content_size=True
        )
        compressor = zstandard.ZstdCompressor(
            dict_data=_dictionary(base), compression_params=parameters
        )
        delta = compressor.compress(body)
        if len(delta) <= _MAX_DELTA_SHARE * len(key.data):
            return Packed(hash_body(body), key.body_hash, delta)
    return Packed(hash_body(body), None, zstandard.compress(body, _LEVEL))


def unpack(packed: Packed, key: Packed | None = None) -> bytes:
    """The body, checked against its hash. A delta needs its `key`."""
    if packed.base_hash and (key is None or key.body_hash != packed.base_hash):
        raise StoreError(f"the stored body {packed.body_hash} lacks the body it is based on")
    dictionary = _dictionary(unpack(key)) if packed.base_hash and key else None
    try:
        body = zstandard.ZstdDecompressor(dictionary, max_window_size=2**31).decompress(packed.data)
    except zstandard.ZstdError as error:
        raise StoreError(f"the stored body {packed.body_hash} is damaged: {error}") from None
    if hash_body(body) != packed.body_hash:
        raise StoreError(f"the stored body {packed.body_hash} does not match its hash")
    return body


def current_body(stored: Stored) -> bytes:
    return unpack(stored.delta or stored.key, stored.key)


def _dictionary(body: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(body, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
