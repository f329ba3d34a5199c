#pragma once

#include <string_view>

namespace shardless {

/// A file that is compiled into a program, by CMake's `shardless_embed`.
struct WebFile {
  /// Such as `index.html` or `art/tree.png`.
  std::string_view path;
  std::string_view content;
};

}  // namespace shardless
