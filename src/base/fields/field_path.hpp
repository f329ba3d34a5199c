#pragma once

#include <shardless/core/shape.hpp>

#include <optional>

namespace shardless {

/// Reads the start of an array, list or optional.
std::size_t read_item_count(const Shape& items, ByteReader& in);
/// Reads one encoded value and returns its bytes.
std::span<const std::byte> take_value(const Shape& shape, ByteReader& in);

/// The way to one field inside encoded values of a type.
class FieldPath {
 public:
  /// `text` is like `items[2].weight`, or empty for the whole. `items?` is the value of an optional. `whole`
  /// must outlive this. Throws `InputError`.
  FieldPath(const Shape& whole, std::string_view text);

  const std::string& text() const { return text_; }
  const Shape& shape() const { return *field_; }
  // These give none if `value` lacks the field, since a list is too short or an optional empty.
  std::optional<std::span<const std::byte>> find(std::span<const std::byte> value) const;
  std::optional<Bytes> replaced(std::span<const std::byte> value, std::span<const std::byte> field) const;

 private:
  std::string text_;
  const Shape* whole_;
  const Shape* field_;
  /// The number of a record's field or of an item. An optional's value is its item 0.
  std::vector<std::size_t> steps_;
};

}  // namespace shardless
