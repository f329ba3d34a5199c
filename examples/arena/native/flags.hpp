#pragma once

#include "protocol.hpp"

namespace arena {

struct Flags {
  DevelopmentServer server{};
  NetworkConditions conditions{};
  double patience_seconds = 10;
  bool checks_rollback = false;
};

/// None once it has printed the help. Throws `InputError`.
std::optional<Flags> read_flags(int argc, char** argv);

}  // namespace arena
