#pragma once

#include <shardless/core/position.hpp>
#include <shardless/core/random.hpp>
#include <shardless/core/value_type.hpp>

#include <array>

namespace shardless {
namespace detail {

class Ordinals;

/// Rows that lie side by side in memory, as one system sees them.
struct Batch {
  const EntityId* ids = nullptr;
  /// Null for rows without a position.
  const Position* start_positions = nullptr;
  /// One array for each term of the query; null where an optional component is absent.
  void* const* columns = nullptr;
  Ordinals* ordinals = nullptr;
  std::uint32_t size = 0;
  std::uint32_t table = 0;
};

struct Row {
  const Batch* batch = nullptr;
  std::uint32_t index = 0;
};

std::uint64_t next_key(const Batch& batch, std::uint32_t row);
EntityId spawn(const Batch& batch, std::uint32_t row, std::span<const TypedValue> components);

}  // namespace detail

/// Whoever spawns or draws random numbers: an entity or the world's start. The results derive from the
/// source, so they are the same on every layout. It is valid only inside the system that was given it.
class Source {
 public:
  explicit Source(detail::Row row) : row_(row) {}

  /// The entity exists from the end of this tick; its id is known now.
  template <class... Components>
  EntityId spawn(Components... components) const {
    static_assert(detail::all_different<Components...>,
                  "shardless: an entity has each component at most once");
    const std::array<detail::TypedValue, sizeof...(Components)> values{detail::typed(components)...};
    return detail::spawn(*row_.batch, row_.index, values);
  }

  /// A new stream at each call.
  Random random() const { return Random{detail::next_key(*row_.batch, row_.index)}; }

  detail::Row row() const { return row_; }

 private:
  detail::Row row_;
};

/// The source that `Game::on_start` functions take.
class Start : public Source {
 public:
  using Source::Source;
};

}  // namespace shardless
