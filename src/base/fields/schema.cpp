#include "base/fields/schema.hpp"

#include <shardless/core/error.hpp>
#include <shardless/core/hash.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace shardless {

bool same_value(const ValueType& type, const void* left, const void* right) {
  if (type.trivial && std::memcmp(left, right, type.size) == 0) return true;
  // They may differ in padding alone.
  thread_local ByteWriter out{ByteWriter::Nans::unify};
  out.clear();
  type.encode(out, left, 1);
  const std::size_t size = out.size();
  type.encode(out, right, 1);
  return std::ranges::equal(out.bytes().first(size), out.bytes().subspan(size));
}

TypeIndex Schema::add(const ValueType& type) {
  if (const auto known = find(type)) return *known;
  if (find(type.name)) {
    throw UsageError(fmt::format(
        "two {} types are named {}; give one a `static constexpr std::string_view shardless_name`", kind_,
        type.name));
  }
  if (entries_.size() == max_types) {
    throw UsageError(
        fmt::format("cannot add {}: a game has at most {} {} types", type.name, max_types, kind_));
  }
  const auto index = static_cast<TypeIndex>(entries_.size());
  entries_.push_back({&type, type.shape(), content_hash(type.name)});
  indices_.emplace(&type, index);
  recent_[place_in_recent(type)] = {&type, index};
  return index;
}

std::optional<TypeIndex> Schema::find(std::string_view name) const {
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    if (entries_[index].type->name == name) return static_cast<TypeIndex>(index);
  }
  return std::nullopt;
}

TypeIndex Schema::look_up(const ValueType& type) const {
  if (const auto known = find(type)) return *known;
  throw UsageError(
      fmt::format("no system's signature names the {0} {1}; add game.{0}<{1}>()", kind_, type.name));
}

TypeIndex Schema::read_index(ByteReader& in) const {
  const std::uint64_t index = in.count();
  if (index >= entries_.size())
    throw InputError(fmt::format("damaged data: there is no {} {}", kind_, index));
  return static_cast<TypeIndex>(index);
}

}  // namespace shardless
