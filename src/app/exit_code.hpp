#pragma once

#include <shardless/core/function_ref.hpp>

#include <string>

namespace shardless::app {

/// Runs all of a program. What that throws becomes one line on standard error, and 2 for bad input or else 1.
int exit_code_of(const std::string& program, detail::FunctionRef<void()> body);

}  // namespace shardless::app
