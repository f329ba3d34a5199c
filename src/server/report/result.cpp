#include <shardless/app/result.hpp>

#include <algorithm>

namespace shardless {

Result& Result::store(const std::string& key, Value value) {
  auto entry = std::ranges::find(entries_, key, &Entry::key);
  if (entry == entries_.end()) {
    entry = entries_.emplace(entry);
    entry->key = key;
  }
  entry->value = std::move(value);
  return *this;
}

}  // namespace shardless
