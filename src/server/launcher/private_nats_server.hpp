#pragma once

#include "base/process/scratch_folder.hpp"
#include "nats/nats_server.hpp"

#include <array>
#include <filesystem>

namespace shardless::server {

/// A NATS server in a temporary folder, which goes with it, even if this process is killed.
class PrivateNatsServer {
 public:
  nats::NatsServer* operator->() { return &server_; }

 private:
  /// A shell that removes the folder once this process has died, which closes the pipe that it reads.
  class Cleaner {
   public:
    explicit Cleaner(const std::string& folder) : Cleaner(folder, open_pipe()) {}

   private:
    static std::array<int, 2> open_pipe();
    Cleaner(const std::string& folder, std::array<int, 2> pipe);

    Descriptor reading_;
    Descriptor writing_;
    ChildProcess shell_;
  };

  ScratchFolder folder_;
  Cleaner cleaner_{folder_.path()};
  nats::NatsServer server_{folder_.path()};
};

}  // namespace shardless::server
