#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace shardless {

/// Writes one JSON value as a stream. It wraps RapidJSON's writer, so that only one file compiles that.
class JsonWriter {
 public:
  /// `lines` puts each member on a line of its own, unless it is nested in a `one_line` value.
  enum class Layout : std::uint8_t { one_line, lines };

  JsonWriter();
  JsonWriter(const JsonWriter&) = delete;
  JsonWriter& operator=(const JsonWriter&) = delete;
  ~JsonWriter();

  JsonWriter& begin_object(Layout layout = Layout::one_line);
  JsonWriter& end_object();
  JsonWriter& begin_array(Layout layout = Layout::one_line);
  JsonWriter& end_array();

  /// Throws `InputError` if the text is not UTF-8.
  JsonWriter& string(std::string_view text);
  JsonWriter& key(std::string_view name) { return string(name); }
  JsonWriter& boolean(bool value);
  JsonWriter& null();
  /// A value that is JSON already.
  JsonWriter& raw(std::string_view json);

  /// The output since the last call. The value need not be complete.
  std::string take();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace shardless
