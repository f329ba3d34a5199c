#include "tool/text.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace shardless::tool {
namespace {

[[noreturn]] void fail_to_print() {
  throw Error(fmt::format("cannot write the output: {}", std::strerror(errno)));
}

}  // namespace

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  if (count != 1 && !many.empty()) return fmt::format("{} {}", count, many);
  return fmt::format("{} {}{}", count, one, count == 1 ? "" : "s");
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) fail_to_print();
}

void print_line(std::string_view untrusted) { print(printable(untrusted) + '\n'); }

void flush_output() {
  if (std::fflush(stdout) != 0) fail_to_print();
}

void warn(std::string_view untrusted) {
  std::fputs(("shardless: " + printable(untrusted) + '\n').c_str(), stderr);
}

}  // namespace shardless::tool
