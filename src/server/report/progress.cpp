#include "server/report/progress.hpp"

#include <shardless/world/world.hpp>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace shardless::server {
namespace {

using namespace std::chrono_literals;

bool terminal_can_rewrite() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string_view{terminal} != "dumb");
}

/// A line that wraps could not be rewritten.
std::size_t longest_line() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1U : 79U;
}

}  // namespace

std::optional<Progress::Mode> Progress::parse_mode(std::string_view name) {
  if (name == "auto") return Mode::automatic;
  if (name == "lines") return Mode::lines;
  if (name == "off") return Mode::off;
  return std::nullopt;
}

Progress::Progress(Mode mode, std::optional<std::uint64_t> last_tick)
    : mode_(mode == Mode::automatic && !terminal_can_rewrite() ? Mode::off : mode), last_tick_(last_tick) {}

bool Progress::due(const World& world, SteadyClock::duration since) const {
  if (mode_ == Mode::automatic) return since >= (shown_ticks_ == 0 ? 1000ms : 200ms);
  return shown_ticks_ == 0 || since >= (world.statistics().cells == shown_cells_ ? 1000ms : 200ms);
}

void Progress::update(const World& world, const TickTimes& times) {
  if (mode_ == Mode::off) return;
  const SteadyClock::time_point now = SteadyClock::now();
  if (!due(world, now - shown_at_)) return;

  const double ms_per_tick =
      (times.total_ms() - shown_total_ms_) / static_cast<double>(times.count() - shown_ticks_);
  const std::string line =
      fmt::format("tick {}{}  entities {}  cells {}  {:.2f} ms/tick  simd {}", world.tick(),
                  last_tick_ ? fmt::format("/{}", *last_tick_) : "", world.size(), world.statistics().cells,
                  ms_per_tick, to_string(world.options().simd));
  const bool rewrites = mode_ == Mode::automatic;
  on_screen_ = rewrites;
  std::fputs((rewrites ? "\r" + line.substr(0, longest_line()) + "\x1b[K" : line + "\n").c_str(), stderr);

  shown_at_ = now;
  shown_ticks_ = times.count();
  shown_total_ms_ = times.total_ms();
  shown_cells_ = world.statistics().cells;
}

void Progress::clear() {
  if (on_screen_.exchange(false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace shardless::server
