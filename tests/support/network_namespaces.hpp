#pragma once

#include <sched.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>
#include <thread>

namespace support {

/// Why a test that needs network namespaces may skip, if it may: the kernel has none, or denies them to this
/// user. `has_tools` says whether its programs, such as `ip`, work. In CI their lack is a failure.
inline std::optional<std::string> reason_to_skip_namespaces(const auto& has_tools) {
  int error = 0;
  // Only the calling thread enters the namespace.
  std::thread{[&] { error = unshare(CLONE_NEWNET) == 0 ? 0 : errno; }}.join();
  if (error == EPERM || error == EINVAL || error == ENOSYS || error == ENOSPC)
    return std::string{"no network namespaces here: "} + std::strerror(error);
  const char* const strict = std::getenv("SHARDLESS_STRICT");
  if ((strict != nullptr && std::string_view{strict} == "ON") || has_tools()) return std::nullopt;
  return "it needs iproute2 and util-linux, and the kernel's virtual network devices";
}

}  // namespace support
