#pragma once

#include "base/process/descriptor.hpp"

#include <shardless/sim/trace.hpp>

#include <atomic>
#include <functional>
#include <mutex>

namespace shardless::inspector {

/// Writes spans as the JSON array of events that Perfetto reads, which it does even if a crash has left the
/// array open. The processes of one machine can all append to the same file.
class TraceFile final : public Tracer {
 public:
  static constexpr std::size_t max_bytes = std::size_t{512} << 20U;

  /// The owner empties the file, and in the end closes the array. Throws `Error`. `warn` is told why the
  /// trace ends early, on any thread.
  TraceFile(const std::string& path, bool is_owner, const std::string& process,
            std::function<void(std::string_view text)> warn);
  ~TraceFile() override;

  void add(const TraceSpan& span) override;

 private:
  void flush();
  bool append(std::string_view text);

  std::string path_;
  bool is_owner_;
  std::function<void(std::string_view)> warn_;
  Descriptor file_;
  std::string name_event_;
  /// The wall clock less the steady one, since only the first is shared between machines.
  std::chrono::nanoseconds clock_offset_;
  std::mutex mutex_;
  std::string unwritten_;
  bool has_begun_ = false;
  std::atomic<bool> has_ended_ = false;
};

}  // namespace shardless::inspector
