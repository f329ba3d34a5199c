#include "gateway/encoding/encoder.hpp"

namespace shardless::gateway {
namespace {

/// Stands in `Need::sent` for a record that has all parts, changed or not.
constexpr FrameNumber whatever_was_sent = UINT32_MAX;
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
unsigned delta_width(const TrackedValue& track, FrameNumber base, const protocol::Quantiser& word) {
  constexpr unsigned least_saving = 5;
  const unsigned width = (track.width_since(base) + 1) & ~1U;
  return width + least_saving <= word.bits() ? width : 0;
}

}  // namespace

void Encoder::begin_frame() {
  constexpr std::size_t max_formats = 16'384;
  if (last_style_id_ > UINT32_MAX / 2) {
    last_style_id_ = 0;
    cache_.clear();
  }
  cache_.resize(cache_size);
  styles_.clear();
  if (width_models_.size() >= max_width_models) width_models_.clear();
  for (auto& [key, width_model] : width_models_) width_model.revise();
  long_records_.clear();
  if (!formats_.empty() && formats_.size() < max_formats) return;
  formats_.clear();
  long_headings_.clear();
  format_indices_.clear();
  for (const Run run : {Run::left, Run::destroyed}) {
    format_.clear();
    format_.put(static_cast<unsigned>(run), protocol::run_kind_bits);
    intern_format(run, 0, 0);
  }
}

void Encoder::write_heading(const Format& format, BitWriter& out) const {
  const Record& heading = format.heading;
  heading.bits <= BitWriter::max_short ? out.put_short(heading.content, heading.bits)
                                       : out.append(&long_headings_[heading.content], heading.bits);
}

std::size_t Encoder::NeedHash::operator()(const Need& need) const {
  return mix((need.parts * golden_gamma) + (std::uint64_t{need.base - need.sent} << 44U) +
             (std::uint64_t{need.pace} << 24U) + need.base);
}

Encoder::Style Encoder::style_for(Need need) {
  // An older base does as well, and with fewer different ones more is shared.
  static constexpr std::array<std::uint8_t, 17> added{0, 0, 1, 0, 1, 0, 1, 0, 3, 2, 1, 0, 3, 2, 1, 0, 0};
  const FrameNumber age = std::min(entity_cache_->frame() - need.base, 16U);
  need.base -= std::min<std::uint32_t>(added[age], std::max(need.base, 1U) - 1);
  const auto found = styles_.find(need);
  return found != styles_.end() ? found->second : styles_.emplace(need, make_style(need)).first->second;
}

Encoder::Style Encoder::make_style(const Need& need) {
  // A place that is the same in every frame stays in the processor's cache.
  const FrameNumber frame = need.base != 0 ? entity_cache_->frame() : 0;
  const bool is_news = need.sent != whatever_was_sent;
  const Need timeless{need.parts, frame - need.base, is_news ? frame - need.sent : 0, need.pace};
  Style style{need, ++last_style_id_, static_cast<std::uint32_t>(NeedHash{}(timeless))};
  if (need.base == 0 || !is_news || width_models_.size() >= max_width_models) return style;
  const FrameNumber age = std::min(timeless.base, TrackedValue::horizon + 1);
  style.width_model =
      &width_models_.try_emplace({need.parts, age}, replication_schema_->layout, need.parts).first->second;
  if (style.width_model->bits() == 0) return style;
  style.usual = intern_usual(Run::update, need.pace, *style.width_model);
  style.usual_in_packed_run = intern_usual(Run::packed_run, need.pace, *style.width_model);
  return style;
}

std::uint32_t Encoder::intern_usual(Run run, std::uint32_t pace, const BitWidthModel& width_model) {
  const std::span<const BitWidthModel::Leaf> leaves = width_model.leaves();
  PartMask parts = 0;
  for (std::size_t index = 0; index < leaves.size(); ++index)
    parts |= width_model.widths()[index] != 0 ? PartMask{1} << leaves[index].part : 0;
  begin_format(run, pace, parts);
  for (std::size_t index = 0; index < leaves.size(); ++index) {
    const BitWidthModel::Leaf& leaf = leaves[index];
    const unsigned width = width_model.widths()[index];
    if (((parts >> leaf.part) & 1U) != 0) format_.put_short(width != 0 ? 1 : 0, 1);
    if (width != 0 && leaf.has_deltas)
      format_widths_.write(width == leaf.word_bits ? 0 : width, leaf.word_bits, format_);
  }
  return intern_format(run, pace, parts);
}

Encoder::Record Encoder::record(SlotIndex slot, PartMask parts, FrameNumber base, std::uint32_t pace) {
  return news(style_for({parts, base, whatever_was_sent, pace}), slot);
}

Encoder::Record Encoder::encode_usual(SlotIndex slot, const Style& style) {
  BitWidthModel& width_model = *style.width_model;
  const std::span<const BitWidthModel::Leaf> leaves = width_model.leaves();
  BitWidthModel::Widths needs;
  std::array<std::uint64_t, BitWidthModel::max_leaves> values;
  for (std::size_t index = 0; index < leaves.size(); ++index) {
    const TrackedValue& track = entity_cache_->tracks(slot, leaves[index].component)[leaves[index].index];
    needs[index] = leaves[index].need(track, style.need.base);
    values[index] = track.value();
  }
  if (!width_model.note(needs)) return {.format = unknown};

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
  record.format = style.usual;
  return record;
}

Encoder::Record Encoder::find_news(SlotIndex slot, const Style& style) {
  constexpr std::uint32_t most_bits = 8 * 900;
  const Need& need = style.need;
  if (need.sent == whatever_was_sent) return encode_record(slot, need);
  const FrameNumber* changes = entity_cache_->changes(slot);
  PartMask stale = 0;
  FrameNumber newest = 0;
  protocol::each_part(need.parts, [&](unsigned part) {
    stale |= changes[part] > need.base || need.base == 0 ? PartMask{1} << part : 0;
    newest = std::max(newest, changes[part]);
  });
  if (stale == 0) return {.format = unchanged};
  if (need.sent != 0 && newest <= need.sent) return {.format = on_its_way};
  if (style.width_model != nullptr) {
    if (const Record usual = encode_usual(slot, style); usual.is_written()) return usual;
  }
  const Record made = encode_record(slot, {stale, need.base, need.sent, need.pace});
  return made.bits + formats_[made.format].heading.bits <= most_bits ? made : Record{.format = too_large};
}

void Encoder::begin_format(Run run, std::uint32_t pace, PartMask parts) {
  format_.clear();
  format_widths_ = {};
  format_.put_short(static_cast<unsigned>(run), protocol::run_kind_bits);
  format_.put_count(pace);
  format_.put(parts, static_cast<unsigned>(replication_schema_->layout.parts.size()));
}

std::uint32_t Encoder::intern_format(Run run, std::uint32_t pace, PartMask parts) {
  // A format's own bits say where it ends, so the padding cannot make two alike.
  const ByteView bytes = format_.bytes();
  const auto [entry, is_new] = format_indices_.try_emplace(
      absl::string_view{reinterpret_cast<const char*>(bytes.data()), bytes.size()},
      static_cast<std::uint32_t>(formats_.size()));
  if (is_new) formats_.push_back({run, pace, parts, keep_bits(format_, long_headings_)});
  return entry->second;
}

void Encoder::encode_part(SlotIndex slot, FrameNumber base, const protocol::PartLayout::Part& part) {
  const TrackedValue* tracks = entity_cache_->tracks(slot, part.component);
  for (const unsigned leaf : part.leaves) {
    const TrackedValue& track = tracks[leaf];
    const protocol::Quantiser* word =
        replication_schema_->layout.components[part.component].leaves[leaf].word();
    const bool has_changed = track.changed() > base;
    if (base != 0) format_.put_short(has_changed ? 1 : 0, 1);
    if (!has_changed) continue;
    if (word == nullptr) {
      const EntityCache::Blob& blob = entity_cache_->blob(slot, part.component, leaf);
      content_.append(blob.bytes.data(), blob.bits);
      continue;
    }
    unsigned width = 0;
    if (base != 0 && word->has_deltas()) {
      width = delta_width(track, base, *word);
      format_widths_.write(width, word->bits(), format_);
    }
    width == 0 ? word->write(track.value(), content_) : content_.put(track.value(), width);
  }
}

Encoder::Record Encoder::encode_record(SlotIndex slot, const Need& need) {
  const protocol::PartLayout& layout = replication_schema_->layout;
  const Run run = need.base == 0 ? Run::whole : Run::update;
  begin_format(run, need.pace, need.parts);
  content_.clear();
  if (run == Run::whole) content_.put(entity_cache_->id(slot).value, 64);
  protocol::each_part(need.parts, [&](unsigned part) { encode_part(slot, need.base, layout.parts[part]); });
  Record record = keep_bits(content_, long_records_);
  record.format = intern_format(run, need.pace, need.parts);
  return record;
}

}  // namespace shardless::gateway
