#include <shardless/detail/server/setting.hpp>

#include <shardless/core/error.hpp>
#include "base/text/number_text.hpp"

#include <fmt/format.h>

#include <memory>

namespace shardless::detail {
namespace {

template <class Number>
std::string describe(Limits<Number> limits) {
  if constexpr (std::is_integral_v<Number>) {
    return fmt::format("a whole number from {} to {}", limits.min, limits.max);
  } else {
    const bool has_min = limits.min > Limits<float>{}.min;
    const bool has_max = limits.max < Limits<float>{}.max;
    if (has_min && has_max) return fmt::format("a number from {} to {}", limits.min, limits.max);
    if (has_min) return fmt::format("a finite number of at least {}", limits.min);
    if (has_max) return fmt::format("a finite number of at most {}", limits.max);
    return "a finite number";
  }
}

// CLI11 would read 010 as octal, and strtod depends on the locale.
template <class Number>
Number parse(std::string_view text, Limits<Number> limits) {
  const std::string_view digits = text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
  const auto number = shardless::parse_number<Number>(digits);
  if (number && *number >= limits.min && *number <= limits.max) return *number;
  throw InputError{fmt::format("takes {}, not '{}'", describe(limits), text)};
}

}  // namespace

bool parse_boolean(std::string_view text) {
  if (text != "true" && text != "false") throw InputError{fmt::format("takes true or false, not '{}'", text)};
  return text == "true";
}

std::int64_t parse_number(std::string_view text, Limits<std::int64_t> limits) { return parse(text, limits); }
std::uint64_t parse_number(std::string_view text, Limits<std::uint64_t> limits) {
  return parse(text, limits);
}
double parse_number(std::string_view text, Limits<double> limits) { return parse(text, limits); }
float parse_number(std::string_view text, Limits<float> limits) { return parse(text, limits); }

std::string number_text(std::int64_t number) { return fmt::to_string(number); }
std::string number_text(std::uint64_t number) { return fmt::to_string(number); }
std::string number_text(double number) { return fmt::to_string(number); }
std::string number_text(float number) { return fmt::to_string(number); }

Setting boolean_setting(std::string name, bool& value, std::string help) {
  return {.name = std::move(name),
          .kind = Setting::Kind::boolean,
          .help = std::move(help),
          .assign = [&value](std::string_view text) { value = parse_boolean(text); },
          .value_text = [&value] { return std::string{value ? "true" : "false"}; }};
}

Setting text_setting(std::string name, std::string& value, std::string help, Setting::Kind kind) {
  return {.name = std::move(name),
          .kind = kind,
          .help = std::move(help),
          .default_text = value,
          .assign = [&value](std::string_view text) { value = text; },
          .value_text = [&value] { return value; }};
}

Setting output_setting(std::string name, std::string& path, std::string help, std::string extension) {
  Setting setting = text_setting(std::move(name), path, std::move(help), Setting::Kind::output_file);
  setting.extension = std::move(extension);
  return setting;
}

}  // namespace shardless::detail
