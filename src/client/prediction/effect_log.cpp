#include "client/prediction/effect_log.hpp"

namespace shardless::shooter {

EffectLog::Entry* EffectLog::nearest(const Key& key, bool (*is_free)(const Entry&)) {
  Entry* found = nullptr;
  std::uint64_t least_gap = tolerance_ + 1;
  for (Entry& entry : entries_) {
    const std::uint64_t gap = std::max(entry.key.tick, key.tick) - std::min(entry.key.tick, key.tick);
    if (entry.key.type != key.type || entry.key.entity != key.entity || gap >= least_gap || !is_free(entry))
      continue;
    found = &entry;
    least_gap = gap;
  }
  return found;
}

bool EffectLog::note_predicted(const Key& key) {
  Entry* const same = nearest(key, [](const Entry& entry) { return entry.is_rolled_back; });
  if (same == nullptr) {
    entries_.push_back({key});
    return true;
  }
  *same = {key, false, same->is_sent};
  return false;
}

bool EffectLog::note_sent(const Key& key) {
  Entry* const same = nearest(key, [](const Entry& entry) { return !entry.is_sent; });
  if (same != nullptr) same->is_sent = true;
  return same == nullptr;
}

void EffectLog::roll_back(std::uint64_t tick, const ValueType* except) {
  for (Entry& entry : entries_)
    entry.is_rolled_back = entry.is_rolled_back || (entry.key.tick > tick && entry.key.type != except);
}

void EffectLog::forget_old(std::uint64_t tick) {
  // A reliable message can be some round trips late.
  std::erase_if(entries_, [&](const Entry& entry) { return entry.key.tick + (12 * tolerance_) < tick; });
}

}  // namespace shardless::shooter
