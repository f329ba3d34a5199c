#pragma once

#include <cstdint>
#include <string>

/// Each prints its result, and throws `InputError` for bad input. A `source` is `FILE` or `FILE@TICK`.
namespace shardless::tool {

void list_world(const std::string& file, bool as_json);
/// Returns whether the file is sound.
bool verify_world(const std::string& file);
/// Returns whether the two are the same. A limit of 0 prints every difference.
bool diff_worlds(const std::string& left_source, const std::string& right_source, std::uint64_t limit);
void back_up_world(const std::string& file, const std::string& copy);
void export_world(const std::string& source);
void import_world(const std::string& json, const std::string& file);

}  // namespace shardless::tool
