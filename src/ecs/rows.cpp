#include "ecs/rows.hpp"

#include <algorithm>
#include <functional>

namespace shardless {

Rows::Rows(const Schema& schema, const ComponentSet& components)
    : components_(components), ids_(detail::value_type<EntityId>) {
  slots_.reserve(components.size());
  columns_.reserve(components.size());
  components.each([&](TypeIndex component) {
    slots_.push_back(component);
    columns_.emplace_back(*schema[component].type);
  });
}

void Rows::append_copies(const Rows& from, RowList rows) {
  ids_.append_copies(from.ids_, rows);
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    columns_[slot].append_copies(from.column(slots_[slot]), rows);
  }
}

void Rows::append_copies(const Rows& from) {
  ids_.append_copies(from.ids_.at(0), from.size());
  for (std::size_t slot = 0; slot < slots_.size(); ++slot)
    columns_[slot].append_copies(from.column(slots_[slot]).at(0), from.size());
}

void Rows::append_moved(Rows& from, RowList rows) {
  ids_.append_moved(from.ids_, rows);
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if (from.components_.has(slots_[slot])) columns_[slot].append_moved(from.column(slots_[slot]), rows);
  }
}

void Rows::distribute(RowList rows, RowList places, RowList counts, std::span<Rows* const> to) {
  std::vector<Column*> columns(to.size());
  std::ranges::transform(to, columns.begin(), [](Rows* other) { return &other->ids_; });
  ids_.distribute(rows, places, counts, columns);
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    std::ranges::transform(to, columns.begin(), [&](Rows* other) { return &other->columns_[slot]; });
    columns_[slot].distribute(rows, places, counts, columns);
  }
}

void Rows::absorb(Rows& from) {
  ids_.absorb(from.ids_);
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if (from.components_.has(slots_[slot])) columns_[slot].absorb(from.column(slots_[slot]));
  }
  from.clear();
}

void Rows::swap_remove(RowList rows) {
  ids_.swap_remove(rows);
  for (Column& column : columns_) column.swap_remove(rows);
}

void Rows::permute(RowList order) {
  ids_.permute(order);
  for (Column& column : columns_) column.permute(order);
}

void Rows::clear() {
  ids_.resize(0);
  for (Column& column : columns_) column.resize(0);
}

void Rows::trim() {
  ids_.trim();
  for (Column& column : columns_) column.trim();
}

void Rows::encode(ByteWriter& out) const {
  encode_components(out, components_);
  out.count(size());
  ids_.encode(out);
  for (const Column& column : columns_) column.encode(out);
}

Rows Rows::decode(const Schema& schema, ByteReader& in) {
  Rows rows{schema, decode_components(schema, in)};
  const std::size_t count = in.length();
  rows.ids_.append_decoded(in, count);
  for (Column& column : rows.columns_) column.append_decoded(in, count);
  return rows;
}

void encode_components(ByteWriter& out, const ComponentSet& components) {
  out.count(components.size());
  components.each([&](TypeIndex component) { out.count(component); });
}

ComponentSet decode_components(const Schema& schema, ByteReader& in) {
  ComponentSet components;
  for (std::size_t left = in.length(); left > 0; --left) components.add(schema.read_index(in));
  return components;
}

std::size_t RowGroups::place_of(const ComponentSet& components) {
  if (groups_.empty() || groups_[last_used_].components() != components) {
    const auto [place, is_new] = places_.try_emplace(components, groups_.size());
    if (is_new) groups_.emplace_back(*schema_, components);
    last_used_ = place->second;
  }
  return last_used_;
}

void RowGroups::drop_empty() {
  if (std::erase_if(groups_, std::mem_fn(&Rows::empty)) == 0) return;
  last_used_ = 0;
  places_.clear();
  for (std::size_t place = 0; place < groups_.size(); ++place)
    places_.emplace(groups_[place].components(), place);
}

}  // namespace shardless
