#include "persistence/jetstream/fenced_log.hpp"

#include <fmt/format.h>

namespace shardless::persistence {
namespace {

/// The claimant has dropped the record since the view was taken, or a new leader has yet to catch up with it.
struct MissingRecord : std::exception {
  explicit MissingRecord(std::uint64_t missing) : sequence(missing) {}
  std::uint64_t sequence;
};

[[noreturn]] void throw_fenced() { throw Fenced("this process does not hold the latest claim on the world"); }

}  // namespace

/// Serialises writes without holding a mutex while they wait.
class FencedLog::WriteGuard {
 public:
  explicit WriteGuard(FencedLog& log) : log_(&log) {
    std::unique_lock lock{log.mutex_};
    log.write_ended_.wait(lock, [&] { return !log.is_writing_; });
    log.is_writing_ = true;
  }
  WriteGuard(const WriteGuard&) = delete;
  WriteGuard& operator=(const WriteGuard&) = delete;

  ~WriteGuard() {
    const std::scoped_lock lock{log_->mutex_};
    log_->written_ = log_->claimant_ ? log_->claimant_->view_ : LogView{};
    log_->is_in_doubt_ = log_->claimant_ && log_->claimant_->sending_;
    log_->is_writing_ = false;
    log_->write_ended_.notify_all();
  }

 private:
  FencedLog* log_;
};

void FencedLog::Writer::finish_sending() {
  RetryingStream& stream = *log_->stream_;
  while (sending_) {
    if (!stream.append(sending_->subject, sending_->bytes, view_.position)) {
      // What took the place is this message from an earlier try, a late opening, or another claim.
      const auto there = stream.next(">", view_.position + 1);
      if (!there || there->sequence != view_.position + 1) throw_fenced();
      if (there->bytes != sending_->bytes) {
        if (!decode_log_record(there->bytes, there->sequence).is_opening) throw_fenced();
        ++view_.position;
        continue;
      }
    }
    view_.root = sending_->root.at(++view_.position);
    sending_.reset();
  }
}

void FencedLog::Writer::send(const std::string& subject, const LogRecord& record) {
  sending_ = {subject, encode_record(record), record.root};
  finish_sending();
}

std::uint64_t FencedLog::Writer::add(const std::string& kind, std::span<const std::byte> body,
                                     const LogRoot& root) {
  const std::size_t chunk = log_->stream_->chunk_size();
  LogRecord head{.writer = log_->writer_, .root = root, .body_size = body.size()};
  for (; body.size() > chunk; body = body.subspan(chunk)) {
    const auto part = body.first(chunk);
    send(kind + ".part", {.writer = head.writer, .root = view_.root, .bytes = {part.begin(), part.end()}});
    if (head.first_part == 0) head.first_part = view_.position;
  }
  head.bytes.assign(body.begin(), body.end());
  send(kind + ".head", head);
  return head.first_part != 0 ? head.first_part : view_.position;
}

void FencedLog::Writer::add_term(const Bytes& term) {
  LogRoot root = view_.root;
  root.term = this_record;
  // The term stands by now, so the caller must hear of it. The next one drops what this one leaves.
  log_->stream_->purge_if_available("term.>", add("term", term, root));
}

FencedLog::FencedLog(RetryingStream& stream, Clock& clock, std::uint64_t writer)
    : stream_(&stream), clock_(&clock), writer_(writer), write_ended_(clock) {}

std::optional<LogRoot> FencedLog::root_at(std::uint64_t position) {
  for (; position > 0; --position) {
    const auto stored = stream_->next(">", position);
    if (!stored || stored->sequence != position) return std::nullopt;
    const LogRecord record = decode_log_record(stored->bytes, position);
    if (!record.is_opening) return record.root;
  }
  return LogRoot{};
}

LogView FencedLog::tip() {
  const std::uint64_t position = stream_->last_sequence();
  const std::optional<LogRoot> root = root_at(position);
  if (!root) throw MissingRecord{position};
  return {position, *root};
}

Bytes FencedLog::body(const std::string& kind, std::uint64_t sequence) {
  const auto stored = stream_->next(kind + ".head", sequence);
  if (!stored || stored->sequence != sequence) throw MissingRecord{sequence};
  return body_with_head(kind, *stored);
}

Bytes FencedLog::BackwardReader::body(std::uint64_t sequence) {
  while (!fetched_.empty() && fetched_.back().sequence > sequence) fetched_.pop_back();
  if (fetched_.empty()) {
    fetched_ = log_->stream_->range(kind_ + ".>", sequence + 1 - std::min(length_, sequence), sequence + 1);
    length_ = nats::next_range_length(length_, fetched_);
  }
  if (fetched_.empty() || fetched_.back().sequence != sequence) throw MissingRecord{sequence};
  return log_->body_with_head(kind_, fetched_.back());
}

Bytes FencedLog::body_with_head(const std::string& kind, const RetryingStream::Stored& stored) {
  const std::uint64_t sequence = stored.sequence;
  const LogRecord head = decode_log_record(stored.bytes, sequence);
  Bytes whole;
  for (std::uint64_t from = head.first_part;
       from != 0 && whole.size() + head.bytes.size() < head.body_size;) {
    const auto part = stream_->next(kind + ".part", from);
    if (!part || part->sequence > sequence) break;
    const Bytes bytes = decode_log_record(part->bytes, part->sequence).bytes;
    whole.insert(whole.end(), bytes.begin(), bytes.end());
    from = part->sequence + 1;
  }
  whole.insert(whole.end(), head.bytes.begin(), head.bytes.end());
  if (whole.size() != head.body_size) throw MissingRecord{sequence};
  return whole;
}

void FencedLog::retry_while_missing(detail::FunctionRef<void()> attempt) {
  constexpr int max_tries = 1000;
  constexpr int max_repeats = 10;
  constexpr std::chrono::milliseconds pause{100};
  std::uint64_t missing = 0;
  for (int tries = 0, repeats = 0; tries < max_tries; ++tries) {
    try {
      attempt();
      return;
    } catch (const MissingRecord& record) {
      repeats = std::exchange(missing, record.sequence) == record.sequence ? repeats + 1 : 0;
    }
    if (repeats == max_repeats)
      throw InputError(fmt::format("damaged data: record {} of the log is missing", missing));
    if (repeats > 0) clock_->sleep_for(pause);
  }
  throw Error(fmt::format("the world changed {} times while it was being read", max_tries));
}

JetStreamWorld::LatestTerm FencedLog::read_term() {
  JetStreamWorld::LatestTerm latest;
  retry_while_missing([&] {
    const LogView view = tip();
    latest = {view.position,
              view.root.term != 0 ? std::optional{body("term", view.root.term)} : std::nullopt};
  });
  return latest;
}

bool FencedLog::claim(const JetStreamWorld::LatestTerm& seen, const Bytes& term) {
  const WriteGuard guard{*this};
  const std::optional<LogRoot> root = root_at(seen.position);
  if (!root) return false;
  if (seen.position == 0)
    stream_->append_if_empty("term.opening", encode_record(LogRecord{.is_opening = true}));
  Writer writer{*this, {std::max<std::uint64_t>(seen.position, 1), *root}};
  try {
    writer.add_term(term);
  } catch (const Fenced&) {
    return false;
  }
  claimant_ = std::move(writer);
  return true;
}

void FencedLog::check_claim() {
  const WriteGuard guard{*this};
  if (!claimant_) return;
  claimant_->finish_sending();
  retry_while_missing([&] {
    if (tip().root.term > claimant_->view_.root.term) throw_fenced();
  });
}

/// A write that was given up could otherwise turn up after a read that did not see it.
void FencedLog::resolve_pending_write() {
  const WriteGuard guard{*this};
  try {
    if (claimant_) claimant_->finish_sending();
  } catch (const Fenced&) {
    claimant_.reset();
  }
}

void FencedLog::read(detail::FunctionRef<void(const LogView&)> action) {
  std::unique_lock lock{mutex_};
  if (is_in_doubt_) {
    lock.unlock();
    resolve_pending_write();
    lock.lock();
  }
  const LogView written = written_;
  lock.unlock();
  retry_while_missing([&] {
    const LogView latest = tip();
    action(latest.position < written.position ? written : latest);
  });
}

LogView FencedLog::write(detail::FunctionRef<void(Writer&)> action) {
  const WriteGuard guard{*this};
  if (!claimant_) throw_fenced();
  try {
    claimant_->finish_sending();
    bool is_first_try = true;
    retry_while_missing([&] {
      // A successor may have dropped what is missing.
      if (!std::exchange(is_first_try, false) && tip().root.term > claimant_->view_.root.term) throw_fenced();
      action(*claimant_);
    });
  } catch (const Fenced&) {
    claimant_.reset();
    throw;
  }
  return claimant_->view_;
}

}  // namespace shardless::persistence
