"""`zlib`, `bz2`, `lzma` and `compression.zstd`: streams in pieces, limits on output, filters and dictionaries."""
import bz2, copy, lzma, zlib
from compression import zstd

TEXT = b"".join(b"%d green bottles\n" % number for number in range(600))


def refusal(function, *arguments, **options):
    try:
        function(*arguments, **options)
    except Exception as error:
        return type(error).__name__


for name, compress, start in [
    ("zlib", zlib.compress, zlib._ZlibDecompressor),
    ("bz2", lambda data: bz2.compress(data, 1), bz2.BZ2Decompressor),
    ("lzma", lambda data: lzma.compress(data, preset=0), lzma.LZMADecompressor),
    ("zstd", zstd.compress, zstd.ZstdDecompressor),
]:
    packed, stream, pieces, at = compress(TEXT) + b"rest", start(), [], 0
    while not stream.eof:
        size = 50 if stream.needs_input else 0
        pieces.append(stream.decompress(packed[at : at + size], 333))
        at += size
    print(name, b"".join(pieces) == TEXT, max(map(len, pieces)), stream.unused_data + packed[at:], stream.needs_input)
    print(" ", refusal(stream.decompress, b""), refusal(start().decompress, b"x" * 40))
    stream = start()
    print(" ", stream.decompress(packed[:9], 0), stream.decompress(packed[9:], 0))
    print(" ", stream.needs_input, stream.decompress(b"") == TEXT, stream.unused_data)

packer = zlib.compressobj(zdict=b"green bottles")
head = packer.compress(TEXT[:100])
twin = copy.copy(packer)
packed = head + packer.compress(TEXT[100:]) + packer.flush()
reader = zlib.decompressobj(zdict=b"green bottles")
print(reader.decompress(packed, 20), reader.copy().flush() == TEXT[20:], reader.flush() == TEXT[20:], reader.eof)
print(zlib.decompressobj(zdict=b"green bottles").decompress(head + twin.flush()) == TEXT[:100])
print(refusal(zlib.decompress, packed), refusal(packer.flush), refusal(packer.copy), refusal(zlib.compressobj, 10))
print(zlib.crc32(TEXT, 2**70 + 5), zlib.adler32(TEXT, -1))

filters = [{"id": lzma.FILTER_DELTA, "dist": 3}, {"id": lzma.FILTER_X86}, {"id": lzma.FILTER_LZMA2, "preset": 0}]
packed = lzma.compress(TEXT, lzma.FORMAT_RAW, filters=filters)
print(lzma.decompress(packed, lzma.FORMAT_RAW, filters=filters) == TEXT)
stream = lzma.LZMADecompressor()
print(stream.check, len(stream.decompress(lzma.compress(TEXT, check=lzma.CHECK_SHA256, preset=0))), stream.check)
print(lzma._decode_filter_properties(lzma.FILTER_LZMA1, lzma._encode_filter_properties({"id": lzma.FILTER_LZMA1})))
print(refusal(lzma.compress, b"", filters=[{"id": lzma.FILTER_LZMA2, "lc": 99}]))
print(refusal(lzma.decompress, lzma.compress(TEXT, preset=0), memlimit=1000))

samples = [b'{"name": "item %d", "price": %d}' % (number, number * 7) for number in range(200)]
trained = zstd.train_dict(samples, 1000)
raw = zstd.finalize_dict(zstd.ZstdDict(b"".join(samples[:9]), is_raw=True), samples, 1000, 3)
for dictionary in [trained, trained.as_digested_dict, trained.as_prefix, raw]:
    packed = zstd.compress(trained.dict_content + samples[7], zstd_dict=dictionary)
    print(zstd.decompress(packed, dictionary).endswith(samples[7]), refusal(zstd.decompress, packed))
packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.checksum_flag: 1})
packer.set_pledged_input_size(6)
packed = packer.compress(b"abc", packer.FLUSH_BLOCK)
print(zstd.ZstdDecompressor().decompress(packed), packer.last_mode)
packed += packer.compress(b"def") + packer.flush()
print(zstd.get_frame_info(packed), zstd.get_frame_size(packed + b"more") == len(packed))
print(refusal(zstd.ZstdCompressor, 99), refusal(zstd.ZstdDecompressor, options={zstd.CompressionParameter.strategy: 1}))
