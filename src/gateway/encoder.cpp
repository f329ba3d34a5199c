#include "gateway/encoder.hpp"

namespace shardless::gateway {

void Encoder::begin_frame() {
  constexpr std::size_t max_formats = 16'384;
  if (std::exchange(frame_, mirror_->frame()) >> 16U != mirror_->frame() >> 16U) cache_.clear();
  long_records_.clear();
  cache_.resize(cache_size);
  if (!formats_.empty() && formats_.size() < max_formats) return;
  formats_.clear();
  format_indices_.clear();
  for (const Run run : {Run::left, Run::destroyed}) {
    format_.clear();
    format_.put(static_cast<unsigned>(run), replicate::run_kind_bits);
    intern_format(run, 0, 0);
  }
}

std::uint32_t Encoder::intern_format(Run run, std::uint32_t pace, PartMask parts) {
  // A format's own bits say where it ends, so the padding cannot make two alike.
  const ByteView bytes = format_.bytes();
  const auto [entry, is_new] = format_indices_.try_emplace(
      absl::string_view{reinterpret_cast<const char*>(bytes.data()), bytes.size()},
      static_cast<std::uint32_t>(formats_.size()));
  if (is_new)
    formats_.push_back(
        {run, pace, parts, {bytes.begin(), bytes.end()}, static_cast<std::uint32_t>(format_.size())});
  return entry->second;
}

void Encoder::encode_part(const Key& key, const replicate::PartLayout::Part& part) {
  const Track* tracks = mirror_->tracks(key.slot, part.component);
  for (const unsigned leaf : part.leaves) {
    const Track& track = tracks[leaf];
    const replicate::Word* word = catalogue_->layout.components[part.component].leaves[leaf].word();
    const bool has_changed = track.changed() > key.base;
    if (key.base != 0) format_.put_short(has_changed ? 1 : 0, 1);
    if (!has_changed) continue;
    if (word == nullptr) {
      const Mirror::Blob& blob = mirror_->blob(key.slot, part.component, leaf);
      content_.append(blob.bytes.data(), blob.bits);
      continue;
    }
    unsigned width = 0;
    if (key.base != 0 && word->has_deltas()) {
      width = track.width_since(key.base);
      if (width >= word->bits()) width = 0;
      format_.put_short(width, replicate::width_of(word->bits() - 1));
    }
    width == 0 ? word->write(track.value(), content_) : content_.put(track.value(), width);
  }
}

Encoder::Record Encoder::encode_record(const Key& key) {
  const replicate::PartLayout& layout = catalogue_->layout;
  const Run run = key.base == 0 ? Run::whole : Run::update;
  format_.clear();
  content_.clear();
  format_.put_short(static_cast<unsigned>(run), replicate::run_kind_bits);
  format_.put_count(key.pace);
  format_.put(key.parts, static_cast<unsigned>(layout.parts.size()));
  if (run == Run::whole) content_.put((*mirror_)[key.slot].id.value, 64);
  replicate::each_part(key.parts, [&](unsigned part) { encode_part(key, layout.parts[part]); });

  Record record{0, static_cast<std::uint32_t>(content_.size()), intern_format(run, key.pace, key.parts)};
  const ByteView bytes = content_.bytes();
  if (record.bits > max_inline_bits) {
    record.content = long_records_.size();
    long_records_.insert(long_records_.end(), bytes.begin(), bytes.end());
  } else if (!bytes.empty()) {
    std::memcpy(&record.content, bytes.data(), bytes.size());
  }
  return record;
}

}  // namespace shardless::gateway
