#pragma once

#include <shardless/core/function_ref.hpp>

#include <string>

#include "app/log.hpp"

namespace shardless::app {

/// Runs all of a program. What that throws becomes one line on standard error, and 2 for bad input or else 1.
/// `body` may still set `format`.
int exit_code_of(const std::string& program, const LogFormat& format, detail::FunctionRef<void()> body);

}  // namespace shardless::app
