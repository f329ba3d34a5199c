#pragma once

#include <shardless/detail/base/value_type.hpp>

#include <absl/container/flat_hash_map.h>

#include <optional>

namespace shardless {

using detail::ValueType;
using TypeIndex = std::uint16_t;

/// Whether two values encode to the same bytes.
bool same_value(const ValueType& type, const void* left, const void* right);

/// The types of one kind that a game uses, numbered in the order in which they were met.
class Schema {
 public:
  static constexpr std::size_t max_types = 256;

  struct Entry {
    const ValueType* type;
    Shape shape;
    /// Stands for the type in hashes, so that the order of registration does not matter.
    std::uint64_t key;
    /// Whether hashes and saves leave out its values.
    bool transient = false;
  };

  /// `kind` is the word for such a type in errors, and the `Game` method that registers one.
  explicit Schema(std::string_view kind) : kind_(kind) {}

  TypeIndex add(const ValueType& type);
  void make_transient(TypeIndex index) { entries_[index].transient = true; }

  std::optional<TypeIndex> find(const ValueType& type) const {
    const auto found = indices_.find(&type);
    return found == indices_.end() ? std::nullopt : std::optional{found->second};
  }
  std::optional<TypeIndex> find(std::string_view name) const;

  /// Throws `UsageError` for a type that was never added.
  TypeIndex index_of(const ValueType& type) const {
    const Recent& recent = recent_[place_in_recent(type)];
    return recent.type == &type ? recent.index : look_up(type);
  }

  /// Reads an index that came from outside.
  TypeIndex read_index(ByteReader& in) const;

  const Entry& operator[](TypeIndex index) const { return entries_[index]; }
  std::size_t size() const { return entries_.size(); }

 private:
  struct Recent {
    const ValueType* type = nullptr;
    TypeIndex index = 0;
  };

  static std::size_t place_in_recent(const ValueType& type) {
    return reinterpret_cast<std::uintptr_t>(&type) / sizeof type % max_types;
  }
  TypeIndex look_up(const ValueType& type) const;

  std::string_view kind_;
  std::vector<Entry> entries_;
  absl::flat_hash_map<const ValueType*, TypeIndex> indices_;
  /// By a type's address, the last one added. Each spawn, add and send asks, and this saves it a hash.
  std::vector<Recent> recent_ = std::vector<Recent>(max_types);
};

}  // namespace shardless
