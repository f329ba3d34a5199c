#include <shardless/core/text_file.hpp>

#include <shardless/core/error.hpp>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <boost/endian/conversion.hpp>
#include <boost/locale/encoding_utf.hpp>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <vector>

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

/// `bytes` start with a byte order mark, which stays.
template <class Unit>
std::string to_utf8(const std::string& path, const std::string& bytes) {
  namespace conv = boost::locale::conv;
  std::vector<Unit> units(bytes.size() / sizeof(Unit));
  std::memcpy(units.data(), bytes.data(), units.size() * sizeof(Unit));
  if (units.front() != 0xfeff) {
    for (Unit& unit : units) boost::endian::endian_reverse_inplace(unit);
  }
  try {
    if (bytes.size() % sizeof(Unit) != 0) throw conv::conversion_error{};
    return conv::utf_to_utf<char>(units.data(), units.data() + units.size(), conv::stop);
  } catch (const conv::conversion_error&) {
    throw InputError{
        fmt::format("{} starts as UTF-{} but is damaged; save it as UTF-8", path, 8 * sizeof(Unit))};
  }
}

}  // namespace

std::string read_text_file(const std::string& path, std::size_t max_bytes) {
  using namespace std::string_view_literals;
  std::string text = read_bytes(path, max_bytes);
  // UTF-32 comes first, since its little-endian mark starts with UTF-16's.
  if (text.starts_with("\xFF\xFE\0\0"sv) || text.starts_with("\0\0\xFE\xFF"sv)) {
    text = to_utf8<char32_t>(path, text);
  } else if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    text = to_utf8<char16_t>(path, text);
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\0') != std::string::npos) {
    throw InputError{
        fmt::format("{} is not plain text, since it holds a zero byte; unpack it if it is compressed, or "
                    "save it as UTF-8",
                    path)};
  }
  // Windows doubles the \r when a program writes \r\n in text mode.
  return absl::StrReplaceAll(text, {{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}});
}

}  // namespace shardless
