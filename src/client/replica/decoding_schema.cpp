#include "client/replica/decoding_schema.hpp"

#include <mutex>

namespace shardless::client_side {

std::shared_ptr<const DecodingSchema> DecodingSchema::of(const protocol::WireSchema& schema) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<const DecodingSchema>> known;
  ByteWriter key;
  schema.write(key);
  const std::scoped_lock lock{mutex};
  std::erase_if(known, [](const auto& entry) { return entry.second.expired(); });
  auto& entry = known[{reinterpret_cast<const char*>(key.bytes().data()), key.size()}];
  std::shared_ptr<const DecodingSchema> shared = entry.lock();
  if (!shared) entry = shared = std::shared_ptr<const DecodingSchema>{new DecodingSchema{schema}};
  return shared;
}

}  // namespace shardless::client_side
