#include "tool/commands.hpp"
#include "tool/text.hpp"
#include "tool/world_file.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace shardless::tool {
namespace {

class Verifier {
 public:
  explicit Verifier(persistence::Storage& storage) : storage_(storage) {}

  bool run() {
    attempt([&] { storage_.check_structure(); });
    attempt([&] { check_snapshots(); });
    attempt([&] { check_journal(); });
    attempt([&] { persistence::naming_file("the edits that wait", [&] { check_pending_inputs(); }); });
    print_line(problems_ != 0
                   ? fmt::format("{} is damaged: {}", storage_.name(), counted(problems_, "problem"))
                   : fmt::format("{} is sound: {} and {} of journal", storage_.name(),
                                 counted(ticks_.size(), "snapshot"), counted(journal_ticks_, "tick")));
    return problems_ == 0;
  }

 private:
  void report(std::string_view problem) {
    constexpr std::size_t most_shown = 50;
    if (++problems_ <= most_shown) print_line(problem);
  }

  void attempt(detail::FunctionRef<void()> check) {
    try {
      check();
    } catch (const InputError& error) {
      report(error.what());
    }
  }

  void check_snapshots() {
    std::vector<persistence::SnapshotId> damaged;
    for (const persistence::Snapshot& snapshot : persistence::list_snapshots(storage_, &damaged)) {
      const std::uint64_t tick = snapshot.manifest.tick;
      if (!ticks_.empty() && tick < ticks_.back())
        report(fmt::format("the snapshot of tick {} comes after that of tick {}", tick, ticks_.back()));
      ticks_.push_back(tick);
      attempt([&] { const SnapshotContents checked{storage_, snapshot}; });
    }
    for (const persistence::SnapshotId id : damaged)
      report(fmt::format("snapshot number {} has a damaged manifest", id));
  }

  static void check_segment(const persistence::StoredSegment& stored) {
    const persistence::Segment segment = persistence::open_segment(stored);
    const auto is_inside = [&](std::uint64_t tick) {
      return tick >= stored.first_tick && tick <= stored.last_tick;
    };
    if (segment.first_tick != stored.first_tick || segment.last_tick != stored.last_tick ||
        !is_inside(segment.first_tick) ||
        !std::ranges::all_of(segment.inputs, is_inside, &WorldInput::tick) ||
        !std::ranges::all_of(segment.gateways, is_inside, &persistence::GatewayRecord::tick)) {
      throw InputError(fmt::format("the journal of ticks {} to {} holds other ticks", stored.first_tick,
                                   stored.last_tick));
    }
  }

  /// It must run without a gap from the oldest snapshot to the newest, at least.
  void check_journal() {
    const std::vector<persistence::StoredSegment> segments = storage_.journal_after(0);
    if (ticks_.empty() && !segments.empty()) report("there is a journal, but no snapshot to start from");
    std::uint64_t reached = 0;
    const auto expect_ticks_up_to = [&](std::uint64_t tick) {
      if (!ticks_.empty() && tick > std::max(reached, ticks_.front()))
        report(fmt::format("the journal lacks ticks {} to {}", std::max(reached, ticks_.front()) + 1, tick));
    };
    for (const persistence::StoredSegment& stored : segments) {
      attempt([&] { check_segment(stored); });
      if (stored.first_tick <= reached) {
        report(fmt::format("the journal has tick {} twice", stored.first_tick));
      } else {
        expect_ticks_up_to(stored.first_tick - 1);
      }
      reached = stored.last_tick;
      journal_ticks_ += stored.last_tick - stored.first_tick + 1;
    }
    if (!ticks_.empty()) expect_ticks_up_to(ticks_.back());
  }

  void check_pending_inputs() {
    for (Bytes& sealed : storage_.pending_inputs()) persistence::open_pending_inputs(std::move(sealed));
  }

  persistence::Storage& storage_;
  /// Of the snapshots.
  std::vector<std::uint64_t> ticks_;
  std::uint64_t journal_ticks_ = 0;
  std::size_t problems_ = 0;
};

}  // namespace

bool verify_world(const std::string& location, const NatsOptions& nats) {
  return Verifier{*persistence::open_location(location, nats)}.run();
}

}  // namespace shardless::tool
