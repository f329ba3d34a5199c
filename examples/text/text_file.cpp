#include "text_file.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "lines.hpp"

namespace text_file {
namespace {

using namespace std::string_view_literals;

struct WideEncoding {
  std::string_view mark;
  bool big_endian;
};

// UTF-32 comes first, since its little-endian mark starts with UTF-16's.
constexpr std::array<WideEncoding, 4> wide_encodings{
    {{"\xff\xfe\0\0"sv, false}, {"\0\0\xfe\xff"sv, true}, {"\xff\xfe"sv, false}, {"\xfe\xff"sv, true}}};

constexpr std::array<std::pair<std::string_view, std::string_view>, 3> archives{
    {{"\x1f\x8b", "gzip"}, {"PK\x03\x04", "zip"}, {"\xfd\x37zXZ", "xz"}}};

void append_utf8(std::string& text, std::uint32_t code) {
  // Only comments have a use for what lies past 16 bits, so it need not survive.
  if (code > 0xffff || (code >= 0xd800 && code < 0xe000)) code = 0xfffd;
  const auto append = [&](std::uint32_t byte) { text += static_cast<char>(byte); };
  if (code < 0x80) {
    append(code);
    return;
  }
  if (code < 0x800) {
    append(0xc0U | (code >> 6U));
  } else {
    append(0xe0U | (code >> 12U));
    append(0x80U | ((code >> 6U) & 0x3fU));
  }
  append(0x80U | (code & 0x3fU));
}

std::string from_wide(std::string_view bytes, std::size_t width, bool big_endian) {
  std::string text;
  for (; bytes.size() >= width; bytes.remove_prefix(width)) {
    std::uint32_t code = 0;
    for (std::size_t i = 0; i < width; ++i) {
      code = (code << 8U) | static_cast<unsigned char>(bytes[big_endian ? i : width - 1 - i]);
    }
    append_utf8(text, code);
  }
  return text;
}

std::string to_utf8(std::string_view bytes) {
  for (const auto& [mark, big_endian] : wide_encodings) {
    if (bytes.starts_with(mark)) return from_wide(bytes, mark.size(), big_endian);
  }
  // These files start with an ASCII character, so one zero byte there means UTF-16 without a mark.
  if (bytes.size() >= 2 && (bytes[0] == 0) != (bytes[1] == 0)) return from_wide(bytes, 2, bytes[0] == 0);
  return std::string{bytes};
}

std::string clean_text(std::string_view bytes) {
  std::string text = to_utf8(bytes);
  // DOS editors end a file with Ctrl-Z, and some transfers pad it with zeros.
  text.resize(text.find_last_not_of("\x1a\0"sv) + 1);
  return absl::StrReplaceAll(text, {{"\r\r\n", "\n"},
                                    {"\r\n", "\n"},
                                    {"\r", "\n"},
                                    {"\u00a0", " "},
                                    {"\u202f", " "},
                                    {"\u200b", ""},
                                    {"\ufeff", ""},
                                    {"\u2026", "..."}});
}

}  // namespace

std::string read_bytes(const std::string& path, std::size_t max_bytes) {
  std::ifstream file{path, std::ios::binary};
  std::string bytes;
  std::array<char, 65536> block{};
  while (file && bytes.size() <= max_bytes) {
    file.read(block.data(), block.size());
    bytes.append(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (!file && !file.eof()) refuse_file(path, "cannot read it: " + std::generic_category().message(errno));
  return bytes;
}

std::string text_of(std::string_view file, std::string_view bytes, std::size_t max_bytes) {
  for (const auto& [start, name] : archives) {
    if (bytes.starts_with(start)) refuse_file(file, fmt::format("this is a {} file; unpack it first", name));
  }
  if (bytes.size() > max_bytes)
    refuse_file(file, fmt::format("the file is larger than the limit of {} MiB", max_bytes >> 20U));
  std::string text = clean_text(bytes);
  if (text.empty()) refuse_file(file, "the file is empty");
  return text;
}

}  // namespace text_file
