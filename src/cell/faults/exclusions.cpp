#include "cell/faults/exclusions.hpp"

namespace shardless {

void search_windows(std::size_t count,
                    FunctionRef<std::optional<bool>(std::uint32_t, std::uint32_t)> try_window) {
  constexpr std::size_t widest = 1024;
  std::size_t width = 16;
  for (std::uint32_t first = 0; first < count;) {
    const auto last = static_cast<std::uint32_t>(std::min(count, first + width));
    const std::optional<bool> has_passed = try_window(first, last);
    if (!has_passed) return;
    if (*has_passed) first = last;
    width = *has_passed ? std::min(2 * width, widest) : std::max<std::size_t>(width / 2, 1);
  }
}

bool Exclusions::OfEntity::is_hidden_from(const SystemPlan& system) const {
  return loses_tick || is_deferred || std::ranges::count(skipped_systems, system.index) != 0;
}

bool Exclusions::hides(const SystemPlan& system, Location entity) const {
  const auto found = entities.find(entity);
  return found != entities.end() && found->second.is_hidden_from(system);
}

bool Exclusions::drops_sends(Location entity) const {
  const auto found = entities.find(entity);
  return found != entities.end() && found->second.drops_sends;
}

void Exclusions::each_range(const SystemPlan& system, const Table& table,
                            FunctionRef<void(std::uint32_t, std::uint32_t)> visit) const {
  if (window && (window->is_mail || window->index != table.index())) return;
  std::uint32_t first = window ? window->first : 0;
  const std::uint32_t last = window ? window->last : table.size();
  const auto end = entities.lower_bound({table.index(), last});
  for (auto next = entities.lower_bound({table.index(), first}); next != end; ++next) {
    if (!next->second.is_hidden_from(system)) continue;
    if (first < next->first.row) visit(first, next->first.row);
    first = next->first.row + 1;
  }
  if (first < last) visit(first, last);
}

std::vector<MessageRef> Exclusions::visible(ChannelIndex channel, std::span<const MessageRef> all) const {
  if (window && window->is_mail)
    all = window->index == channel ? all.subspan(window->first, window->last - window->first) : all.first(0);
  std::vector<MessageRef> seen{all.begin(), all.end()};
  if (!messages.empty())
    std::erase_if(seen, [&](const MessageRef& one) { return messages.contains(one.envelope); });
  return seen;
}

}  // namespace shardless
