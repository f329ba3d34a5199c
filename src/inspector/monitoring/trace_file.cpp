#include "inspector/monitoring/trace_file.hpp"

#include "base/json/text.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <array>
#include <utility>

namespace shardless::inspector {
namespace {

/// A double would round away the fractions that keep spans nested.
std::string microseconds_text(std::chrono::nanoseconds time) {
  return fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000);
}

std::string event_of(const TraceSpan& span, std::chrono::nanoseconds clock_offset) {
  static const int process = getpid();
  thread_local const int thread = gettid();
  std::string cell;
  if (const auto& box = span.cell)
    cell = fmt::format(R"(,"cell":"{:g} {:g} {:g} to {:g} {:g} {:g}")", box->min.x, box->min.y, box->min.z,
                       box->max.x, box->max.y, box->max.z);
  return fmt::format(
      R"({{"ph":"X","cat":"{}","name":{},"pid":{},"tid":{},"ts":{},"dur":{},"args":{{"tick":{},"worker":{},"layer":{}{}}}}},)"
      "\n",
      std::array{"tick", "phase", "cell", "system"}.at(static_cast<std::size_t>(span.kind)),
      json_text(span.name), process, thread, microseconds_text(span.began.time_since_epoch() + clock_offset),
      microseconds_text(span.ended - span.began), span.tick, span.worker, json_text(span.layer), cell);
}

/// Readers hold times in doubles, which have too few digits for the nanoseconds since 1970.
std::chrono::nanoseconds time_of_week() {
  return std::chrono::system_clock::now().time_since_epoch() % std::chrono::weeks{1};
}

}  // namespace

TraceFile::TraceFile(const std::string& path, bool is_owner, const std::string& process,
                     std::function<void(std::string_view)> warn)
    : path_(path),
      is_owner_(is_owner),
      warn_(std::move(warn)),
      file_(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (is_owner ? O_TRUNC : 0), 0666),
            "write the trace to ", path),
      name_event_(fmt::format(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":{}}}}})", getpid(),
                              json_text(process))),
      clock_offset_(time_of_week() - std::chrono::steady_clock::now().time_since_epoch()) {
  if (is_owner) append("[\n");
}

TraceFile::~TraceFile() {
  flush();
  if (is_owner_) append(name_event_ + "\n]\n");
}

void TraceFile::add(const TraceSpan& span) {
  constexpr std::size_t max_unwritten = std::size_t{1} << 20U;
  if (has_ended_) return;
  const std::string event = event_of(span, clock_offset_);
  const std::scoped_lock lock{mutex_};
  if (!std::exchange(has_begun_, true)) unwritten_ = name_event_ + ",\n";
  unwritten_ += event;
  if (span.kind == TraceSpan::Kind::tick || unwritten_.size() > max_unwritten) flush();
}

void TraceFile::flush() {
  const std::string text = std::exchange(unwritten_, {});
  if (has_ended_ || text.empty()) return;
  struct stat status{};
  if (fstat(file_.number(), &status) == 0 &&
      static_cast<std::size_t>(status.st_size) + text.size() > max_bytes) {
    warn_(fmt::format("the trace ends here, since {} has reached the limit of {} MiB", path_,
                      max_bytes >> 20U));
    has_ended_ = true;
    return;
  }
  has_ended_ = !append(text);
}

bool TraceFile::append(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(file_.number(), text.data(), text.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) {
      warn_(fmt::format("the trace ends here, since {} cannot be written: {}", path_, std::strerror(errno)));
      return false;
    }
    text.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

}  // namespace shardless::inspector
