#pragma once

#include "client/section_reader.hpp"

namespace shardless::client_side {

/// A schema, and what is derived from it to read by it. It never changes.
struct Dictionary {
  /// All clients of a process that have the same schema share one, so that the many of a load test keep it in
  /// the cache. Throws `InputError` for a schema that makes no sense.
  static std::shared_ptr<const Dictionary> of(const replicate::WireSchema& schema);

  replicate::WireSchema schema;
  replicate::PartLayout layout{schema.components};
  SectionReader reader{layout};
};

}  // namespace shardless::client_side
