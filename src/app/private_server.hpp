#pragma once

#include "net/nats_server.hpp"

namespace shardless::app {

/// A NATS server in a temporary folder, which goes with it.
class PrivateServer {
 public:
  net::NatsServer* operator->() { return &server_; }

 private:
  struct Folder {
    Folder();
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder();

    std::string path;
  };

  Folder folder_;
  net::NatsServer server_{folder_.path};
};

}  // namespace shardless::app
