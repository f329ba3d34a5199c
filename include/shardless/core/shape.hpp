#pragma once

#include <shardless/core/bytes.hpp>
#include <shardless/core/packing.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace shardless {

/// The structure of a type at run time: enough to read its bytes without the type.
struct Shape {
  /// Saved worlds and clients have these numbers, so add only at the end.
  enum class Kind : std::uint8_t {
    boolean,
    signed_integer,
    unsigned_integer,
    floating,
    entity,
    string,
    array,
    list,
    optional,
    record,
  };

  Kind kind = Kind::record;
  /// The field's name, inside a record.
  std::string name{};
  /// Bytes of a number, or items of an array.
  std::uint32_t size = 0;
  /// A record's fields, or the one item type of an array, list or optional.
  std::vector<Shape> parts{};
  /// For a field of a struct: the encoded value that it has in a new one.
  Bytes initial{};
  /// For a field of a struct. It is neither compared nor stored.
  Packing packing{};

  /// Whether the two, whatever they are called themselves, describe the same bytes with the same field names.
  bool same_as(const Shape& other) const;
  friend bool operator==(const Shape& left, const Shape& right) {
    return left.name == right.name && left.same_as(right);
  }
};

/// Types nest at most this deep, which also rules out a type that contains itself.
inline constexpr int max_shape_depth = 32;

/// One number or string inside a value, such as `items[2].weight`.
struct FieldText {
  std::string path;
  std::string text;

  friend bool operator==(const FieldText&, const FieldText&) = default;
};

/// Reads one encoded value and lists its fields. Texts differ exactly when the values do.
std::vector<FieldText> read_fields(const Shape& shape, ByteReader& reader, const std::string& path = {});

}  // namespace shardless
