#include "gateway/encoder.hpp"

namespace shardless::gateway {
namespace {

/// Stands in `Need::sent` for a record that has all parts, changed or not.
constexpr FrameNumber whatever_was_sent = UINT32_MAX;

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

void write_kept_bits(const Encoder::Record& record, const Bytes& long_ones, BitWriter& out) {
  record.bits <= BitWriter::max_short ? out.put_short(record.content, record.bits)
                                      : out.append(&long_ones[record.content], record.bits);
}

/// Or 0 for the word on its own. Each width makes another run, which costs more than a few spare bits do.
unsigned delta_width(const Track& track, FrameNumber base, const replicate::Word& word) {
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
  style_ids_.clear();
  long_records_.clear();
  if (!formats_.empty() && formats_.size() < max_formats) return;
  formats_.clear();
  long_headings_.clear();
  format_indices_.clear();
  for (const Run run : {Run::left, Run::destroyed}) {
    format_.clear();
    format_.put(static_cast<unsigned>(run), replicate::run_kind_bits);
    intern_format(run, 0, 0);
  }
}

void Encoder::write(const Record& record, BitWriter& out) const {
  write_kept_bits(record, long_records_, out);
}

void Encoder::write(const Format& format, BitWriter& out) const {
  write_kept_bits(format.heading, long_headings_, out);
}

std::size_t Encoder::NeedHash::operator()(const Need& need) const {
  return mix((need.parts * golden_gamma) + (std::uint64_t{need.base - need.sent} << 44U) +
             (std::uint64_t{need.pace} << 24U) + need.base);
}

Encoder::Style Encoder::style_for(Need need) {
  // An older base does as well, and with fewer different ones more is shared.
  static constexpr std::array<std::uint8_t, 17> added{0, 0, 1, 0, 3, 2, 1, 0, 7, 6, 5, 4, 3, 2, 1, 0, 0};
  const FrameNumber age = std::min(mirror_->frame() - need.base, 16U);
  need.base -= std::min<std::uint32_t>(added[age], std::max(need.base, 1U) - 1);
  const auto [entry, is_new] = style_ids_.try_emplace(need, last_style_id_ + 1);
  last_style_id_ += is_new ? 1 : 0;
  // A place that is the same in every frame stays in the processor's cache.
  const FrameNumber frame = need.base != 0 ? mirror_->frame() : 0;
  const Need timeless{need.parts, frame - need.base, need.sent == whatever_was_sent ? 0 : frame - need.sent,
                      need.pace};
  return {need, entry->second, static_cast<std::uint32_t>(NeedHash{}(timeless))};
}

Encoder::Record Encoder::record(SlotIndex slot, PartMask parts, FrameNumber base, std::uint32_t pace) {
  return news(style_for({parts, base, whatever_was_sent, pace}), slot);
}

Encoder::Record Encoder::news(const Style& style, SlotIndex slot) {
  Cached& cached = cache_[place_of(style, slot)];
  if (cached.key != key_of(style, slot)) {
    cached = {key_of(style, slot), style.need.sent == whatever_was_sent ? encode_record(slot, style.need)
                                                                        : find_news(slot, style.need)};
  }
  return cached.record;
}

Encoder::Record Encoder::find_news(SlotIndex slot, const Need& need) {
  constexpr std::uint32_t most_bits = 8 * 900;
  const FrameNumber* changes = mirror_->changes(slot);
  PartMask stale = 0;
  FrameNumber newest = 0;
  replicate::each_part(need.parts, [&](unsigned part) {
    stale |= changes[part] > need.base || need.base == 0 ? PartMask{1} << part : 0;
    newest = std::max(newest, changes[part]);
  });
  if (stale == 0) return {.format = unchanged};
  if (need.sent != 0 && newest <= need.sent) return {.format = on_its_way};
  const Record made = encode_record(slot, {stale, need.base, need.sent, need.pace});
  return made.bits + formats_[made.format].heading.bits <= most_bits ? made : Record{.format = too_large};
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

void Encoder::encode_part(SlotIndex slot, FrameNumber base, const replicate::PartLayout::Part& part) {
  const Track* tracks = mirror_->tracks(slot, part.component);
  for (const unsigned leaf : part.leaves) {
    const Track& track = tracks[leaf];
    const replicate::Word* word = catalogue_->layout.components[part.component].leaves[leaf].word();
    const bool has_changed = track.changed() > base;
    if (base != 0) format_.put_short(has_changed ? 1 : 0, 1);
    if (!has_changed) continue;
    if (word == nullptr) {
      const Mirror::Blob& blob = mirror_->blob(slot, part.component, leaf);
      content_.append(blob.bytes.data(), blob.bits);
      continue;
    }
    unsigned width = 0;
    if (base != 0 && word->has_deltas()) {
      width = delta_width(track, base, *word);
      format_.put_short(width, replicate::width_of(word->bits() - 1));
    }
    width == 0 ? word->write(track.value(), content_) : content_.put(track.value(), width);
  }
}

Encoder::Record Encoder::encode_record(SlotIndex slot, const Need& need) {
  const replicate::PartLayout& layout = catalogue_->layout;
  const Run run = need.base == 0 ? Run::whole : Run::update;
  format_.clear();
  content_.clear();
  format_.put_short(static_cast<unsigned>(run), replicate::run_kind_bits);
  format_.put_count(need.pace);
  format_.put(need.parts, static_cast<unsigned>(layout.parts.size()));
  if (run == Run::whole) content_.put(mirror_->id(slot).value, 64);
  replicate::each_part(need.parts, [&](unsigned part) { encode_part(slot, need.base, layout.parts[part]); });
  Record record = keep_bits(content_, long_records_);
  record.format = intern_format(run, need.pace, need.parts);
  return record;
}

}  // namespace shardless::gateway
