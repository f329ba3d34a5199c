#pragma once

#include "app/settings.hpp"

namespace shardless::app {

/// Assigns each key of a TOML file to its setting, and returns what it assigned. Errors name the line.
Given apply_config(const std::string& path, const std::vector<Setting>& settings);

}  // namespace shardless::app
