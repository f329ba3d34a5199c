#include "core/text_file.hpp"

#include <shardless/core/error.hpp>

#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <iconv.h>

#include <cerrno>
#include <cstdint>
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
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw InputError{fmt::format("{} is UTF-16; save it as UTF-8", path)};
  std::string text(bytes.size() * 2, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0)
    throw InputError{fmt::format("{} starts as UTF-16 but is damaged; save it as UTF-8", path)};
  text.resize(text.size() - out_left);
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
