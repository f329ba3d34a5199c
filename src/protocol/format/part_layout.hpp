#pragma once

#include "protocol/format/packer.hpp"
#include "protocol/format/wire_schema.hpp"

namespace shardless::protocol {

/// One bit for each part.
using PartMask = std::uint64_t;

inline void each_part(PartMask parts, const auto& visit) {
  for (; parts != 0; parts &= parts - 1) visit(static_cast<unsigned>(std::countr_zero(parts)));
}

/// The smallest thing that changes on its own: a word, or else a blob, which is a string, list, optional or
/// long array and is sent whole.
struct Leaf {
  Packer packer;
  Audience audience;
  /// The hash of the name of the component's field that it is in.
  std::uint64_t field;
  /// Its bytes in a new component.
  Bytes initial{};
  unsigned part = 0;
  /// Its place among the leaves of that part.
  unsigned place = 0;

  const Quantiser* quantiser() const { return packer.quantiser(); }
};

/// Cuts components into leaves, and groups those into parts: what everyone is sent of a component, and what
/// only its owner is.
class PartLayout {
 public:
  static constexpr std::size_t max_parts = 64;
  static constexpr std::size_t max_leaves = 1024;

  struct Component {
    std::vector<Leaf> leaves;
    /// With those of its exact copy.
    PartMask parts = 0;
    std::optional<std::size_t> exact_copy{};
    /// The component that it is the exact copy of.
    std::optional<std::size_t> original{};
  };
  struct Part {
    std::size_t component;
    /// Into those of the component.
    std::vector<unsigned> leaves;
  };

  /// Throws `InputError`.
  explicit PartLayout(std::span<const WireType> types);

  /// Without those of its exact copy.
  PartMask own_parts(std::size_t component) const {
    return components[component].parts & (components[component].original ? exact_parts : ~exact_parts);
  }
  const Leaf& leaf(const Part& part, std::size_t place) const {
    return components[part.component].leaves[part.leaves[place]];
  }

  std::vector<Component> components;
  std::vector<Part> parts;
  PartMask owner_parts = 0;
  PartMask exact_parts = 0;

 private:
  void add_part(Audience audience, bool even_if_empty);
  void pair_exact_copies(std::span<const WireType> types);
};

}  // namespace shardless::protocol
