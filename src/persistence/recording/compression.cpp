#include "persistence/recording/compression.hpp"

#include <shardless/core/error.hpp>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <bit>
#include <utility>

namespace shardless::persistence {
namespace {

/// Higher levels take several times as long, and gain a tenth on columns of numbers.
constexpr int fastest_level = 1;

class Gzip final : public Compression {
 public:
  Gzip() {
    constexpr int with_gzip_header = MAX_WBITS + 16;
    constexpr int default_memory_level = 8;
    if (deflateInit2(&writer_, fastest_level, Z_DEFLATED, with_gzip_header, default_memory_level,
                     Z_DEFAULT_STRATEGY) == Z_OK &&
        inflateInit2(&reader_, with_gzip_header) == Z_OK)
      return;
    deflateEnd(&writer_);
    throw std::bad_alloc{};
  }
  ~Gzip() override {
    deflateEnd(&writer_);
    inflateEnd(&reader_);
  }

  void compress(std::string_view text, std::string& frame) override {
    deflateReset(&writer_);
    frame.resize(deflateBound(&writer_, text.size()));
    set_buffers(writer_, text, frame.data(), frame.size());
    if (const int result = deflate(&writer_, Z_FINISH); result != Z_STREAM_END)
      throw Error(fmt::format("cannot compress: {}", zError(result)));
    frame.resize(writer_.total_out);
  }

 private:
  static void set_buffers(z_stream& stream, std::string_view input, char* output, std::size_t room) {
    stream.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream.avail_in = static_cast<uInt>(input.size());
    stream.next_out = reinterpret_cast<Bytef*>(output);
    stream.avail_out = static_cast<uInt>(room);
  }

  void begin_reading() override { inflateReset(&reader_); }

  Progress decompress(std::string_view input, char* output, std::size_t room) override {
    set_buffers(reader_, input, output, room);
    const int result = inflate(&reader_, Z_NO_FLUSH);
    const Frame unfinished = result == Z_OK ? Frame::cut_short : Frame::damaged;
    return {input.size() - reader_.avail_in, room - reader_.avail_out,
            result == Z_STREAM_END ? Frame::whole : unfinished};
  }

  z_stream writer_{};
  z_stream reader_{};
};

class Zstandard final : public Compression {
 public:
  Zstandard() {
    if (!writer_ || !reader_) throw std::bad_alloc{};
    ZSTD_CCtx_setParameter(writer_.get(), ZSTD_c_compressionLevel, fastest_level);
    // What repeats in rows lies close by. A larger table finds chance matches among digits, which cost more
    // than they save.
    ZSTD_CCtx_setParameter(writer_.get(), ZSTD_c_hashLog, 9);
    ZSTD_CCtx_setParameter(writer_.get(), ZSTD_c_checksumFlag, 1);
    // A damaged header would otherwise choose how much is allocated.
    ZSTD_DCtx_setParameter(reader_.get(), ZSTD_d_windowLogMax, std::countr_zero(max_frame_text));
  }

  void compress(std::string_view text, std::string& frame) override {
    frame.resize(ZSTD_compressBound(text.size()));
    const std::size_t size =
        ZSTD_compress2(writer_.get(), frame.data(), frame.size(), text.data(), text.size());
    if (ZSTD_isError(size) != 0) throw Error(fmt::format("cannot compress: {}", ZSTD_getErrorName(size)));
    frame.resize(size);
  }

 private:
  void begin_reading() override {
    ZSTD_DCtx_reset(reader_.get(), ZSTD_reset_session_only);
    is_at_start_ = true;
  }

  Progress decompress(std::string_view input, char* output, std::size_t room) override {
    // Debian's zstd would also read the formats from before its standard, which differ in the first byte.
    if (std::exchange(is_at_start_, false) && input.front() != static_cast<char>(ZSTD_MAGICNUMBER & 0xffU))
      return {0, 0, Frame::damaged};
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output, room, 0};
    const std::size_t result = ZSTD_decompressStream(reader_.get(), &out, &in);
    const Frame unfinished = ZSTD_isError(result) == 0 ? Frame::cut_short : Frame::damaged;
    return {in.pos, out.pos, result == 0 ? Frame::whole : unfinished};
  }

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> writer_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> reader_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  bool is_at_start_ = true;
};

}  // namespace

std::unique_ptr<Compression> Compression::for_file(std::string_view path) {
  const std::string name = absl::AsciiStrToLower(std::string{path});
  if (name.ends_with(".gz")) return std::make_unique<Gzip>();
  if (name.ends_with(".zst")) return std::make_unique<Zstandard>();
  return nullptr;
}

Compression::Frame Compression::read_frame(std::istream& file, std::uint64_t& offset, std::string& text) {
  text.clear();
  file.clear();
  file.seekg(static_cast<std::streamoff>(offset));
  // No frame starts with a zero, but some file systems end a file in zeros after a power cut.
  if (file.peek() == 0) return Frame::cut_short;
  begin_reading();
  std::array<char, 4096> input;
  std::array<char, 32'768> output;
  std::uint64_t end = offset;
  while (file.read(input.data(), input.size()).gcount() != 0) {
    for (std::string_view rest{input.data(), static_cast<std::size_t>(file.gcount())}; !rest.empty();) {
      const Progress progress = decompress(rest, output.data(), output.size());
      text.append(output.data(), progress.written);
      rest.remove_prefix(progress.read);
      end += progress.read;
      if (progress.state == Frame::damaged || text.size() > max_frame_text) return Frame::damaged;
      if (progress.state == Frame::whole) {
        offset = end;
        return Frame::whole;
      }
    }
  }
  return Frame::cut_short;
}

}  // namespace shardless::persistence
