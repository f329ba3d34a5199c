#pragma once

#include "base/json/writing.hpp"
#include "tool/contents.hpp"

namespace shardless::tool {

inline constexpr std::string_view json_format = "shardless world";
inline constexpr std::uint32_t json_version = 2;

/// Prints an object or an array as it grows, with a line for each member.
class JsonLines {
 public:
  /// `brackets` is `{}` or `[]`.
  explicit JsonLines(std::string_view brackets, std::size_t depth = 0);

  void add(std::string_view json);
  void add(std::string_view key, std::string_view json);
  /// Close it before adding more here.
  JsonLines open(std::string_view key, std::string_view brackets);
  void close() const;

 private:
  std::string_view brackets_;
  std::size_t depth_;
  bool is_empty_ = true;
};

/// Adds the member `types`, with the game's types among these.
void print_types(JsonLines& parent, const std::set<const ContentType*>& types);

}  // namespace shardless::tool
