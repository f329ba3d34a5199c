#include "persistence/snapshot/migrations.hpp"

#include "base/fields/shape_encoding.hpp"
#include "persistence/snapshot/conversion.hpp"
#include "persistence/snapshot/snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace shardless::persistence {
namespace {

Shape shape_at(const Plan& plan, const std::string& path) {
  // A type's own name may have dots.
  for (std::size_t size = path.size(); size != 0 && size != std::string::npos;
       size = path.rfind('.', size - 1)) {
    if (const auto type = find_shape(plan, path.substr(0, size))) return follow_path(*type, path, size);
  }
  throw UsageError(
      fmt::format("a migration names {}, but the game has no such component, message or global", path));
}

/// A save has all the names of a ring both before and after the change.
void check_no_ring(const detail::Rename& first, const std::vector<detail::Rename>& renames) {
  const detail::Rename* step = &first;
  for (std::size_t left = renames.size(); left > 0; --left) {
    const std::string former = step->path.substr(0, step->path.rfind('.') + 1) + step->former_name;
    if (former == step->path) return;
    if (former == first.path) {
      throw UsageError(
          fmt::format("the migrations swap the name of {} with another, which no save can show; give one of "
                      "them a name that it never had",
                      first.path));
    }
    const auto next = std::ranges::find(renames, former, &detail::Rename::path);
    if (next == renames.end()) return;
    step = &*next;
  }
}

}  // namespace

std::vector<const ValueType*> types_of(const Plan& plan, StoredType::Role role) {
  std::vector<const ValueType*> types;
  const Schema& schema = role == StoredType::Role::component ? plan.components : plan.channels.types();
  if (role == StoredType::Role::global) {
    for (const auto& resource : plan.resources) {
      if (resource.plain_data != nullptr) types.push_back(resource.plain_data);
    }
  } else if (role != StoredType::Role::engine) {
    for (std::size_t index = 0; index < schema.size(); ++index)
      types.push_back(schema[static_cast<TypeIndex>(index)].type);
  }
  return types;
}

bool is_dropped(const Plan& plan, std::string_view path) {
  return std::ranges::find(plan.migrations.dropped, path) != plan.migrations.dropped.end();
}

std::map<std::string, std::uint32_t> conversions_of(const Plan& plan) {
  std::map<std::string, std::uint32_t> counts;
  for (const detail::Retype& step : plan.migrations.retypes) {
    if (is_rescale(step)) ++counts[step.path];
  }
  return counts;
}

std::optional<Shape> find_shape(const Plan& plan, std::string_view name) {
  for (const auto role : {StoredType::Role::component, StoredType::Role::global, StoredType::Role::message}) {
    for (const ValueType* type : types_of(plan, role)) {
      if (type->name == name) return type->shape();
    }
  }
  return std::nullopt;
}

void check_migrations(const Plan& plan) {
  for (const detail::Rename& rename : plan.migrations.renames) {
    if (std::ranges::count(plan.tallies, rename.path, &TallyPlan::name) == 0) shape_at(plan, rename.path);
    check_no_ring(rename, plan.migrations.renames);
  }
  for (const detail::Retype& retype : plan.migrations.retypes) {
    const Shape now = shape_at(plan, retype.path);
    const Shape* item = &now;
    while (!item->same_as(retype.to) && holds_items(*item)) item = &item->parts.front();
    if (!item->same_as(retype.to))
      throw UsageError(fmt::format("the migration of {} gives a {}, but that is a {}", retype.path,
                                   shape_text(retype.to), shape_text(now)));
  }
}

}  // namespace shardless::persistence
