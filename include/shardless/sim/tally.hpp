#pragma once

#include <shardless/sim/source.hpp>

#include <algorithm>
#include <limits>
#include <memory>

namespace shardless {

/// How many different keys one tally keeps in one tick. Further ones, the highest, count only in `all`.
inline constexpr std::size_t max_tally_groups = std::size_t{1} << 23U;

/// All that was added under one key in one tick, over the whole world.
struct Total {
  std::uint64_t count = 0;
  /// The exact sum, rounded once, so that no order of adding shows in it.
  double sum = 0;
  /// These two pass over NaN.
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();

  double mean() const { return count == 0 ? 0 : sum / static_cast<double>(count); }

  static void describe(auto& field) {
    field("count", &Total::count);
    field("sum", &Total::sum);
    field("min", &Total::min);
    field("max", &Total::max);
  }
};

namespace detail {

struct GroupedTotals {
  /// In ascending order of key.
  std::vector<std::pair<std::int64_t, Total>> by_key{};
  Total all{};

  static void describe(auto& field) {
    field("by_key", &GroupedTotals::by_key);
    field("all", &GroupedTotals::all);
  }
};
using Groups = std::shared_ptr<const GroupedTotals>;

void add_to_tally(Slot tally, std::int64_t key, double value);

template <class Key>
std::int64_t tally_key(Key key) {
  if constexpr (std::is_same_v<Key, EntityId>) {
    return static_cast<std::int64_t>(key.value);
  } else {
    static_assert(std::is_integral_v<Key> || std::is_enum_v<Key>,
                  "shardless: a tally's key is an integer, an enum or an EntityId");
    return static_cast<std::int64_t>(key);
  }
}

}  // namespace detail

/// Adds to a world-wide count, sum, minimum and maximum, which start anew in each tick. Any type can be its
/// name. Call it for each entity or message: what a cell adds once, or sums up itself, depends on the layout.
template <class Name>
class Tally {
 public:
  explicit Tally(detail::Slot tally) : tally_(tally) {}

  void add(double value = 1) const { detail::add_to_tally(tally_, 0, value); }

  template <class Key>
  void add_to(Key key, double value = 1) const {
    detail::add_to_tally(tally_, detail::tally_key(key), value);
  }

 private:
  detail::Slot tally_;
};

/// What the last tick added to a tally, for the background worker: a range of `(key, Total)` by key.
template <class Name>
class Totals {
 public:
  explicit Totals(detail::Groups groups) : groups_(std::move(groups)) {}

  auto begin() const { return groups_->by_key.begin(); }
  auto end() const { return groups_->by_key.end(); }
  std::size_t size() const { return groups_->by_key.size(); }

  /// Over all keys.
  Total all() const { return groups_->all; }

  /// Has a count of zero for a key that was not used.
  template <class Key>
  Total operator[](Key key) const {
    const std::int64_t wanted = detail::tally_key(key);
    const auto found =
        std::partition_point(begin(), end(), [&](const auto& group) { return group.first < wanted; });
    return found != end() && found->first == wanted ? found->second : Total{};
  }

 private:
  detail::Groups groups_;
};

}  // namespace shardless
