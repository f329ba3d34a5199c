#pragma once

#include <gmock/gmock.h>

#include <algorithm>

#include "support/process.hpp"

namespace support {

inline std::ostream& operator<<(std::ostream& out, const Finished& finished) {
  return out << "exit code " << finished.exit_code << "\noutput:\n"
             << finished.output << "\nerrors:\n"
             << finished.errors;
}

MATCHER(Succeeded, "exited with 0") { return arg.exit_code == 0; }

MATCHER_P2(ExitedWithLine, exit_code, text, "") {
  return arg.exit_code == exit_code && arg.output.empty() && std::ranges::count(arg.errors, '\n') == 1 &&
         arg.errors.ends_with('\n') && arg.errors.find(text) != std::string::npos;
}

/// Nothing is printed but one line, which holds `cause`.
inline auto Refused(std::string cause) { return ExitedWithLine(2, std::move(cause)); }
inline auto Failed(std::string cause) { return ExitedWithLine(1, std::move(cause)); }

}  // namespace support
