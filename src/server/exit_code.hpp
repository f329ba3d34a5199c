#pragma once

#include <shardless/detail/base/function_ref.hpp>

#include <span>
#include <string>

#include "server/log.hpp"

namespace shardless::server {

/// Runs all of a program. What that throws becomes one line on standard error, and 2 for bad input or else 1.
/// The line repeats no password of an address, also none from among `arguments`.
/// `body` may still set `format`. If a service is still in a call after that, the process exits from here.
int exit_code_of(const std::string& program, const LogFormat& format, detail::FunctionRef<void()> body,
                 std::span<const char* const> arguments = {});

}  // namespace shardless::server
