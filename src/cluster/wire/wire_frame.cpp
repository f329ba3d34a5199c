#include "cluster/wire/wire_frame.hpp"

#include <shardless/core/hash.hpp>

namespace shardless::cluster {
namespace {

/// What every frame begins with, and what a chunk has between that and its payload.
constexpr std::size_t common_fields_size = 21;
constexpr std::size_t chunk_fields_size = 18;
constexpr std::size_t frame_checksum_size = 8;
static_assert(common_fields_size + chunk_fields_size + frame_checksum_size == WireFrame::header_size);

std::optional<WireFrame> read_frame_body(ByteReader in) {
  WireFrame frame;
  frame.kind = static_cast<WireFrame::Kind>(in.number<std::uint8_t>());
  frame.from = in.number<WorkerIndex>();
  frame.received = in.number<std::uint64_t>();
  frame.serial = in.number<std::uint64_t>();
  switch (frame.kind) {
    case WireFrame::Kind::chunk:
      if (in.remaining() < chunk_fields_size) return std::nullopt;
      frame.number = in.number<std::uint64_t>();
      frame.lane = in.number<Lane>();
      frame.remaining = in.number<std::uint64_t>();
      frame.payload = in.raw(in.remaining());
      return frame;
    case WireFrame::Kind::probe:
      if (in.remaining() != 0) return std::nullopt;
      return frame;
    case WireFrame::Kind::report:
      if (in.remaining() % sizeof(WireFrame::Gap) != 0) return std::nullopt;
      while (in.remaining() != 0) {
        const WireFrame::Gap gap{in.number<std::uint64_t>(), in.number<std::uint64_t>()};
        if (gap.first >= gap.end || (!frame.gaps.empty() && gap.first < frame.gaps.back().end))
          return std::nullopt;
        frame.gaps.push_back(gap);
      }
      return frame;
  }
  return std::nullopt;
}

}  // namespace

void write_frame(const WireFrame& frame, ByteWriter& out) {
  out.clear();
  out.number(static_cast<std::uint8_t>(frame.kind));
  out.number(frame.from);
  out.number(frame.received);
  out.number(frame.serial);
  if (frame.kind == WireFrame::Kind::chunk) {
    out.number(frame.number);
    out.number(frame.lane);
    out.number(frame.remaining);
    out.raw(frame.payload.data(), frame.payload.size());
  }
  for (const WireFrame::Gap& gap : frame.gaps) {
    out.number(gap.first);
    out.number(gap.end);
  }
  out.number(content_hash(out.bytes()));
}

std::optional<WireFrame> read_frame(std::span<const std::byte> bytes) {
  if (bytes.size() < common_fields_size + frame_checksum_size) return std::nullopt;
  const auto body = bytes.first(bytes.size() - frame_checksum_size);
  if (ByteReader{bytes.subspan(body.size())}.number<std::uint64_t>() != content_hash(body))
    return std::nullopt;
  return read_frame_body(ByteReader{body});
}

}  // namespace shardless::cluster
