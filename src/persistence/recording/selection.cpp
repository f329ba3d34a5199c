#include "persistence/recording/selection.hpp"

#include "persistence/snapshot/conversion.hpp"

#include <shardless/core/error.hpp>

#include <absl/strings/str_split.h>
#include <fmt/format.h>

namespace shardless::persistence {
namespace {

constexpr std::size_t max_recorded_fields = 1024;

std::optional<Selection> find_selection(const Plan& plan, std::string_view kind, const std::string& name) {
  const auto may_be = [&](std::string_view other) { return kind.empty() || kind == other; };
  // One type can be several of these. Without a prefix, the last wins.
  std::optional<Selection> selection;
  if (const auto channel = plan.channels.for_sending(name); channel && may_be("message"))
    selection = {Selection::Kind::message, *channel, name, plan.channels[*channel].channel.type->shape()};
  for (std::size_t index = 0; index < plan.tallies.size(); ++index) {
    if (plan.tallies[index].name == name && may_be("tally"))
      selection = {Selection::Kind::tally, index, name, shape_of<Total>()};
  }
  for (std::size_t index = 0; index < plan.resources.size(); ++index) {
    const ValueType* global = plan.resources[index].plain_data;
    if (global != nullptr && global->name == name && may_be("global"))
      selection = {Selection::Kind::global, index, name, global->shape()};
  }
  if (const auto component = plan.components.find(name); component && may_be("component")) {
    if (plan.components[*component].transient)
      throw InputError(fmt::format("cannot record {}, which is transient", name));
    selection = {Selection::Kind::component, *component, name, plan.components[*component].shape};
  }
  return selection;
}

Selection select_field(const Plan& plan, const std::string& path) {
  const std::size_t colon = path.find(':');
  const bool has_kind = colon != std::string::npos && colon != 0 && path.compare(colon, 2, "::") != 0;
  const std::string kind = has_kind ? path.substr(0, colon) : "";
  const std::string rest = path.substr(has_kind ? colon + 1 : 0);
  // A type's name can hold dots too, so the longest that the game has is meant.
  for (std::size_t end = rest.size(); end != 0 && end != std::string::npos; end = rest.rfind('.', end - 1)) {
    std::optional<Selection> selection = find_selection(plan, kind, rest.substr(0, end));
    if (!selection) continue;
    try {
      follow_path(selection->shape, "it" + rest.substr(end));
    } catch (const UsageError& error) {
      throw InputError(fmt::format("cannot record {}: {}", path, error.what()));
    }
    if (end != rest.size()) selection->fields = absl::StrSplit(rest.substr(end + 1), '.');
    selection->path = path;
    return *selection;
  }
  throw InputError(fmt::format("cannot record {:?}: the game has no such component, global, tally or message",
                               path.substr(0, path.find('.'))));
}

}  // namespace

std::vector<Selection> select_fields(const Plan& plan, std::span<const std::string> paths) {
  if (paths.size() > max_recorded_fields)
    throw InputError(
        fmt::format("cannot record {} fields; the limit is {}", paths.size(), max_recorded_fields));
  if (paths.empty())
    throw InputError("a recording needs fields; name them with --record-fields, such as Position.x");
  std::vector<Selection> selections;
  std::map<std::size_t, std::size_t> slots;
  for (const std::string& path : paths) {
    Selection& selection = selections.emplace_back(select_field(plan, path));
    if (selection.kind == Selection::Kind::component)
      selection.slot = slots.emplace(selection.index, slots.size()).first->second;
  }
  return selections;
}

}  // namespace shardless::persistence
