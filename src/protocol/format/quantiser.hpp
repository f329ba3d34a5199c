#pragma once

#include "protocol/format/bits.hpp"

#include <shardless/core/shape.hpp>

namespace shardless::protocol {

/// Turns one number, or one quaternion, into an integer of a fixed width and back.
class Quantiser {
 public:
  /// Whether such a field is one word.
  static bool fits(const Shape& shape, const Packing& packing);

  /// Throws `InputError` for a packing that makes no sense.
  Quantiser(const Shape& shape, const Packing& packing);

  unsigned bits() const { return bits_; }
  /// Whether it changes by small steps, so that its lowest bits can stand for it.
  bool has_deltas() const { return bits_ > 4 && number_ != Shape::Kind::entity && !is_quaternion(); }
  /// Whether it is mostly far smaller than its width, so that on its own it has no fixed size.
  bool has_length() const;
  bool is_entity() const { return number_ == Shape::Kind::entity; }
  bool is_continuous() const { return number_ == Shape::Kind::floating; }

  /// Reads the encoded value.
  std::uint64_t pack(ByteReader& in) const;
  /// The same for the next value of each reader.
  void pack_each(std::span<ByteReader> readers, std::span<std::uint64_t> words) const;
  /// Writes it.
  void unpack(std::uint64_t word, ByteWriter& out) const;
  /// The same for a value on the way from one to the other. Only if it `is_continuous`. An angle goes the
  /// short way round.
  void unpack_between(std::uint64_t from, std::uint64_t to, double share, ByteWriter& out) const;
  double value_of(std::uint64_t word) const;

  /// On its own, with no earlier value to go by.
  void write(std::uint64_t word, BitWriter& out) const;
  std::uint64_t read(BitReader& in) const;

 private:
  using Quaternion = std::array<double, 4>;

  bool is_quaternion() const { return packing_.kind == Packing::Kind::quaternion; }
  bool is_signed() const;
  double read_value(ByteReader& in) const;
  void write_value(double value, ByteWriter& out) const;
  std::uint64_t pack_quaternion(ByteReader& in) const;
  Quaternion quaternion_of(std::uint64_t word) const;

  Shape::Kind number_;
  unsigned size_;
  Packing packing_;
  unsigned bits_ = 0;
};

}  // namespace shardless::protocol
