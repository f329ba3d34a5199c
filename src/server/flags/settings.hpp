#pragma once

#include <shardless/detail/server/setting.hpp>

#include <map>
#include <vector>

namespace shardless::server {

using detail::Setting;

/// The text that was given for each setting, by the setting's name.
using GivenValues = std::map<std::string, std::string>;

/// The key in a config file: lower case, with no leading dashes and `-` between words.
std::string key_of(std::string_view name);

/// Throws `UsageError` for a malformed name, or for two with the same key.
void check_names(const std::vector<Setting>& settings);

/// The setting that `name` spells, rightly or with a slip or two. Null if there is none.
const Setting* similar(const std::vector<Setting>& settings, std::string_view name);

/// `auto` gives 0.
int parse_count_or_auto(std::string_view text, int max);
Setting count_or_auto(std::string name, int& value, std::string help, int max);
/// With commas or spaces between the values.
Setting list_setting(std::string name, std::vector<std::string>& values, std::string help);

/// Stores a value. An error starts with `origin`, which says where the value was written.
void assign(const Setting& setting, std::string_view text, std::string_view origin);
void assign_all(const std::vector<Setting>& settings, const GivenValues& given);

}  // namespace shardless::server
