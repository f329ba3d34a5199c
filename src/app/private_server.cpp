#include "app/private_server.hpp"

#include <shardless/core/error.hpp>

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

}  // namespace shardless::app
