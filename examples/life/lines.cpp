#include "lines.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "shardless/core/error.hpp"

namespace life {
namespace {

std::string escaped(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  return quoted.substr(1, quoted.size() - 2);
}

}  // namespace

bool Lines::next() {
  if (rest_.empty()) return false;
  const std::string_view whole = rest_.substr(0, rest_.find('\n'));
  rest_.remove_prefix(std::min(whole.size() + 1, rest_.size()));
  line_ = whole.substr(0, whole.find_last_not_of(" \t") + 1);
  indent_ = line_.substr(0, line_.find_first_not_of(" \t"));
  ++number_;
  return true;
}

void Lines::refuse(std::string_view reason) const {
  refuse_file(fmt::format("{}:{}", file_, number_), reason);
}

void refuse_file(std::string_view file, std::string_view reason) {
  throw shardless::InputError(fmt::format("{}: {}", escaped(file), reason));
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  return fmt::format("\"{}{}\"", escaped(text.substr(0, longest)), text.size() > longest ? "..." : "");
}

std::string_view trimmed(std::string_view text, std::string_view unwanted) {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

std::string lower_case(std::string_view text) { return absl::AsciiStrToLower(std::string{text}); }

}  // namespace life
