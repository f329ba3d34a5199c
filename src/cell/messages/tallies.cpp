#include "cell/messages/tallies.hpp"

#include <boost/sort/spreadsort/integer_sort.hpp>

namespace shardless {

void PartialTally::Group::add(double value) {
  ++total.count;
  total.min = std::min(total.min, value);
  total.max = std::max(total.max, value);
  sum.add(value);
}

void PartialTally::Group::add(const Group& other) {
  total.count += other.total.count;
  total.min = std::min(total.min, other.total.min);
  total.max = std::max(total.max, other.total.max);
  sum.add(other.sum);
}

Total PartialTally::Group::finish() const { return {total.count, sum.value(), total.min, total.max}; }

/// Joins the running totals and the lists.
class PartialTally::InKeyOrder {
 public:
  explicit InKeyOrder(const PartialTally& tally) {
    for (const auto& [key, group] : tally.groups_) groups_.emplace_back(key, &group);
    std::ranges::sort(groups_);
    entries_.reserve(tally.listed());
    entries_.insert(entries_.end(), tally.entries_.begin(), tally.entries_.end());
    for (const auto& list : tally.absorbed_) entries_.insert(entries_.end(), list.begin(), list.end());
    sort(entries_);
  }

  std::size_t size() const {
    std::size_t keys = 0;
    each_key([&](std::int64_t, const Group*, std::span<const Entry>) { ++keys; });
    return keys;
  }

  /// `visit(key, group)`
  void each(const auto& visit) const {
    each_key([&](std::int64_t key, const Group* running, std::span<const Entry> listed) {
      Group group;
      if (running != nullptr) group.add(*running);
      for (const Entry& entry : listed) group.add(entry.value);
      visit(key, group);
    });
  }

 private:
  void each_key(const auto& visit) const {
    auto group = groups_.begin();
    auto entry = entries_.begin();
    while (group != groups_.end() || entry != entries_.end()) {
      const bool has_group =
          group != groups_.end() && (entry == entries_.end() || group->first <= entry->key);
      const std::int64_t key = has_group ? group->first : entry->key;
      const auto first = entry;
      while (entry != entries_.end() && entry->key == key) ++entry;
      visit(key, has_group ? (group++)->second : nullptr, std::span{first, entry});
    }
  }

  std::vector<std::pair<std::int64_t, const Group*>> groups_;
  std::vector<Entry> entries_;
};

void PartialTally::sort(std::vector<Entry>& entries) {
  // As unsigned numbers in the same order, since the sort takes differences of them.
  const auto digits = [](const Entry& entry, unsigned shift) {
    return (static_cast<std::uint64_t>(entry.key) ^ (std::uint64_t{1} << 63U)) >> shift;
  };
  boost::sort::spreadsort::integer_sort(
      entries.begin(), entries.end(), digits,
      [](const Entry& left, const Entry& right) { return left.key < right.key; });
}

void PartialTally::add(std::int64_t key, double value) {
  // The two zeros are equal, so whichever came first would stay the minimum.
  if (value == 0) value = 0;
  if (groups_.size() < first_groups) return groups_[key].add(value);
  if (const auto found = groups_.find(key); found != groups_.end()) return found->second.add(value);
  entries_.push_back({key, value});
  if (entries_.size() >= fold_at_) fold_frequent_keys();
}

/// Keeps the memory in proportion to the number of keys, however many values they get.
void PartialTally::fold_frequent_keys() {
  constexpr std::ptrdiff_t frequent = sizeof(Group) / sizeof(Entry);
  sort(entries_);
  auto kept = entries_.begin();
  for (auto first = kept; first != entries_.end();) {
    const auto last =
        std::find_if(first, entries_.end(), [&](const Entry& entry) { return entry.key != first->key; });
    Group* group = last - first >= frequent ? &groups_[first->key] : nullptr;
    for (; first != last; ++first) {
      if (group != nullptr) {
        group->add(first->value);
      } else {
        *kept++ = *first;
      }
    }
  }
  entries_.erase(kept, entries_.end());
  fold_at_ = std::max(first_fold, 4 * entries_.size());
}

void PartialTally::add(std::int64_t key, const Group& group) {
  const Total& total = group.total;
  if (total.count == 1 && total.min == total.max && total.min == group.sum.value()) {
    entries_.push_back({key, total.min});
  } else {
    groups_[key].add(group);
  }
}

void PartialTally::absorb(PartialTally& other) {
  for (const auto& [key, group] : other.groups_) add(key, group);
  if (!other.entries_.empty()) absorbed_.push_back(std::move(other.entries_));
  std::ranges::move(other.absorbed_, std::back_inserter(absorbed_));
  other = {};
}

std::size_t PartialTally::listed() const {
  std::size_t count = entries_.size();
  for (const auto& list : absorbed_) count += list.size();
  return count;
}

std::uint64_t PartialTally::fingerprint(std::string_view name) const {
  std::uint64_t sum = 0;
  InKeyOrder{*this}.each([&](std::int64_t key, const Group& group) {
    sum += group.total.count * content_hash(name, static_cast<std::uint64_t>(key));
  });
  return sum;
}

void PartialTally::encode(ByteWriter& out) const {
  const InKeyOrder groups{*this};
  out.count(groups.size());
  groups.each([&](std::int64_t key, const Group& group) {
    out.number(key);
    shardless::encode(out, group.total);
    group.sum.encode(out);
  });
}

void PartialTally::absorb(ByteReader& in) {
  for (std::size_t left = in.length(); left > 0; --left) {
    const auto key = in.number<std::int64_t>();
    add(key, Group{decode<Total>(in), ExactSum::decode(in)});
  }
}

PartialTally::Finished PartialTally::finish(std::size_t max_groups) const {
  const InKeyOrder groups{*this};
  const std::size_t keys = groups.size();
  auto totals = std::make_shared<detail::GroupedTotals>();
  totals->by_key.reserve(std::min(keys, max_groups));
  Group all;
  groups.each([&](std::int64_t key, const Group& group) {
    if (totals->by_key.size() < max_groups) totals->by_key.emplace_back(key, group.finish());
    all.add(group);
  });
  totals->all = all.finish();
  return {std::move(totals), keys};
}

}  // namespace shardless
