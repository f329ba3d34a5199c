#include "persistence/services/call_keys.hpp"

#include "base/system/entropy.hpp"
#include "cell/keys.hpp"

namespace shardless::persistence {

CallKeys CallKeys::draw(std::uint64_t first_tick) { return {{unique_id(), unique_id()}, first_tick}; }

std::uint64_t CallKeys::key_of(const detail::Envelope& call) const {
  return opening_tick(call) < first_tick ? call.request : sip_hash(secret, {&call.request, 1});
}

}  // namespace shardless::persistence
