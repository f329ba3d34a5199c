#pragma once

#include "persistence/jetstream/log_record.hpp"
#include "persistence/jetstream/retrying_stream.hpp"

#include <shardless/detail/base/function_ref.hpp>

namespace shardless::persistence {

/// The log as of one record.
struct LogView {
  std::uint64_t position = 0;
  LogRoot root{};
};

/// A world's log: records of any size, which only the latest claimant can add. A record of a *kind* has the
/// subjects `KIND.head` and `KIND.part`.
class FencedLog {
 public:
  /// Adds records for the claimant.
  class Writer {
   public:
    const LogView& view() const { return view_; }
    /// Makes `root` the log's. Returns the sequence of the record's first message. Throws `Fenced`.
    std::uint64_t add(const std::string& kind, std::span<const std::byte> body, const LogRoot& root);
    /// Drops the terms before it too.
    void add_term(const Bytes& term);

   private:
    friend FencedLog;

    struct Message {
      std::string subject;
      Bytes bytes;
      LogRoot root;
    };

    Writer(FencedLog& log, LogView view) : log_(&log), view_(view) {}
    void send(const std::string& subject, const LogRecord& record);
    void finish_sending();

    FencedLog* log_;
    LogView view_;
    /// Stays if the caller gives up, since it may have been stored, or may yet be.
    std::optional<Message> sending_;
  };

  FencedLog(RetryingStream& stream, Clock& clock, std::uint64_t writer);

  JetStreamWorld::LatestTerm read_term();
  bool claim(const JetStreamWorld::LatestTerm& seen, const Bytes& term);

  /// Throws `Fenced` if this process has held a claim, and another has claimed since.
  void check_claim();

  /// Runs `action` on the latest view, and anew if a `body` was dropped under it.
  void read(detail::FunctionRef<void(const LogView&)> action);
  /// The same, for one thread at a time. `action` reads before it adds. Returns the view after it.
  LogView write(detail::FunctionRef<void(Writer&)> action);
  /// Only within those two.
  Bytes body(const std::string& kind, std::uint64_t sequence);

  /// Gives bodies as `body` does, at falling sequences, and fetches many in each round trip.
  class BackwardReader {
   public:
    BackwardReader(FencedLog& log, std::string kind) : log_(&log), kind_(std::move(kind)) {}
    Bytes body(std::uint64_t sequence);

   private:
    FencedLog* log_;
    std::string kind_;
    std::vector<RetryingStream::Stored> fetched_;
    std::uint64_t length_ = 1;
  };

 private:
  class WriteGuard;

  std::optional<LogRoot> root_at(std::uint64_t position);
  LogView tip();
  Bytes body_with_head(const std::string& kind, const RetryingStream::Stored& stored);
  void resolve_pending_write();
  void retry_while_missing(detail::FunctionRef<void()> attempt);

  RetryingStream* stream_;
  Clock* clock_;
  std::uint64_t writer_;
  /// Only for the thread that holds the `WriteGuard`.
  std::optional<Writer> claimant_;

  std::mutex mutex_;
  Condition write_ended_;
  bool is_writing_ = false;
  /// What the last write left.
  LogView written_;
  bool is_in_doubt_ = false;
};

}  // namespace shardless::persistence
