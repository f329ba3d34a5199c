#pragma once

#include "base/fields/schema.hpp"

#include <cstring>
#include <span>

namespace shardless {

using RowList = std::span<const std::uint32_t>;

/// A tightly packed array of one type that is known only at run time. A tag's column stores nothing.
class Column {
 public:
  explicit Column(const ValueType& type);
  Column(Column&& other) noexcept;
  Column& operator=(Column&& other) noexcept;
  ~Column();

  const ValueType& type() const { return *type_; }
  std::size_t size() const { return size_; }

  /// Never null for a tag.
  void* at(std::size_t row) { return data_ + (row * type_->size); }
  const void* at(std::size_t row) const { return data_ + (row * type_->size); }

  template <class T>
  std::span<T> as() {
    return {reinterpret_cast<T*>(data_), size_};
  }
  template <class T>
  std::span<const T> as() const {
    return {reinterpret_cast<const T*>(data_), size_};
  }

  /// New rows are value-initialised.
  void resize(std::size_t size);
  /// Moves from the value.
  void push(void* value) {
    if (size_ == capacity_ || !plain()) return append_moved(value, 1);
    std::memcpy(at(size_++), value, type_->size);
  }
  void append_copies(const void* values, std::size_t count);
  void append_moved(void* values, std::size_t count);
  void append_copies(const Column& from, RowList rows);
  void append_moved(Column& from, RowList rows);
  void assign(std::size_t row, const void* values, std::size_t count = 1);

  /// Moves each of the `rows` to the end of the column `to[places[i]]`, which gets `counts[places[i]]` in
  /// all.
  void distribute(RowList rows, RowList places, RowList counts, std::span<Column* const> to);

  /// Leaves `from` empty. If this is empty, nothing is copied.
  void absorb(Column& from);

  /// `rows` are in ascending order. From the last to the first, each is replaced by the column's last row.
  void swap_remove(RowList rows);

  /// Row i becomes what row `order[i]` was.
  void permute(RowList order);

  /// Gives memory back if less than a quarter is in use.
  void trim();

  void encode(ByteWriter& out) const { type_->encode(out, data_, type_->size == 0 ? 0 : size_); }
  void append_decoded(ByteReader& in, std::size_t count);

 private:
  bool plain() const { return type_->trivial; }
  void* extend(std::size_t count);
  void reallocate(std::size_t capacity);

  const ValueType* type_;
  std::byte* data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace shardless
