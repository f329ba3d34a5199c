#pragma once

#include <shardless/app/setting.hpp>

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>

namespace shardless::detail {

/// One flag or positional argument, which is also one key of a config file.
struct Setting {
  /// A world file is read and written, but never replaced.
  enum class Kind : std::uint8_t {
    boolean,
    integer,
    integer_or_auto,
    number,
    text,
    list,
    input_file,
    output_file,
    world_file
  };

  /// `--birds`, or `FILE` for a positional argument.
  std::string name;
  Kind kind = Kind::text;
  std::string help{};
  std::string default_text{};
  /// Stores the value, or throws an `InputError` that reads on from the setting's name: "takes ...".
  std::function<void(std::string_view text)> assign{};
  /// The value that it has, spelled in one way. Empty for a flag that is not stored with a world.
  std::function<std::string()> value_text{};
  /// That of an output file's format, such as ".png", if it is known.
  std::string extension{};

  bool positional() const { return !name.starts_with('-'); }
};

bool parse_boolean(std::string_view text);
std::int64_t parse_number(std::string_view text, Limits<std::int64_t> limits);
std::uint64_t parse_number(std::string_view text, Limits<std::uint64_t> limits);
double parse_number(std::string_view text, Limits<double> limits);
float parse_number(std::string_view text, Limits<float> limits);
std::string number_text(std::int64_t number);
std::string number_text(std::uint64_t number);
std::string number_text(double number);
std::string number_text(float number);

template <class Number>
Setting number_setting(std::string name, Number& value, std::string help, Limits<Number> limits) {
  constexpr bool whole = std::is_integral_v<Number>;
  using Wide =
      std::conditional_t<whole, std::conditional_t<std::is_signed_v<Number>, std::int64_t, std::uint64_t>,
                         std::conditional_t<std::is_same_v<Number, float>, float, double>>;
  const auto value_text = [&value] { return number_text(static_cast<Wide>(value)); };
  return {.name = std::move(name),
          .kind = whole ? Setting::Kind::integer : Setting::Kind::number,
          .help = std::move(help),
          .default_text = value_text(),
          .assign =
              [&value, limits](std::string_view text) {
                value = static_cast<Number>(parse_number(text, Limits<Wide>{limits.min, limits.max}));
              },
          .value_text = value_text};
}

Setting boolean_setting(std::string name, bool& value, std::string help);
Setting text_setting(std::string name, std::string& value, std::string help, Setting::Kind kind);
Setting output_setting(std::string name, std::string& path, std::string help, std::string extension);

}  // namespace shardless::detail
