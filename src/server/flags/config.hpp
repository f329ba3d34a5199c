#pragma once

#include "server/flags/settings.hpp"

namespace shardless::server {

/// Assigns each key of a TOML file to its setting, and returns what it assigned. Errors name the line.
GivenValues apply_config(const std::string& path, const std::vector<Setting>& settings);

}  // namespace shardless::server
