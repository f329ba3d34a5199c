#pragma once

#include <string>

namespace shardless {

/// What a connection to NATS needs beside its address.
struct NatsOptions {
  /// Files, or empty.
  std::string credentials{};
  std::string certificate_authority{};
  std::string certificate{};
  std::string key{};
  /// Of a stream that is made. 0: three if the servers form a cluster of as many, and else one.
  int replicas = 0;
};

}  // namespace shardless
