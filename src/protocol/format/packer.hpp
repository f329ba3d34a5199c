#pragma once

#include "protocol/format/quantiser.hpp"

#include <optional>

namespace shardless::protocol {

/// Packs an encoded value of any shape into bits, and back.
class Packer {
 public:
  /// Throws `InputError` for a packing that makes no sense. The audience is the caller's business.
  Packer(const Shape& shape, const Packing& packing);

  void pack(ByteReader& in, BitWriter& out) const;
  /// `ids`, if given, gets the entity ids within.
  void unpack(BitReader& in, ByteWriter& out, std::vector<std::uint64_t>* ids = nullptr) const;
  /// Writes what packing and then unpacking would.
  void round(ByteReader& in, ByteWriter& out) const;

  /// Null unless the value packs into one integer, a word.
  const Quantiser* quantiser() const { return quantiser_ ? &*quantiser_ : nullptr; }

 private:
  Shape::Kind kind_;
  std::uint32_t size_;
  std::optional<Quantiser> quantiser_;
  std::vector<Packer> parts_;
};

/// Passes over an encoded value. Returns whether all its numbers are finite.
bool skip_finite(const Shape& shape, ByteReader& in);

/// Throws `InputError` if a field within has an audience.
void refuse_audiences(const Shape& shape, std::string_view because);

}  // namespace shardless::protocol
