#include "gateway/encoding/encoder.hpp"

namespace shardless::gateway {
namespace {

/// Stands in `Request::sent` for a record that has all parts, changed or not.
constexpr FrameNumber all_parts_changed = UINT32_MAX;
constexpr std::size_t max_width_models = 1024;

Encoder::Record keep_bits(const BitWriter& bits, Bytes& long_ones) {
  Encoder::Record record{0, static_cast<std::uint32_t>(bits.size())};
  const ByteView bytes = bits.bytes();
  if (record.bits > BitWriter::max_short) {
    record.content = long_ones.size();
    long_ones.insert(long_ones.end(), bytes.begin(), bytes.end());
  } else {
    for (std::size_t index = 0; index < bytes.size(); ++index)
      record.content |= static_cast<std::uint64_t>(bytes[index]) << (8 * index);
  }
  return record;
}

/// Or 0 for the word on its own. Each width makes another run, which costs more than a few spare bits do.
unsigned delta_width(const TrackedValue& tracked, FrameNumber base, const protocol::Quantiser& quantiser) {
  constexpr unsigned least_saving = 5;
  const unsigned width = (tracked.width_since(base) + 1) & ~1U;
  return width + least_saving <= quantiser.bits() ? width : 0;
}

}  // namespace

void Encoder::begin_frame() {
  constexpr std::size_t max_formats = 16'384;
  if (last_prepared_id_ > UINT32_MAX / 2) {
    last_prepared_id_ = 0;
    cache_.clear();
  }
  cache_.resize(cache_size);
  prepared_.clear();
  if (width_models_.size() >= max_width_models) width_models_.clear();
  for (auto& [key, width_model] : width_models_) width_model.revise();
  long_records_.clear();
  if (!formats_.empty() && formats_.size() < max_formats) return;
  formats_.clear();
  long_run_headers_.clear();
  format_indices_.clear();
  for (const Run run : {Run::left, Run::destroyed}) {
    format_.clear();
    format_.put(static_cast<unsigned>(run), protocol::run_kind_bits);
    intern_format(run, 0, 0);
  }
}

void Encoder::write_run_header(const Format& format, BitWriter& out) const {
  const Record& run_header = format.run_header;
  run_header.bits <= BitWriter::max_short
      ? out.put_short(run_header.content, run_header.bits)
      : out.append(&long_run_headers_[run_header.content], run_header.bits);
}

std::size_t Encoder::RequestHash::operator()(const Request& request) const {
  return mix((request.parts * golden_gamma) + (std::uint64_t{request.base - request.sent} << 44U) +
             (std::uint64_t{request.interval} << 24U) + request.base);
}

Encoder::PreparedRequest Encoder::prepare(Request request) {
  // An older base does as well, and with fewer different ones more is shared.
  static constexpr std::array<std::uint8_t, 17> added{0, 0, 1, 0, 1, 0, 1, 0, 3, 2, 1, 0, 3, 2, 1, 0, 0};
  const FrameNumber age = std::min(entities_->frame() - request.base, 16U);
  request.base -= std::min<std::uint32_t>(added[age], std::max(request.base, 1U) - 1);
  const auto found = prepared_.find(request);
  return found != prepared_.end() ? found->second
                                  : prepared_.emplace(request, make_prepared(request)).first->second;
}

Encoder::PreparedRequest Encoder::make_prepared(const Request& request) {
  // A place that is the same in every frame stays in the processor's cache.
  const FrameNumber frame = request.base != 0 ? entities_->frame() : 0;
  const bool is_changes_only = request.sent != all_parts_changed;
  const Request relative{request.parts, frame - request.base, is_changes_only ? frame - request.sent : 0,
                         request.interval};
  PreparedRequest prepared{request, ++last_prepared_id_, static_cast<std::uint32_t>(RequestHash{}(relative))};
  if (request.base == 0 || !is_changes_only || width_models_.size() >= max_width_models) return prepared;
  const FrameNumber age = std::min(relative.base, TrackedValue::horizon + 1);
  prepared.width_model =
      &width_models_.try_emplace({request.parts, age}, schema_->layout, request.parts).first->second;
  if (prepared.width_model->bits() == 0) return prepared;
  prepared.common = intern_common(Run::update, request.interval, *prepared.width_model);
  prepared.common_in_packed_run = intern_common(Run::packed_run, request.interval, *prepared.width_model);
  return prepared;
}

std::uint32_t Encoder::intern_common(Run run, std::uint32_t interval, const BitWidthModel& width_model) {
  const std::span<const BitWidthModel::Leaf> leaves = width_model.leaves();
  PartMask parts = 0;
  for (std::size_t index = 0; index < leaves.size(); ++index)
    parts |= width_model.widths()[index] != 0 ? PartMask{1} << leaves[index].part : 0;
  begin_format(run, interval, parts);
  for (std::size_t index = 0; index < leaves.size(); ++index) {
    const BitWidthModel::Leaf& leaf = leaves[index];
    const unsigned width = width_model.widths()[index];
    if (((parts >> leaf.part) & 1U) != 0) format_.put_short(width != 0 ? 1 : 0, 1);
    if (width != 0 && leaf.has_deltas)
      format_widths_.write(width == leaf.word_bits ? 0 : width, leaf.word_bits, format_);
  }
  return intern_format(run, interval, parts);
}

Encoder::Record Encoder::record(SlotIndex slot, PartMask parts, FrameNumber base, std::uint32_t interval) {
  return update_for(prepare({parts, base, all_parts_changed, interval}), slot);
}

Encoder::Record Encoder::encode_common(SlotIndex slot, const PreparedRequest& prepared) {
  BitWidthModel& width_model = *prepared.width_model;
  const std::span<const BitWidthModel::Leaf> leaves = width_model.leaves();
  BitWidthModel::Widths needed_widths;
  std::array<std::uint64_t, BitWidthModel::max_leaves> values;
  for (std::size_t index = 0; index < leaves.size(); ++index) {
    const TrackedValue& tracked = entities_->leaf_values(slot, leaves[index].component)[leaves[index].index];
    needed_widths[index] = leaves[index].width_needed(tracked, prepared.request.base);
    values[index] = tracked.value();
  }
  if (!width_model.note(needed_widths)) return {.format = unknown};

  Record record{.bits = width_model.bits()};
  if (record.bits <= BitWriter::max_short) {
    for (std::size_t index = leaves.size(); index-- > 0;) {
      const unsigned width = width_model.widths()[index];
      record.content = (record.content << width) | protocol::low_bits(values[index], width);
    }
  } else {
    content_.clear();
    for (std::size_t index = 0; index < leaves.size(); ++index)
      content_.put(values[index], width_model.widths()[index]);
    record = keep_bits(content_, long_records_);
  }
  record.format = prepared.common;
  return record;
}

Encoder::Record Encoder::encode_update(SlotIndex slot, const PreparedRequest& prepared) {
  constexpr std::uint32_t most_bits = 8 * 900;
  const Request& request = prepared.request;
  if (request.sent == all_parts_changed) return encode_record(slot, request);
  const FrameNumber* changes = entities_->changes(slot);
  PartMask stale = 0;
  FrameNumber newest = 0;
  protocol::each_part(request.parts, [&](unsigned part) {
    stale |= changes[part] > request.base || request.base == 0 ? PartMask{1} << part : 0;
    newest = std::max(newest, changes[part]);
  });
  if (stale == 0) return {.format = unchanged};
  if (request.sent != 0 && newest <= request.sent) return {.format = in_flight};
  if (prepared.width_model != nullptr) {
    if (const Record common = encode_common(slot, prepared); common.is_written()) return common;
  }
  const Record made = encode_record(slot, {stale, request.base, request.sent, request.interval});
  return made.bits + formats_[made.format].run_header.bits <= most_bits ? made : Record{.format = too_large};
}

void Encoder::begin_format(Run run, std::uint32_t interval, PartMask parts) {
  format_.clear();
  format_widths_ = {};
  format_.put_short(static_cast<unsigned>(run), protocol::run_kind_bits);
  format_.put_count(interval);
  format_.put(parts, static_cast<unsigned>(schema_->layout.parts.size()));
}

std::uint32_t Encoder::intern_format(Run run, std::uint32_t interval, PartMask parts) {
  // A format's own bits say where it ends, so the padding cannot make two alike.
  const ByteView bytes = format_.bytes();
  const auto [entry, is_new] = format_indices_.try_emplace(
      absl::string_view{reinterpret_cast<const char*>(bytes.data()), bytes.size()},
      static_cast<std::uint32_t>(formats_.size()));
  if (is_new) formats_.push_back({run, interval, parts, keep_bits(format_, long_run_headers_)});
  return entry->second;
}

void Encoder::encode_part(SlotIndex slot, FrameNumber base, const protocol::PartLayout::Part& part) {
  const TrackedValue* leaf_values = entities_->leaf_values(slot, part.component);
  for (const unsigned leaf : part.leaves) {
    const TrackedValue& tracked = leaf_values[leaf];
    const protocol::Quantiser* quantiser =
        schema_->layout.components[part.component].leaves[leaf].quantiser();
    const bool has_changed = tracked.changed() > base;
    if (base != 0) format_.put_short(has_changed ? 1 : 0, 1);
    if (!has_changed) continue;
    if (quantiser == nullptr) {
      const EntityCache::Blob& blob = entities_->blob(slot, part.component, leaf);
      content_.append(blob.bytes.data(), blob.bits);
      continue;
    }
    unsigned width = 0;
    if (base != 0 && quantiser->has_deltas()) {
      width = delta_width(tracked, base, *quantiser);
      format_widths_.write(width, quantiser->bits(), format_);
    }
    width == 0 ? quantiser->write(tracked.value(), content_) : content_.put(tracked.value(), width);
  }
}

Encoder::Record Encoder::encode_record(SlotIndex slot, const Request& request) {
  const protocol::PartLayout& layout = schema_->layout;
  const Run run = request.base == 0 ? Run::whole : Run::update;
  begin_format(run, request.interval, request.parts);
  content_.clear();
  if (run == Run::whole) content_.put(entities_->id(slot).value, 64);
  protocol::each_part(request.parts,
                      [&](unsigned part) { encode_part(slot, request.base, layout.parts[part]); });
  Record record = keep_bits(content_, long_records_);
  record.format = intern_format(run, request.interval, request.parts);
  return record;
}

}  // namespace shardless::gateway
