#pragma once

#include "net/nats_server.hpp"
#include "storage/files.hpp"

#include <array>
#include <filesystem>

namespace shardless::app {

/// A NATS server in a temporary folder, which goes with it, even if this process is killed.
class PrivateServer {
 public:
  net::NatsServer* operator->() { return &server_; }

 private:
  /// A shell that removes the folder once this process has died, which closes the pipe that it reads.
  class Sweeper {
   public:
    explicit Sweeper(const std::string& folder) : Sweeper(folder, open_pipe()) {}

   private:
    static std::array<int, 2> open_pipe();
    Sweeper(const std::string& folder, std::array<int, 2> pipe);

    net::Descriptor reading_;
    net::Descriptor writing_;
    net::ChildProcess shell_;
  };

  storage::ScratchFolder folder_{std::filesystem::temp_directory_path() / "shardless"};
  Sweeper sweeper_{folder_.path()};
  net::NatsServer server_{folder_.path()};
};

}  // namespace shardless::app
