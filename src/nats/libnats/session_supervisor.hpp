#pragma once

#include "nats/libnats/session.hpp"

#include <atomic>
#include <condition_variable>
#include <set>
#include <thread>

namespace shardless::nats {

/// Keeps a session open to one of a cluster's servers, with the same subscriptions on each.
///
/// libnats can reconnect by itself, but holds the connection's lock through a TLS handshake that has no
/// time-out, and waits by the wall clock, so that a step back stalls it for as long. Here the first happens
/// on a thread that can be left behind, and all time is the steady clock's.
class SessionSupervisor {
 public:
  /// Is called on another thread, once a session has closed.
  using OnLoss = std::function<void(const std::shared_ptr<LibnatsSession>& lost)>;

  /// Throws as `connect_nats` does.
  SessionSupervisor(const NatsAddress& address, NatsOptions options, ConnectionLog log, OnLoss on_loss);
  SessionSupervisor(const SessionSupervisor&) = delete;
  SessionSupervisor& operator=(const SessionSupervisor&) = delete;
  ~SessionSupervisor();

  const std::string& name() const { return name_; }
  /// The latest, which may be closed.
  std::shared_ptr<LibnatsSession> session() const;
  /// The server's.
  std::int64_t max_payload() const { return max_payload_; }
  /// Throws `Error` if it has stopped connecting, and else `Unavailable`.
  [[noreturn]] void throw_loss() const;

  void add(const std::shared_ptr<Listener>& listener);
  void remove(const std::shared_ptr<Listener>& listener);

 private:
  std::shared_ptr<LibnatsSession> connect_to(const NatsEndpoint& server);
  std::shared_ptr<LibnatsSession> connect_to_any(const std::vector<NatsEndpoint>& servers);
  void adopt(std::shared_ptr<LibnatsSession> session);
  void watch(const std::shared_ptr<LibnatsSession>& session);
  bool reconnect(const LibnatsSession& lost);
  void supervise();
  /// Returns false once this object is ending.
  bool pause(std::chrono::milliseconds time);
  /// Runs the job on a thread of its own, and returns whether it has ended in time.
  bool finishes_within(std::chrono::milliseconds limit, std::function<void()> job);

  std::string name_;
  std::vector<NatsEndpoint> servers_;
  NatsOptions options_;
  ConnectionLog log_;
  OnLoss on_loss_;
  std::atomic<std::int64_t> max_payload_ = 0;
  std::shared_ptr<std::atomic<int>> running_jobs_ = std::make_shared<std::atomic<int>>(0);

  /// Is taken before `mutex_`.
  std::mutex subscribing_;
  std::set<std::shared_ptr<Listener>> listeners_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<LibnatsSession> session_;
  /// Why the last try to connect has failed.
  std::string failure_;
  bool has_given_up_ = false;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace shardless::nats
