#include "app/engine_flags.hpp"

#include <shardless/core/error.hpp>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

namespace shardless::app {
namespace {

using Kind = Setting::Kind;

/// `auto` is stored as 0.
Setting count_or_auto(std::string name, int& value, std::string help, int max) {
  return {.name = std::move(name),
          .kind = Kind::integer_or_auto,
          .help = std::move(help),
          .default_text = "auto",
          .assign = [&value, max](std::string_view text) {
            try {
              value = absl::AsciiStrToLower(std::string{text}) == "auto"
                          ? 0
                          : static_cast<int>(detail::parse_number(text, Limits<std::int64_t>{1, max}));
            } catch (const InputError&) {
              throw InputError{fmt::format("takes auto or a whole number from 1 to {}, not '{}'", max, text)};
            }
          }};
}

template <class Value>
Setting choice(std::string name, Value& value, std::string_view help, std::string_view choices,
               std::optional<Value> (*parse)(std::string_view)) {
  return {.name = std::move(name),
          .help = fmt::format("{}: {}", help, choices),
          .default_text = "auto",
          .assign = [&value, choices, parse](std::string_view text) {
            const std::optional<Value> parsed = parse(absl::AsciiStrToLower(std::string{text}));
            if (!parsed) throw InputError{fmt::format("takes {}, not '{}'", choices, text)};
            value = *parsed;
          }};
}

}  // namespace

std::vector<Setting> engine_settings(EngineFlags& flags) {
  return {
      {.name = "--ticks",
       .kind = Kind::integer,
       .help = "Run flat out to this tick. Without it, run in real time until stopped",
       .assign =
           [&](std::string_view text) { flags.ticks = detail::parse_number(text, Limits<std::uint64_t>{}); }},
      detail::number_setting("--seed", flags.run.seed, "Decides all random numbers", {}),
      count_or_auto("--threads", flags.run.threads, "Threads; auto is one for each core", max_threads),
      count_or_auto("--cells", flags.run.cells, "About this many fixed cells; auto splits and merges by load",
                    max_fixed_cells),
      choice("--simd", flags.run.simd, "Vector instructions", "auto, scalar, avx2, avx512 or neon",
             parse_simd),
      detail::boolean_setting("--check-layouts", flags.check_layouts,
                              "Run one cell beside many, and fail at the first difference"),
      detail::boolean_setting("--schedule", flags.schedule, "Print the order of the systems and exit"),
      choice("--progress", flags.progress, "Progress on standard error", "auto, lines or off",
             Progress::parse_mode),
      detail::text_setting("--report", flags.report, "Write a JSON report on exit; - is standard output",
                           Kind::output_file),
      detail::text_setting("--config", flags.config, "Read flags from a TOML file; those given here win",
                           Kind::input_file),
  };
}

}  // namespace shardless::app
