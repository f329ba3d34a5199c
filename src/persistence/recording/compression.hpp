#pragma once

#include <cstdint>
#include <istream>
#include <memory>
#include <string>

namespace shardless::persistence {

/// The most text in one frame.
inline constexpr std::size_t max_frame_text = std::size_t{1} << 20U;

/// Writes and reads a file as a series of frames that do not depend on each other: gzip members or zstd
/// frames. Tools read those as one stream, and a file can be cut between any two.
class Compression {
 public:
  enum class Frame : std::uint8_t { whole, cut_short, damaged };

  /// Null for a name that ends in neither `.gz` nor `.zst`.
  static std::unique_ptr<Compression> for_file(std::string_view path);

  Compression() = default;
  Compression(const Compression&) = delete;
  Compression& operator=(const Compression&) = delete;
  virtual ~Compression() = default;

  /// Replaces the content of `frame`.
  virtual void compress(std::string_view text, std::string& frame) = 0;
  /// Reads the frame at `offset`, and moves that to the end of a whole one. `text` gets as much as could be
  /// decoded. A frame with more than `max_frame_text` counts as damaged.
  Frame read_frame(std::istream& file, std::uint64_t& offset, std::string& text);

 protected:
  struct Progress {
    std::size_t read;
    std::size_t written;
    Frame state;
  };

 private:
  virtual void begin_reading() = 0;
  /// Goes on until the frame ends, the input is used up or the output is full.
  virtual Progress decompress(std::string_view input, char* output, std::size_t room) = 0;
};

}  // namespace shardless::persistence
