#include "protocol/reliability/message_frame.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <zstd.h>

#include <memory>

namespace shardless::protocol {
namespace {

/// Making a context takes longer than using it on a small message. It carries nothing from one message to the
/// next.
template <auto create, auto destroy>
auto* zstd_context_of_thread() {
  thread_local const std::unique_ptr<std::remove_pointer_t<decltype(create())>, decltype(destroy)> context{
      create(), destroy};
  if (!context) throw std::bad_alloc{};
  return context.get();
}

void check_arriving_size(std::uint64_t size, std::size_t max_message) {
  if (size > max_message)
    throw InputError(
        fmt::format("a message of {} bytes is over the receiver's max_message of {}", size, max_message));
}

Bytes decompress_message(ByteView body, std::size_t max_message) {
  const auto size = ZSTD_getFrameContentSize(body.data(), body.size());
  // Debian's zstd would also read the formats from before its standard.
  if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN ||
      ByteReader{body}.number<std::uint32_t>() != ZSTD_MAGICNUMBER ||
      ZSTD_findFrameCompressedSize(body.data(), body.size()) != body.size())
    throw InputError("a compressed message is not one zstd frame that states its size");
  check_arriving_size(size, max_message);
  Bytes message(size);
  ZSTD_DCtx* const context = zstd_context_of_thread<ZSTD_createDCtx, ZSTD_freeDCtx>();
  if (ZSTD_decompressDCtx(context, message.data(), message.size(), body.data(), body.size()) != size)
    throw InputError("a compressed message is damaged");
  return message;
}

}  // namespace

MessageFrame::MessageFrame(ByteView message, bool may_compress) : message_(message) {
  if (may_compress && message.size() >= compressed_from) {
    constexpr int quickest_level = 1;
    // zstd gives up once it has filled this.
    compressed_.resize(message.size() - 1);
    const std::size_t size =
        ZSTD_compressCCtx(zstd_context_of_thread<ZSTD_createCCtx, ZSTD_freeCCtx>(), compressed_.data(),
                          compressed_.size(), message.data(), message.size(), quickest_level);
    compressed_.resize(ZSTD_isError(size) != 0 ? 0 : size);
  }
  SpanWriter out{head_};
  out.count(2 * body().size() + (is_compressed() ? 1 : 0));
  head_size_ = out.size();
}

std::optional<std::size_t> read_frame(ByteView bytes, std::size_t max_message, OnMessage on_message) {
  const auto ends_count = [](std::byte byte) { return byte < std::byte{0x80}; };
  if (bytes.size() < MessageFrame::max_head && std::ranges::none_of(bytes, ends_count)) return std::nullopt;
  ByteReader in{bytes};
  const std::uint64_t head = in.count();
  check_arriving_size(head / 2, max_message);
  if (head / 2 > in.remaining()) return std::nullopt;
  const ByteView body = in.raw(head / 2);
  if (head % 2 == 0) {
    on_message(body);
  } else {
    on_message(decompress_message(body, max_message));
  }
  return bytes.size() - in.remaining();
}

}  // namespace shardless::protocol
