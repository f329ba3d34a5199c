#pragma once

#include "server/flags/settings.hpp"

#include <shardless/app/result.hpp>

#include <span>

namespace shardless::server {

/// The values of a game's own flags, as a persistent world stores them: an input file by its content, a
/// secret by a short hash, and an output not at all.
std::map<std::string, std::string> stored_flags(std::span<const Setting> settings);

/// The same flags for the report, by their keys. A secret is hidden, and so is a flag that is not stored,
/// since that is how a game keeps its own secrets out of files.
Result reported_flags(std::span<const Setting> settings);

/// Whether the flag's name or value suggests a password, which must reach neither the world's file nor the
/// log.
bool is_secret(const Setting& setting, std::string_view value);

}  // namespace shardless::server
