#pragma once

#include "base/scratch.hpp"
#include "space/neighbours/kernels.hpp"

#include <shardless/core/entity_id.hpp>
#include <shardless/core/hash.hpp>

#include <algorithm>

namespace shardless {

/// The entries of each id. It is filled anew in each tick, so it chains, where an insert takes no branch.
class IdTable {
 public:
  /// Empties it, and makes room for this many.
  void reset(std::size_t count) {
    shift_ = 62 - static_cast<unsigned>(std::bit_width(count));
    std::ranges::fill(heads_.take(std::size_t{1} << (64 - shift_)), end);
    nodes_.take(count);
    size_ = 0;
  }

  /// The entries count up from `first`.
  void add(std::span<const EntityId> ids, Entry first) {
    std::uint32_t* const heads = heads_.data();
    Node* const nodes = nodes_.data();
    const unsigned shift = shift_;
    std::uint32_t node = size_;
    for (const EntityId id : ids) {
      std::uint32_t& head = heads[hash(id) >> shift];
      nodes[node] = {id, first++, head};
      head = node++;
    }
    size_ = node;
  }

  /// Returns whether `accept` has returned true for an entry of the id. A wrapping world may show an entity
  /// more than once.
  bool any_of(EntityId id, const auto& accept) const {
    for (std::uint32_t next = heads_.data()[hash(id) >> shift_]; next != end;) {
      const Node& node = nodes_.data()[next];
      if (node.id == id && accept(node.entry)) return true;
      next = node.next;
    }
    return false;
  }

 private:
  static constexpr std::uint32_t end = UINT32_MAX;

  struct Node {
    EntityId id;
    Entry entry;
    std::uint32_t next;
  };

  /// Imported ids can be any numbers.
  static std::uint64_t hash(EntityId id) { return id.value * golden_gamma; }

  Scratch<std::uint32_t> heads_;
  Scratch<Node> nodes_;
  std::uint32_t size_ = 0;
  unsigned shift_ = 0;
};

}  // namespace shardless
