#include "cell/messages/tallies.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless {

void PartialTally::Group::add(const Group& other) {
  total.count += other.total.count;
  total.min = std::min(total.min, other.total.min);
  total.max = std::max(total.max, other.total.max);
  sum.add(other.sum);
}

Total PartialTally::Group::finish() const { return {total.count, sum.value(), total.min, total.max}; }

void PartialTally::add(std::int64_t key, double value) {
  // The two zeros are equal, so whichever came first would stay the minimum.
  if (value == 0) value = 0;
  Group& group = groups_[key];
  ++group.total.count;
  group.total.min = std::min(group.total.min, value);
  group.total.max = std::max(group.total.max, value);
  group.sum.add(value);
}

void PartialTally::absorb(PartialTally& other) {
  for (const auto& [key, group] : other.groups_) groups_[key].add(group);
  other.groups_.clear();
}

std::uint64_t PartialTally::fingerprint(std::string_view name) const {
  std::uint64_t sum = 0;
  for (const auto& [key, group] : groups_)
    sum += group.total.count * content_hash(name, static_cast<std::uint64_t>(key));
  return sum;
}

void PartialTally::encode(ByteWriter& out) const {
  std::vector<std::int64_t> keys;
  for (const auto& [key, group] : groups_) keys.push_back(key);
  std::ranges::sort(keys);
  out.count(keys.size());
  for (const std::int64_t key : keys) {
    out.number(key);
    shardless::encode(out, groups_.at(key).total);
    groups_.at(key).sum.encode(out);
  }
}

void PartialTally::absorb(ByteReader& in) {
  for (std::size_t left = in.length(); left > 0; --left) {
    const auto key = in.number<std::int64_t>();
    groups_[key].add({decode<Total>(in), ExactSum::decode(in)});
  }
}

detail::Groups PartialTally::finish(std::size_t max_groups) const {
  auto totals = std::make_shared<detail::GroupedTotals>();
  Group all;
  for (const auto& [key, group] : groups_) {
    totals->by_key.emplace_back(key, group.finish());
    all.add(group);
  }
  std::ranges::sort(totals->by_key, {}, [](const auto& group) { return group.first; });
  totals->by_key.resize(std::min(groups_.size(), max_groups));
  totals->all = all.finish();
  return totals;
}

}  // namespace shardless
