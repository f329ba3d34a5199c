#include "gateway/encoding/encoder.hpp"

namespace shardless::gateway {
namespace {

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
  cache_.resize(cache_size);
  common_formats_.clear();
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
    intern_format(run);
  }
}

void Encoder::write_run_header(const Format& format, BitWriter& out) const {
  const Record& run_header = format.run_header;
  run_header.bits <= BitWriter::max_short
      ? out.put_short(run_header.content, run_header.bits)
      : out.append(&long_run_headers_[run_header.content], run_header.bits);
}

Encoder::CommonFormat Encoder::common_format(Request request) {
  // An older base does as well, and with fewer different ones more is shared.
  static constexpr std::array<std::uint8_t, 17> added{0, 0, 1, 0, 1, 0, 1, 0, 3, 2, 1, 0, 3, 2, 1, 0, 0};
  request.base -=
      std::min<std::uint32_t>(added[std::min(entities_->frame() - request.base, 16U)], request.base - 1);
  const auto [entry, is_new] = common_formats_.try_emplace(request);
  CommonFormat& format = entry->second;
  if (!is_new) return format;
  format = {request.base, static_cast<std::uint32_t>(common_formats_.size())};
  if (width_models_.size() >= max_width_models) return format;
  const FrameNumber age = std::min(entities_->frame() - request.base, TrackedValue::horizon + 1);
  format.width_model =
      &width_models_.try_emplace({request.parts, age}, schema_->layout, request.parts).first->second;
  format.bits = format.width_model->bits();
  if (format.bits == 0) return format;
  format.listed = intern_common(Run::update, request.interval, *format.width_model);
  format.packed = intern_common(Run::packed_run, request.interval, *format.width_model);
  return format;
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
  return intern_format(run);
}

Encoder::Record Encoder::record(SlotIndex slot, const Request& request) {
  // A place that is the same in every frame stays in the processor's cache.
  const FrameNumber age = request.base != 0 ? entities_->frame() - request.base : 0;
  Cached& cached =
      cache_[(slot + mix((request.parts * golden_gamma) + (std::uint64_t{request.interval} << 32U) + age)) %
             cache_size];
  if (cached.slot != slot || cached.frame != entities_->frame() || cached.request != request)
    cached = {request, slot, entities_->frame(), encode_record(slot, request)};
  return cached.record;
}

void Encoder::read_leaves(SlotIndex slot, std::span<const BitWidthModel::Leaf> leaves, FrameNumber base,
                          Values& values, BitWidthModel::Widths& widths) const {
  const TrackedValue* leaf_values = nullptr;
  for (std::size_t index = 0; index < leaves.size(); ++index) {
    if (index == 0 || leaves[index].component != leaves[index - 1].component)
      leaf_values = entities_->leaf_values(slot, leaves[index].component);
    const TrackedValue& tracked = leaf_values[leaves[index].index];
    widths[index] = leaves[index].width_needed(tracked, base);
    values[index] = tracked.value();
  }
}

Encoder::Record Encoder::pack(std::span<const std::uint64_t> values, const BitWidthModel::Widths& widths,
                              unsigned bits) {
  if (bits > BitWriter::max_short) {
    content_.clear();
    for (std::size_t index = 0; index < values.size(); ++index) content_.put(values[index], widths[index]);
    return keep_bits(content_, long_records_);
  }
  Record record{.bits = bits};
  for (std::size_t index = values.size(); index-- > 0;)
    record.content = (record.content << widths[index]) | protocol::low_bits(values[index], widths[index]);
  return record;
}

std::optional<std::uint64_t> Encoder::common_record(SlotIndex slot, const CommonFormat& format) {
  if (format.width_model == nullptr) return std::nullopt;
  BitWidthModel& model = *format.width_model;
  Values values;
  BitWidthModel::Widths needed;
  read_leaves(slot, model.leaves(), format.base, values, needed);
  if (!model.note(needed)) return std::nullopt;
  return pack(std::span{values}.first(model.leaves().size()), model.widths(), model.bits()).content;
}

std::optional<FrameNumber> Encoder::base_to_widen_for(const CommonFormat& format, FrameNumber base) const {
  const FrameNumber frame = entities_->frame();
  if (format.bits == 0 || frame - base > TrackedValue::horizon) return std::nullopt;
  // Each extra bit covers twice the age, so the ages in between need no records of their own.
  FrameNumber age = std::max(frame - format.base, 1U);
  while (age < frame - base) age *= 2;
  return frame - std::min({age, TrackedValue::horizon, frame - 1});
}

void Encoder::prefetch(const Tile& tile, SeatMask seats) const {
  each_seat(seats, [&](unsigned seat) { prefetch_memory(&(*entities_)[tile.slot(seat)]); });
  each_seat(seats, [&](unsigned seat) { entities_->prefetch_values(tile.slot(seat)); });
}

std::optional<Encoder::WidenedRecord> Encoder::widened_record(SlotIndex slot, const CommonFormat& format,
                                                              FrameNumber base) {
  constexpr int most_extra_bits = 14;
  const BitWidthModel& model = *format.width_model;
  const std::span<const BitWidthModel::Leaf> leaves = model.leaves();
  Values values;
  BitWidthModel::Widths widths;
  read_leaves(slot, leaves, base, values, widths);
  int extra_bits = 0;
  for (std::size_t index = 0; index < leaves.size(); ++index) {
    const int lacking = widths[index] - model.widths()[index];
    if (lacking > 0 && (model.widths()[index] == 0 || widths[index] > leaves[index].word_bits))
      return std::nullopt;
    extra_bits = std::max(extra_bits, lacking);
  }
  if (extra_bits > most_extra_bits) return std::nullopt;
  unsigned bits = 0;
  for (std::size_t index = 0; index < leaves.size(); ++index) {
    const int width = model.widths()[index];
    widths[index] = static_cast<std::uint8_t>(
        width == 0 ? 0 : std::min<int>(width + extra_bits, leaves[index].word_bits));
    bits += widths[index];
  }
  return WidenedRecord{pack(std::span{values}.first(leaves.size()), widths, bits).content, bits,
                       static_cast<unsigned>(extra_bits)};
}

void Encoder::begin_format(Run run, std::uint32_t interval, PartMask parts) {
  format_.clear();
  format_widths_ = {};
  format_.put_short(static_cast<unsigned>(run), protocol::run_kind_bits);
  format_.put_count(interval);
  format_.put(parts, static_cast<unsigned>(schema_->layout.parts.size()));
}

std::uint32_t Encoder::intern_format(Run run) {
  // A format's own bits say where it ends, so the padding cannot make two alike.
  const ByteView bytes = format_.bytes();
  const auto [entry, is_new] = format_indices_.try_emplace(
      absl::string_view{reinterpret_cast<const char*>(bytes.data()), bytes.size()},
      static_cast<std::uint32_t>(formats_.size()));
  if (is_new) formats_.push_back({run, keep_bits(format_, long_run_headers_)});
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
  record.format = intern_format(run);
  return record;
}

}  // namespace shardless::gateway
