#include "app/private_server.hpp"

#include <shardless/core/error.hpp>

#include <fcntl.h>
#include <fmt/core.h>

#include <cstring>
#include <filesystem>

namespace shardless::app {

PrivateServer::Folder::Folder() : path(std::filesystem::temp_directory_path() / "shardless-XXXXXX") {
  if (mkdtemp(path.data()) == nullptr)
    throw Error{fmt::format("cannot make the folder {} for NATS: {}", path, std::strerror(errno))};
}

PrivateServer::Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

std::array<int, 2> PrivateServer::Sweeper::open_pipe() {
  std::array<int, 2> ends{};
  return pipe2(ends.data(), O_CLOEXEC) == 0 ? ends : std::array{-1, -1};
}

// The pause lets the server die first.
PrivateServer::Sweeper::Sweeper(const std::string& folder, std::array<int, 2> pipe)
    : reading_(pipe[0], "open a pipe"),
      writing_(pipe[1], "open a pipe"),
      shell_({"/bin/sh", "-c", R"(read -r line; sleep 1; rm -rf -- "$1")", "shardless-sweeper", folder},
             {.log = "/dev/null", .orphan_signal = 0, .input = reading_.number()}) {}

}  // namespace shardless::app
