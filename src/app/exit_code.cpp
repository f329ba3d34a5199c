#include "app/exit_code.hpp"

#include <shardless/core/error.hpp>

#include <fmt/core.h>

#include <cstdio>

namespace shardless::app {

int exit_code_of(const std::string& program, const LogFormat& format, detail::FunctionRef<void()> body) {
  constexpr int failure = 1;
  constexpr int bad_input = 2;
  const auto complain = [&](std::string_view problem, int exit_code) {
    const std::string line = format == LogFormat::json
                                 ? json_record("error", program, problem)
                                 : one_line(fmt::format("{}: {}", program, problem)) + "\n";
    std::fputs(line.c_str(), stderr);
    return exit_code;
  };
  try {
    body();
    return 0;
  } catch (const InputError& error) {
    return complain(error.what(), bad_input);
  } catch (const std::bad_alloc&) {
    return complain("out of memory", failure);
  } catch (const std::exception& error) {
    return complain(error.what(), failure);
  } catch (...) {
    return complain("the game threw something that is not a std::exception", failure);
  }
}

}  // namespace shardless::app
