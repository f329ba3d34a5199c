#include "cluster/wire_frame.hpp"

#include <shardless/core/hash.hpp>

namespace shardless::cluster {
namespace {

std::optional<WireFrame> read_frame_body(ByteReader in) {
  WireFrame frame;
  frame.kind = static_cast<WireFrame::Kind>(in.number<std::uint8_t>());
  frame.from = in.number<WorkerIndex>();
  frame.received = in.number<std::uint64_t>();
  frame.serial = in.number<std::uint64_t>();
  switch (frame.kind) {
    case WireFrame::Kind::chunk:
      frame.number = in.number<std::uint64_t>();
      frame.lane = in.number<Lane>();
      frame.remaining = in.number<std::uint64_t>();
      frame.payload = in.raw(in.remaining());
      return frame;
    case WireFrame::Kind::probe:
      if (in.remaining() != 0) return std::nullopt;
      return frame;
    case WireFrame::Kind::report:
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
  if (bytes.size() < sizeof(std::uint64_t)) return std::nullopt;
  const auto body = bytes.first(bytes.size() - sizeof(std::uint64_t));
  if (ByteReader{bytes.subspan(body.size())}.number<std::uint64_t>() != content_hash(body))
    return std::nullopt;
  try {
    return read_frame_body(ByteReader{body});
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace shardless::cluster
