#pragma once

#include "storage/log_record.hpp"
#include "storage/patient_stream.hpp"

#include <shardless/core/function_ref.hpp>

namespace shardless::storage {

/// The log as of one record.
struct LogView {
  std::uint64_t position = 0;
  LogRoot root{};
};

/// A world's log: records of any size, which only the latest claimant can add. A record of a *kind* has the
/// subjects `KIND.head` and `KIND.part`.
class SharedLog {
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
    friend SharedLog;

    struct Message {
      std::string subject;
      Bytes bytes;
      LogRoot root;
    };

    Writer(SharedLog& log, LogView view) : log_(&log), view_(view) {}
    void send(const std::string& subject, const LogRecord& record);
    void finish_sending();

    SharedLog* log_;
    LogView view_;
    /// Stays if the patience runs out, since it may have been stored, or may yet be.
    std::optional<Message> sending_;
  };

  SharedLog(PatientStream& stream, Clock& clock, std::uint64_t writer);

  SharedWorld::Reading read_term();
  bool claim(const SharedWorld::Reading& seen, const Bytes& term);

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
    BackwardReader(SharedLog& log, std::string kind) : log_(&log), kind_(std::move(kind)) {}
    Bytes body(std::uint64_t sequence);

   private:
    SharedLog* log_;
    std::string kind_;
    std::vector<PatientStream::Stored> fetched_;
    std::uint64_t length_ = 1;
  };

 private:
  class Turn;

  std::optional<LogRoot> root_at(std::uint64_t position);
  LogView tip();
  Bytes body_with_head(const std::string& kind, const PatientStream::Stored& stored);
  void settle();
  void until_nothing_is_missing(detail::FunctionRef<void()> attempt);

  PatientStream* stream_;
  Clock* clock_;
  std::uint64_t writer_;
  /// Only for the thread whose turn it is.
  std::optional<Writer> claimant_;

  std::mutex mutex_;
  Condition turn_ended_;
  bool is_taken_ = false;
  /// What the last turn left.
  LogView written_;
  bool is_in_doubt_ = false;
};

}  // namespace shardless::storage
