#pragma once

#include "client/replica/section_reader.hpp"

namespace shardless::client_side {

/// A schema, and what is derived from it to read by it. It never changes.
struct DecodingSchema {
  /// All clients of a process that have the same schema share one, so that the many of a load test keep it in
  /// the cache. Throws `InputError` for a schema that makes no sense.
  static std::shared_ptr<const DecodingSchema> of(const protocol::WireSchema& schema);

  protocol::WireSchema schema;
  protocol::PartLayout layout{schema.components};
  SectionReader reader{layout};
};

}  // namespace shardless::client_side
