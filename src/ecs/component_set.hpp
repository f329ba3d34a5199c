#pragma once

#include "base/fields/schema.hpp"

#include <array>
#include <bit>

namespace shardless {

class ComponentSet {
 public:
  ComponentSet() = default;
  ComponentSet(std::initializer_list<TypeIndex> components) {
    for (const TypeIndex component : components) add(component);
  }

  void add(TypeIndex component) { words_[component / 64U] |= bit(component); }
  void remove(TypeIndex component) { words_[component / 64U] &= ~bit(component); }
  bool has(TypeIndex component) const { return (words_[component / 64U] & bit(component)) != 0; }
  bool empty() const { return *this == ComponentSet{}; }
  bool has_all(const ComponentSet& other) const { return (*this & other) == other; }
  bool has_any(const ComponentSet& other) const { return !(*this & other).empty(); }

  std::size_t size() const {
    std::size_t count = 0;
    each([&](TypeIndex) { ++count; });
    return count;
  }

  /// Calls `visit(component)` in ascending order.
  void each(auto visit) const {
    for (std::size_t word = 0; word < words_.size(); ++word) {
      for (std::uint64_t left = words_[word]; left != 0; left &= left - 1) {
        visit(static_cast<TypeIndex>((word * 64) + static_cast<unsigned>(std::countr_zero(left))));
      }
    }
  }

  friend ComponentSet operator&(ComponentSet left, const ComponentSet& right) {
    for (std::size_t word = 0; word < left.words_.size(); ++word) left.words_[word] &= right.words_[word];
    return left;
  }
  friend ComponentSet operator|(ComponentSet left, const ComponentSet& right) {
    for (std::size_t word = 0; word < left.words_.size(); ++word) left.words_[word] |= right.words_[word];
    return left;
  }
  /// The default one calls `memcmp`.
  friend bool operator==(const ComponentSet& left, const ComponentSet& right) {
    std::uint64_t different = 0;
    for (std::size_t word = 0; word < left.words_.size(); ++word)
      different |= left.words_[word] ^ right.words_[word];
    return different == 0;
  }

  template <class State>
  friend State AbslHashValue(State state, const ComponentSet& set) {  // NOLINT(*-identifier-naming)
    return State::combine(std::move(state), set.words_);
  }

 private:
  static std::uint64_t bit(TypeIndex component) { return std::uint64_t{1} << (component % 64U); }

  std::array<std::uint64_t, Schema::max_types / 64> words_{};
};

/// Which entities a query matches, and what it does with them.
struct Filter {
  ComponentSet required{};
  ComponentSet excluded{};
  ComponentSet reads{};
  ComponentSet writes{};

  bool matches(const ComponentSet& components) const {
    return components.has_all(required) && !components.has_any(excluded);
  }

  /// The components over which the two cannot run at the same time.
  ComponentSet conflicts_with(const Filter& other) const {
    const bool disjoint = required.has_any(other.excluded) || other.required.has_any(excluded);
    return disjoint ? ComponentSet{} : (writes & (other.reads | other.writes)) | (other.writes & reads);
  }
};

}  // namespace shardless
