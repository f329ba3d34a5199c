#include <shardless/core/entity_id.hpp>

#include <fmt/format.h>

namespace shardless {

std::string to_string(EntityId id) { return fmt::format("{:016x}", id.value); }

}  // namespace shardless
