#pragma once

#include "base/process/child_process.hpp"
#include "base/process/descriptor.hpp"

#include <memory>

namespace shardless::nats {

/// A free TCP port. The system gives it to nobody else, yet a server can listen on it, time and again.
class ReservedPort {
 public:
  ReservedPort();

  int number() const { return number_; }

 private:
  Descriptor socket_;
  int number_ = 0;
};

/// Runs `nats-server` in the folder, on that config, until it takes clients. `launcher` goes before its
/// command. Throws `Error` if the program is missing, or with the end of its log if it ends.
std::unique_ptr<ChildProcess> start_nats_server(const std::string& folder, const std::string& config,
                                                std::vector<std::string> launcher = {});

/// A private NATS server with JetStream, on loopback. It ends with this object, or with this process.
class NatsServer {
 public:
  /// Makes the folder if there is none, and goes on with the streams in it. Throws `InputError` if another
  /// server has it, and `Error` for any other failure.
  explicit NatsServer(const std::string& folder);
  NatsServer(const NatsServer&) = delete;
  NatsServer& operator=(const NatsServer&) = delete;
  ~NatsServer();

  /// `nats://TOKEN@127.0.0.1:PORT`. The token is a secret, so keep this out of logs and command lines.
  std::string address() const;
  bool alive();
  /// Stops it if it runs, and starts it with the same address and streams.
  void restart();

 private:
  void stop();

  std::string folder_;
  Descriptor lock_;
  ReservedPort port_;
  std::string token_;
  std::unique_ptr<ChildProcess> process_;
};

}  // namespace shardless::nats
