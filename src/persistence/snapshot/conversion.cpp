#include "persistence/snapshot/conversion.hpp"

#include "base/fields/shape_encoding.hpp"
#include "base/fields/shape_rules.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace shardless::persistence {
namespace {

[[noreturn]] void refuse_change(const std::string& path, const Shape& stored, const Shape& now) {
  throw InputError(
      fmt::format("{0} was saved as {1} and is now {2}; add game.migrate().retyped<Former>(\"{0}\", convert)",
                  path, shape_text(stored), shape_text(now)));
}

std::optional<std::size_t> find_name(const std::vector<std::string_view>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional<std::size_t>{found - names.begin()};
}

/// How many of the game's `steps` rescales of this path the saved value has been through.
std::size_t rescales_done(std::size_t steps, const MatchedPath& path, const detail::Migrations& migrations,
                          const Manifest& manifest) {
  const auto renames = std::ranges::count(migrations.renames, path.now, &detail::Rename::path);
  if (!manifest.conversions) {
    if (path.now != path.stored) return 0;
    if (renames != 0) return steps;
    throw InputError(
        fmt::format("it does not record whether {} has been converted; resume it once without that retyped "
                    "step, stop it cleanly, and add the step again if the values still need it",
                    path.now));
  }
  const auto recorded = manifest.conversions->find(path.stored);
  const std::size_t done = recorded == manifest.conversions->end() ? 0 : recorded->second;
  // The step may be the earlier one under the field's new name, or a new one that goes with the rename.
  if (done >= steps && path.is_renamed && renames == 1) {
    throw InputError(fmt::format(
        "{} was saved after a retyped step had converted it; remove the step for {} if it is that "
        "one, and otherwise put the earlier step before it",
        path.stored, path.now));
  }
  return std::min(done, steps);
}

std::vector<const detail::Retype*> due_rescales(const Shape& now, const MatchedPath& path,
                                                const detail::Migrations& migrations,
                                                const Manifest& manifest) {
  std::vector<const detail::Retype*> steps;
  for (const detail::Retype& step : migrations.retypes) {
    if (step.path == path.now && is_rescale(step)) steps.push_back(&step);
  }
  if (manifest.conversions && !path.is_renamed) {
    // The count would be forgotten, and a later build that has the step would convert the value again.
    const auto recorded = manifest.conversions->find(path.stored);
    if (recorded != manifest.conversions->end() && recorded->second > steps.size()) {
      throw InputError(
          fmt::format("{} was saved after {} retyped steps had converted it, and this build has {}; put "
                      "those steps back, "
                      "and add another if the values must change again",
                      path.now, recorded->second, steps.size()));
    }
  }
  if (steps.empty()) return steps;
  const auto done = static_cast<std::ptrdiff_t>(rescales_done(steps.size(), path, migrations, manifest));
  steps.erase(steps.begin(), steps.begin() + done);
  // A list and its items have one path.
  std::erase_if(steps, [&](const detail::Retype* step) { return !step->to.same_as(now); });
  return steps;
}

}  // namespace

MatchedPath MatchedPath::of_type(std::string_view name, std::string_view stored_name) {
  return {std::string{name}, std::string{stored_name}, name != stored_name};
}

MatchedPath MatchedPath::field(const std::string& name, const std::string& stored_name) const {
  return {now + "." + name, stored + "." + stored_name, name != stored_name};
}

std::optional<std::size_t> find_former_name(const std::vector<std::string_view>& stored_names,
                                            const std::string& path, const detail::Migrations& migrations) {
  for (const detail::Rename& rename : migrations.renames) {
    if (rename.path != path) continue;
    if (const auto found = find_name(stored_names, rename.former_name)) return found;
  }
  return std::nullopt;
}

std::optional<std::size_t> find_stored(const std::vector<std::string_view>& stored_names,
                                       std::string_view name, const std::string& path,
                                       const detail::Migrations& migrations) {
  const auto found = find_name(stored_names, name);
  return found ? found : find_former_name(stored_names, path, migrations);
}

std::vector<std::optional<std::size_t>> find_sources(const Shape& stored, const Shape& now,
                                                     const std::string& path,
                                                     const detail::Migrations& migrations) {
  std::vector<std::string_view> names;
  names.reserve(stored.parts.size());
  for (const Shape& field : stored.parts) names.push_back(field.name);
  std::vector<std::optional<std::size_t>> sources;
  sources.reserve(now.parts.size());
  for (const Shape& field : now.parts)
    sources.push_back(find_stored(names, field.name, path + "." + field.name, migrations));
  // A field that has taken the former name of another is new, or was renamed too and may displace a third.
  for (std::size_t round = 0; round < sources.size(); ++round) {
    for (std::size_t index = 0; index < sources.size(); ++index) {
      const std::string& name = now.parts[index].name;
      std::optional<std::size_t>& source = sources[index];
      if (source && names[*source] == name && std::ranges::count(sources, source) > 1)
        source = find_former_name(names, fmt::format("{}.{}", path, name), migrations);
    }
  }
  return sources;
}

std::vector<std::span<const std::byte>> take_fields(const Shape& record, ByteReader& in) {
  std::vector<std::span<const std::byte>> values;
  values.reserve(record.parts.size());
  for (const Shape& field : record.parts) values.push_back(take_value(field, in));
  return values;
}

const Shape& follow_path(const Shape& type, std::string_view path, std::size_t name_size) {
  const Shape* shape = &type;
  for (std::size_t dot = path.find('.', name_size); dot != std::string_view::npos;) {
    const std::size_t next = path.find('.', dot + 1);
    const std::string_view name = path.substr(dot + 1, next - dot - 1);
    while (holds_items(*shape)) shape = &shape->parts.front();
    const auto field = std::ranges::find(shape->parts, name, &Shape::name);
    if (field == shape->parts.end())
      throw UsageError(
          fmt::format("{}, a {}, has no field {:?}", path.substr(0, dot), shape_text(*shape), name));
    shape = &*field;
    dot = next;
  }
  return *shape;
}

Conversion::Conversion(const Shape& stored, const Shape& now, const MatchedPath& path,
                       const detail::Migrations& migrations, const Manifest& manifest)
    : stored_(&stored), now_(&now) {
  for (const detail::Retype& step : migrations.retypes) {
    if (step.path != path.now || is_rescale(step) || !step.from.same_as(stored) || !step.to.same_as(now))
      continue;
    strategy_ = Strategy::retype;
    retype_ = &step;
    return;
  }
  if (stored.kind != now.kind || stored.size != now.size) refuse_change(path.now, stored, now);
  if (holds_items(now)) {
    parts_.emplace_back(stored.parts.front(), now.parts.front(), path, migrations, manifest);
  } else {
    match_fields(path, migrations, manifest);
  }
  for (const Conversion& part : parts_) {
    lost_fields_.insert(lost_fields_.end(), part.lost_fields_.begin(), part.lost_fields_.end());
    new_fields_.insert(new_fields_.end(), part.new_fields_.begin(), part.new_fields_.end());
  }
  if (!stored.same_as(now) || !std::ranges::all_of(parts_, &Conversion::changes_nothing))
    strategy_ = holds_items(now) ? Strategy::items : Strategy::fields;
  rescales_ = due_rescales(now, path, migrations, manifest);
}

void Conversion::match_fields(const MatchedPath& path, const detail::Migrations& migrations,
                              const Manifest& manifest) {
  sources_ = find_sources(*stored_, *now_, path.now, migrations);
  for (std::size_t index = 0; index < sources_.size(); ++index) {
    const Shape& field = now_->parts[index];
    if (const std::optional<std::size_t>& source = sources_[index]) {
      const Shape& former = stored_->parts[*source];
      parts_.emplace_back(former, field, path.field(field.name, former.name), migrations, manifest);
      continue;
    }
    // The parts of a vector or of a map's entry have no default.
    if (field.initial.empty() && !takes_no_bytes(field)) refuse_change(path.now, *stored_, *now_);
    new_fields_.push_back(path.now + "." + field.name);
  }
  for (std::size_t index = 0; index < stored_->parts.size(); ++index) {
    if (std::ranges::count(sources_, std::optional{index}) == 0)
      lost_fields_.push_back(path.now + "." + stored_->parts[index].name);
  }
}

void Conversion::convert(ByteReader& in, ByteWriter& out, std::span<const std::byte> initial) const {
  if (rescales_.empty()) return reshape(in, out, initial);
  ByteWriter value;
  reshape(in, value, initial);
  for (const detail::Retype* step : rescales_) {
    const Bytes before = value.take();
    ByteReader former{before};
    step->convert(former, value);
  }
  append_bytes(out, value.bytes());
}

void Conversion::reshape(ByteReader& in, ByteWriter& out, std::span<const std::byte> initial) const {
  if (new_fields_.empty()) initial = {};
  switch (strategy_) {
    case Strategy::copy:
      return append_bytes(out, take_value(*stored_, in));
    case Strategy::retype:
      return retype_->convert(in, out);
    case Strategy::items:
      return reshape_items(in, out, initial);
    case Strategy::fields:
      return reshape_fields(in, out, initial);
  }
}

void Conversion::reshape_items(ByteReader& in, ByteWriter& out, std::span<const std::byte> initial) const {
  const std::size_t count = read_item_count(*now_, in);
  write_item_count(*now_, count, out);
  // The items that a list starts with say nothing about those that it has later.
  ByteReader initials{initial};
  const bool has_initials =
      !initial.empty() && now_->kind != Shape::Kind::list && read_item_count(*now_, initials) != 0;
  for (std::size_t item = 0; item < count; ++item) {
    parts_.front().convert(
        in, out, has_initials ? take_value(now_->parts.front(), initials) : std::span<const std::byte>{});
  }
}

void Conversion::reshape_fields(ByteReader& in, ByteWriter& out, std::span<const std::byte> initial) const {
  const auto values = take_fields(*stored_, in);
  ByteReader initials{initial};
  auto part = parts_.begin();
  for (std::size_t index = 0; index < sources_.size(); ++index) {
    const Shape& field = now_->parts[index];
    const auto own_initial = initial.empty() ? std::span{field.initial} : take_value(field, initials);
    if (const std::optional<std::size_t>& source = sources_[index]) {
      ByteReader value{values[*source]};
      (part++)->convert(value, out, own_initial);
    } else {
      append_bytes(out, own_initial);
    }
  }
}

}  // namespace shardless::persistence
