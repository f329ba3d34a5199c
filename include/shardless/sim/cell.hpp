#pragma once

#include <shardless/sim/cell_info.hpp>
#include <shardless/sim/inbox.hpp>

#include <memory>
#include <typeindex>

namespace shardless {

class SystemRun;

/// For one call of `Cell::tell_gateways`.
inline constexpr std::size_t max_cell_bytes = std::size_t{16} << 20U;

/// What a hook has of its cell: everything, with no other system running in it. What a hook does for an
/// entity keeps the promise. What it does for the cell, or with several entities, depends on the layout.
/// It is valid only inside the hook.
class Cell {
 public:
  explicit Cell(SystemRun& run) : run_(&run) {}
  Cell(const Cell&) = delete;
  Cell& operator=(const Cell&) = delete;

  CellInfo info() const;
  /// False for the one cell of each worker that holds entities without a position.
  bool has_space() const;
  /// Whether this is the cell's last tick, because it splits, merges or moves to another worker.
  bool retiring() const;

  /// A singleton, global or asset.
  template <class T>
  const T& read() const {
    return *static_cast<const T*>(find_resource(typeid(T), detail::type_name<T>()));
  }

  /// An object that lives as long as the cell, and is never sent or saved. It is made at the first call,
  /// unless it is one of the game's classes of hooks.
  template <class T>
  T& state() const {
    std::shared_ptr<void> (*make)() = nullptr;
    if constexpr (std::is_default_constructible_v<T>)
      make = []() -> std::shared_ptr<void> { return std::make_shared<T>(); };
    return *static_cast<T*>(find_state(typeid(T), detail::type_name<T>(), make));
  }

  template <class... Terms>
  Query<Terms...> query() {
    return Query<Terms...>{find_query(&detail::TermList<Terms...>::terms)};
  }

  /// An entity of this cell, to spawn, send, add or remove for.
  std::optional<Entity> entity(EntityId id) { return query<>().local(id); }

  /// Null unless the entity is in this cell and has the component.
  template <class Component>
  const Component* get(EntityId id) const {
    return static_cast<const Component*>(find(id, detail::value_type<Component>));
  }
  template <class Component>
  Component* modify(EntityId id) {
    const auto found = query<Optional<Component>>().local(id);
    return found ? found->template get<Component>() : nullptr;
  }

  /// A ghost's component, as of the start of the tick, or null; see `ComponentOptions::ghosted`.
  template <class Component>
  const Component* ghost(EntityId id) const {
    return static_cast<const Component*>(find_ghost(id, detail::value_type<Component>));
  }

  /// Calls `visit(id, components...)` for each ghost that carries them all. Across a wrapping edge a ghost
  /// has the position that it is seen at, and can be seen at more than one.
  template <class... Components, class Visit>
  void each_ghost(Visit&& visit) const {
    using List = detail::TermList<const Components...>;
    each_ghost_batch(List::terms(),
                     [&](const detail::Batch& batch) { detail::visit_rows<List>(batch, visit); });
  }

  /// Every message of this type that has reached the cell, whether or not any entity claims it. An area
  /// message reaches at least the cells that it touches.
  template <class Content>
  Mail<Content> unfiltered() {
    return Mail<Content>{find_unfiltered(detail::channel_of<Content>)};
  }

  /// The cell as a source.
  Source source();

  template <class Content>
  void send(const Destination& to, Content message) const {
    Source{own_row()}.send(to, std::move(message));
  }

  /// Hands bytes to the `GatewayHooks` of every gateway at the end of the tick. They are no part of the
  /// world's state, so they may depend on the layout.
  void tell_gateways(Bytes bytes) const;

  SystemRun& run() const { return *run_; }

 private:
  detail::Row own_row() const;
  const void* find_resource(std::type_index type, std::string_view name) const;
  void* find_state(std::type_index type, std::string_view name, std::shared_ptr<void> (*make)()) const;
  detail::QueryState& find_query(std::vector<detail::QueryTerm> (*terms)());
  const void* find(EntityId id, const detail::ValueType& component) const;
  const void* find_ghost(EntityId id, const detail::ValueType& component) const;
  void each_ghost_batch(const std::vector<detail::QueryTerm>& terms,
                        detail::FunctionRef<void(const detail::Batch&)> visit) const;
  const detail::MailView& find_unfiltered(const detail::Channel& channel);

  SystemRun* run_;
};

}  // namespace shardless
