#include "storage/conversion.hpp"

#include "core/shape_rules.hpp"
#include "storage/shapes.hpp"

#include <shardless/core/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace shardless::storage {
namespace {

bool holds_items(const Shape& shape) {
  return shape.kind == Shape::Kind::array || shape.kind == Shape::Kind::list ||
         shape.kind == Shape::Kind::optional;
}

[[noreturn]] void refuse_change(const std::string& path, const Shape& stored, const Shape& now) {
  throw InputError(
      fmt::format("{0} was saved as {1} and is now {2}; add game.migrate().retyped<Former>(\"{0}\", convert)",
                  path, shape_text(stored), shape_text(now)));
}

}  // namespace

std::optional<std::size_t> find_stored(const std::vector<std::string_view>& stored_names,
                                       const std::string& path, const detail::Migrations& migrations) {
  auto found = std::ranges::find(stored_names, std::string_view{path}.substr(path.rfind('.') + 1));
  for (const detail::Rename& rename : migrations.renames) {
    if (found == stored_names.end() && rename.path == path)
      found = std::ranges::find(stored_names, rename.former_name);
  }
  return found == stored_names.end() ? std::nullopt
                                     : std::optional<std::size_t>{found - stored_names.begin()};
}

const Shape& follow_path(const Shape& type, std::string_view path) {
  const Shape* shape = &type;
  for (std::size_t dot = path.find('.'); dot != std::string_view::npos;) {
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

Conversion::Conversion(const Shape& stored, const Shape& now, const std::string& path,
                       const detail::Migrations& migrations)
    : stored_(&stored), now_(&now) {
  if (stored.same_as(now)) return;
  for (const detail::Retype& retype : migrations.retypes) {
    if (retype.path != path || !retype.from.same_as(stored) || !retype.to.same_as(now)) continue;
    way_ = Way::retype;
    retype_ = &retype;
    return;
  }
  if (stored.kind != now.kind || stored.size != now.size) {
    refuse_change(path, stored, now);
  }
  way_ = holds_items(now) ? Way::items : Way::fields;
  if (way_ == Way::items) {
    parts_.emplace_back(stored.parts.front(), now.parts.front(), path, migrations);
  } else {
    match_fields(path, migrations);
  }
  for (const Conversion& part : parts_)
    lost_fields_.insert(lost_fields_.end(), part.lost_fields_.begin(), part.lost_fields_.end());
}

void Conversion::match_fields(const std::string& path, const detail::Migrations& migrations) {
  std::vector<std::string_view> names;
  for (const Shape& field : stored_->parts) names.push_back(field.name);
  for (const Shape& field : now_->parts)
    sources_.push_back(find_stored(names, path + "." + field.name, migrations));
  for (std::size_t index = 0; index < sources_.size(); ++index) {
    const Shape& field = now_->parts[index];
    std::optional<std::size_t>& source = sources_[index];
    // A field that has taken the former name of another is new.
    if (source && names[*source] == field.name && std::ranges::count(sources_, source) > 1) source.reset();
    if (source) {
      parts_.emplace_back(stored_->parts[*source], field, path + "." + field.name, migrations);
    } else if (field.initial.empty() && !takes_no_bytes(field)) {
      // The parts of a vector or of a map's entry have no default.
      refuse_change(path, *stored_, *now_);
    }
  }
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (std::ranges::count(sources_, std::optional{index}) == 0)
      lost_fields_.push_back(fmt::format("{}.{}", path, names[index]));
  }
}

void Conversion::convert(ByteReader& in, ByteWriter& out) const {
  if (way_ == Way::retype) return retype_->convert(in, out);
  if (way_ == Way::copy) {
    const auto value = take_value(*stored_, in);
    return out.raw(value.data(), value.size());
  }
  if (way_ == Way::items) {
    std::size_t count = now_->size;
    if (now_->kind == Shape::Kind::list) out.count(count = in.length());
    if (now_->kind == Shape::Kind::optional) out.number((count = in.number<bool>() ? 1 : 0) != 0);
    for (; count > 0; --count) parts_.front().convert(in, out);
    return;
  }
  std::vector<std::span<const std::byte>> values;
  values.reserve(stored_->parts.size());
  for (const Shape& field : stored_->parts) values.push_back(take_value(field, in));
  auto part = parts_.begin();
  for (std::size_t field = 0; field < sources_.size(); ++field) {
    if (sources_[field]) {
      ByteReader value{values[*sources_[field]]};
      (part++)->convert(value, out);
    } else {
      out.raw(now_->parts[field].initial.data(), now_->parts[field].initial.size());
    }
  }
}

}  // namespace shardless::storage
