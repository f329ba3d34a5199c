#include "client/dictionary.hpp"

#include <mutex>

namespace shardless::client_side {

std::shared_ptr<const Dictionary> Dictionary::of(const replicate::WireSchema& schema) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<const Dictionary>> known;
  ByteWriter key;
  schema.write(key);
  const std::scoped_lock lock{mutex};
  std::erase_if(known, [](const auto& entry) { return entry.second.expired(); });
  auto& entry = known[{reinterpret_cast<const char*>(key.bytes().data()), key.size()}];
  std::shared_ptr<const Dictionary> dictionary = entry.lock();
  if (!dictionary) entry = dictionary = std::shared_ptr<const Dictionary>{new Dictionary{schema}};
  return dictionary;
}

}  // namespace shardless::client_side
