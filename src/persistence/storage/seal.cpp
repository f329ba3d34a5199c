#include "persistence/storage/seal.hpp"

#include <shardless/core/error.hpp>
#include <shardless/core/hash.hpp>

#include <fmt/format.h>
#include <zstd.h>

namespace shardless::persistence {

Bytes seal(std::span<const std::byte> bytes, std::uint64_t place) {
  constexpr int quickest_level = 1;
  constexpr std::size_t checksum_bytes = sizeof(std::uint64_t);
  if (bytes.size() > max_part_bytes)
    throw Error(
        fmt::format("cannot save {} bytes in one piece; max_part_bytes is {}", bytes.size(), max_part_bytes));
  Bytes sealed(checksum_bytes + ZSTD_compressBound(bytes.size()));
  const std::size_t size = ZSTD_compress(sealed.data() + checksum_bytes, sealed.size() - checksum_bytes,
                                         bytes.data(), bytes.size(), quickest_level);
  if (ZSTD_isError(size) != 0) throw Error(fmt::format("cannot compress: {}", ZSTD_getErrorName(size)));
  sealed.resize(checksum_bytes + size);
  const std::uint64_t checksum = content_hash(std::span{sealed}.subspan(checksum_bytes), place);
  std::memcpy(sealed.data(), &checksum, checksum_bytes);
  return sealed;
}

Bytes unseal(std::span<const std::byte> sealed, std::uint64_t place) {
  ByteReader in{sealed};
  const auto checksum = in.number<std::uint64_t>();
  const auto compressed = in.raw(in.remaining());
  if (content_hash(compressed, place) != checksum)
    throw InputError("damaged data: a checksum does not match");
  // The two error codes are larger than any size.
  const unsigned long long size = ZSTD_getFrameContentSize(compressed.data(), compressed.size());
  if (size > max_part_bytes) throw InputError("damaged data: a compressed part has no sound size");
  Bytes bytes(size);
  if (ZSTD_decompress(bytes.data(), bytes.size(), compressed.data(), compressed.size()) != size)
    throw InputError("damaged data: a part cannot be decompressed");
  return bytes;
}

}  // namespace shardless::persistence
