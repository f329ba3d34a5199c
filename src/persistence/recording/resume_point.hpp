#pragma once

#include "persistence/recording/compression.hpp"

#include <functional>

namespace shardless::persistence {

/// Where a recording goes on, after its header and its whole rows up to some tick.
struct ResumePoint {
  /// The bytes of the file that stay.
  std::uint64_t length = 0;
  /// The text that stays of the frame after those. It has to be written again.
  std::string text{};
};

/// Is given a row's tick, and the start of the row from the comma on.
using VisitRow = std::function<void(std::uint64_t tick, std::string_view rest)>;

/// Both parts are empty if not even the header is whole. `compression` is null for plain text, and `visit`
/// sees the rows that stay. Throws `InputError` for another header, a row without a tick or a damaged frame,
/// in words that read on from the file's name.
ResumePoint find_resume_point(std::istream& file, Compression* compression, std::string_view header,
                              std::uint64_t last_tick, const VisitRow& visit);

}  // namespace shardless::persistence
