#include "persistence/skipped_systems.hpp"

#include "base/text/number_text.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace shardless::persistence {
namespace {

/// Stands in for the function of a system that has been given `Time` as one more parameter.
struct SkippingCall {
  std::function<void(void* const*)> call;
  std::size_t time_parameter;
  std::vector<SkippedSystem> skips{};

  void operator()(void* const* arguments) const {
    const std::uint64_t tick = static_cast<const Time*>(arguments[time_parameter])->tick;
    if (std::ranges::none_of(skips, [&](const SkippedSystem& skip) { return skip.covers(tick, tick); }))
      call(arguments);
  }
};

/// Null if there is none. It is const if the game is.
auto* find_ticking_system(auto& game, std::string_view name) {
  for (auto* systems : {&game.systems, &game.background_systems}) {
    const auto found = std::ranges::find(*systems, name, &detail::SystemDefinition::name);
    if (found != systems->end()) return &*found;
  }
  return static_cast<decltype(game.systems.data())>(nullptr);
}

}  // namespace

std::vector<SkippedSystem> parse_skips(std::string_view text) {
  std::vector<SkippedSystem> skips;
  std::size_t start = 0;
  // A name may hold both of the marks, so an entry ends only where a number follows an @.
  for (std::size_t at = text.find('@'); at != std::string_view::npos; at = text.find('@', at + 1)) {
    const std::size_t end = std::min(text.find(',', at), text.size());
    std::string_view digits = text.substr(at + 1, end - at - 1);
    const bool is_permanent = digits.ends_with('-');
    if (is_permanent) digits.remove_suffix(1);
    const auto tick = parse_number<std::uint64_t>(digits);
    if (!tick) continue;
    skips.push_back({std::string{text.substr(start, at - start)}, *tick, is_permanent});
    start = end + 1;
  }
  if (start <= text.size())
    throw InputError(
        fmt::format("takes NAME@TICK or NAME@TICK-, with commas between several, not '{}'", text));
  return skips;
}

std::string skips_text(std::span<const SkippedSystem> skips) {
  std::string text;
  for (const auto& [name, tick, is_permanent] : skips)
    text += fmt::format("{}{}@{}{}", text.empty() ? "" : ",", name, tick, is_permanent ? "-" : "");
  return text;
}

bool can_skip(const Game& game, std::string_view name) {
  return find_ticking_system(game.definition(), name) != nullptr;
}

Game with_skips(Game game, std::span<const SkippedSystem> skips) {
  for (const SkippedSystem& skip : skips) {
    detail::SystemDefinition* system = find_ticking_system(game.definition(), skip.name);
    if (system == nullptr)
      throw InputError(fmt::format("--skip-system: the game has no system '{}'; see --schedule", skip.name));
    if (system->call.target<SkippingCall>() == nullptr) {
      system->call = SkippingCall{system->call, system->parameters.size()};
      system->parameters.push_back(detail::ParameterTraits<const Time&>::describe());
    }
    system->call.target<SkippingCall>()->skips.push_back(skip);
  }
  return game;
}

std::vector<SkippedSystem> skips_of(const Game& game) {
  std::set<SkippedSystem> skips;
  for (const auto* systems : {&game.definition().systems, &game.definition().background_systems}) {
    for (const detail::SystemDefinition& system : *systems) {
      if (const auto* call = system.call.target<SkippingCall>())
        skips.insert(call->skips.begin(), call->skips.end());
    }
  }
  return {skips.begin(), skips.end()};
}

}  // namespace shardless::persistence
