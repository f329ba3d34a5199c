#pragma once

#include <stdexcept>

namespace shardless {

/// Base of everything that the engine throws. `run()` prints it and exits with 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The game broke a rule of the API. The message names the rule.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A flag, a file or bytes from outside are not acceptable. `run()` prints it and exits with 2.
class InputError : public Error {
 public:
  using Error::Error;
};

}  // namespace shardless
