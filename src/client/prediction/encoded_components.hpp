#pragma once

#include "ecs/component_set.hpp"
#include "protocol/format/bits.hpp"

#include <absl/container/inlined_vector.h>

#include <optional>

namespace shardless::shooter {

/// The encoded values of some components, in one block. A client makes and drops several in each tick.
class EncodedComponents {
 public:
  /// Calls `visit(component, bytes)`, in order.
  void each(const auto& visit) const {
    for (std::size_t at = 0; at < block_.size(); at = end_of(at))
      visit(static_cast<TypeIndex>(header_at(at).component), value_at(at));
  }

  ComponentSet components() const {
    ComponentSet components;
    each([&](TypeIndex component, ByteView) { components.add(component); });
    return components;
  }

  std::optional<ByteView> find(TypeIndex component) const {
    const std::size_t at = place_for(component);
    return at != block_.size() && header_at(at).component == component ? std::optional{value_at(at)}
                                                                       : std::nullopt;
  }

  void erase(TypeIndex component) {
    const std::size_t at = place_for(component);
    if (find(component)) block_.erase(block_.begin() + at, block_.begin() + end_of(at));
  }

  void set(TypeIndex component, ByteView value) {
    erase(component);
    const std::size_t at = place_for(component);
    const Header header{component, static_cast<std::uint32_t>(value.size())};
    block_.insert(block_.begin() + at, sizeof header + value.size(), std::byte{});
    std::memcpy(&block_[at], &header, sizeof header);
    std::ranges::copy(value, block_.begin() + at + sizeof header);
  }

  friend bool operator==(const EncodedComponents&, const EncodedComponents&) = default;

 private:
  struct Header {
    std::uint32_t component;
    std::uint32_t size;
  };

  Header header_at(std::size_t at) const {
    Header header{};
    std::memcpy(&header, &block_[at], sizeof header);
    return header;
  }
  std::size_t end_of(std::size_t at) const { return at + sizeof(Header) + header_at(at).size; }
  ByteView value_at(std::size_t at) const {
    return {block_.data() + at + sizeof(Header), header_at(at).size};
  }
  std::size_t place_for(TypeIndex component) const {
    std::size_t at = 0;
    while (at < block_.size() && header_at(at).component < component) at = end_of(at);
    return at;
  }

  absl::InlinedVector<std::byte, 256> block_;
};

}  // namespace shardless::shooter
