#include "server/launcher/private_nats_server.hpp"

#include <fcntl.h>

namespace shardless::server {

std::array<int, 2> PrivateNatsServer::Cleaner::open_pipe() {
  std::array<int, 2> ends{};
  return pipe2(ends.data(), O_CLOEXEC) == 0 ? ends : std::array{-1, -1};
}

// The pause lets the server die first.
PrivateNatsServer::Cleaner::Cleaner(const std::string& folder, std::array<int, 2> pipe)
    : reading_(pipe[0], "open a pipe"),
      writing_(pipe[1], "open a pipe"),
      shell_({"/bin/sh", "-c", R"(read -r line; sleep 1; rm -rf -- "$1")", "shardless-sweeper", folder},
             {.log = "/dev/null", .orphan_signal = 0, .input = reading_.number()}) {}

}  // namespace shardless::server
