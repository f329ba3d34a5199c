#include "base/text/text_file.hpp"

#include <shardless/core/error.hpp>

#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <boost/locale/utf.hpp>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace shardless {
namespace {

std::string read_bytes(const std::string& path, std::size_t max_bytes) {
  constexpr std::size_t piece = std::size_t{1} << 16U;
  std::string bytes;
  std::FILE* file = std::fopen(path.c_str(), "rb");
  int error = file == nullptr ? errno : 0;
  if (file != nullptr) {
    while (bytes.size() <= max_bytes && std::feof(file) == 0 && std::ferror(file) == 0) {
      const std::size_t size = bytes.size();
      bytes.resize(size + piece);
      bytes.resize(size + std::fread(&bytes[size], 1, piece, file));
    }
    if (std::ferror(file) != 0) error = errno;
    std::fclose(file);
  }
  if (error != 0) throw InputError{fmt::format("cannot read {}: {}", path, std::strerror(error))};
  if (bytes.size() > max_bytes)
    throw InputError{fmt::format("{} is larger than the limit of {} bytes", path, max_bytes)};
  return bytes;
}

std::string from_utf16(const std::string& path, std::string bytes) {
  namespace utf = boost::locale::utf;
  const bool is_big_endian = bytes.starts_with('\xFE');
  std::u16string units;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    if (is_big_endian) std::swap(bytes[at], bytes[at + 1]);
    std::memcpy(&*units.insert(units.end(), 0), &bytes[at], 2);
  }
  std::string text;
  bool is_damaged = bytes.size() % 2 != 0;
  for (auto next = units.begin(); next != units.end() && !is_damaged;) {
    const utf::code_point letter = utf::utf_traits<char16_t>::decode(next, units.end());
    is_damaged = !utf::is_valid_codepoint(letter);
    if (!is_damaged) utf::utf_traits<char>::encode(letter, std::back_inserter(text));
  }
  if (is_damaged) throw InputError{fmt::format("{} starts as UTF-16 but is damaged; save it as UTF-8", path)};
  return text;
}

}  // namespace

std::string read_text_file(const std::string& path, std::size_t max_bytes) {
  std::string text = read_bytes(path, max_bytes);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) text = from_utf16(path, std::move(text));
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
}

}  // namespace shardless
