#include "server/exit_code.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <cstdio>
#include <iostream>

#include "nats/nats.hpp"
#include "persistence/services/services.hpp"
#include "persistence/storage/write_signals.hpp"
#include "server/stop_signals.hpp"

namespace shardless::server {
namespace {

constexpr std::chrono::seconds last_wait_for_services{3};

int run_and_print_error(const std::string& program, const LogFormat& format, detail::FunctionRef<void()> body,
                        std::span<const char* const> arguments) {
  constexpr int failure = 1;
  constexpr int bad_input = 2;
  const auto print_error = [&](std::string cause, int exit_code) {
    const std::string problem = nats::without_secrets(std::move(cause), arguments);
    const std::string line = format == LogFormat::json
                                 ? json_record("error", program, problem)
                                 : one_line(fmt::format("{}: {}", program, problem)) + "\n";
    std::fputs(line.c_str(), stderr);
    return exit_code;
  };
  try {
    body();
    if (StopSignals::ran_out_of_cpu_time())
      return print_error("the run has reached its limit on CPU time (ulimit -t), and stopped cleanly",
                         failure);
    return 0;
  } catch (const InputError& error) {
    return print_error(error.what(), bad_input);
  } catch (const std::bad_alloc&) {
    return print_error("out of memory", failure);
  } catch (const std::exception& error) {
    return print_error(error.what(), failure);
  } catch (...) {
    return print_error("the game threw something that is not a std::exception", failure);
  }
}

}  // namespace

int exit_code_of(const std::string& program, const LogFormat& format, detail::FunctionRef<void()> body,
                 std::span<const char* const> arguments) {
  for (const int signal : {SIGXFSZ, SIGPIPE}) persistence::ignore_write_signal(signal);
  const int exit_code = run_and_print_error(program, format, body, arguments);
  if (persistence::await_calls_left_running(last_wait_for_services)) return exit_code;
  // A return would destroy the variables that the service's function still uses.
  std::cout.flush();
  std::fflush(nullptr);
  std::_Exit(exit_code);
}

}  // namespace shardless::server
