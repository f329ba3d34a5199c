#pragma once

#include <shardless/detail/cell/term_list.hpp>
#include <shardless/sim/source.hpp>

namespace shardless {
namespace detail {

void despawn(const Batch& batch, std::uint32_t row);
void add(const Batch& batch, std::uint32_t row, TypedValue component);
void remove(const Batch& batch, std::uint32_t row, const ValueType& component);

}  // namespace detail

/// An entity that a system is running for. Changes to its set of components take effect at the end of
/// the tick, in the order of the systems and then of the calls. It is valid only inside that system.
class Entity : public Source {
 public:
  using Source::Source;

  EntityId id() const { return row().batch->ids[row().index]; }

  /// Wins over any `add` or `remove` in the same tick.
  void despawn() const { detail::despawn(*row().batch, row().index); }

  /// Replaces the value if the entity has the component already.
  template <class Component>
  void add(Component component = {}) const {
    detail::add(*row().batch, row().index, detail::typed(component));
  }

  /// Does nothing if the entity lacks the component.
  template <class Component>
  void remove() const {
    detail::remove(*row().batch, row().index, detail::value_type<Component>);
  }
};

/// An entity with access to the components that its query declared.
template <class... Terms>
class EntityView : public Entity {
 public:
  using Entity::Entity;

  /// A reference, or a pointer for an `Optional` term. It is const if the query says so.
  template <class Component>
  decltype(auto) get() const {
    using List = detail::TermList<Terms...>;
    constexpr std::size_t index = List::template index_of<std::remove_const_t<Component>>();
    if constexpr (index < List::size) {
      return List::template At<index>::at(row().batch->columns[index], row().index);
    } else {
      static_assert(detail::always_false<Component>,
                    "shardless: this component is not declared; add it to the system's Query");
    }
  }
};

}  // namespace shardless
