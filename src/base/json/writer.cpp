#include "base/json/writer.hpp"

#include "base/json/text.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <utility>

// RapidJSON 1.1 adds to a null pointer to see whether its empty stack has room.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <rapidjson/prettywriter.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

namespace shardless {

/// Also RapidJSON's output stream. RapidJSON breaks the line before every member, so for `Layout::one_line`
/// the stream joins the lines again.
struct JsonWriter::State {
  // NOLINTBEGIN(readability-identifier-naming): RapidJSON's names
  using Ch = char;

  void Put(char character) {
    if (character != '\n' || one_line_depth == 0) {
      output.push_back(character);
    } else if (output.ends_with(',')) {
      output.push_back(' ');
    }
  }

  static void Flush() {}
  // NOLINTEND(readability-identifier-naming)

  void enter(Layout layout) {
    if (layout == Layout::one_line || one_line_depth > 0) ++one_line_depth;
    update_indent();
  }

  void leave() {
    if (one_line_depth > 0) --one_line_depth;
    update_indent();
  }

  void update_indent() { writer.SetIndent(' ', one_line_depth > 0 ? 0 : 2); }

  std::string output;
  std::size_t one_line_depth = 0;
  rapidjson::PrettyWriter<State> writer{*this};
};

JsonWriter::JsonWriter() : state_(std::make_unique<State>()) {}
JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::begin_object(Layout layout) {
  state_->writer.StartObject();
  state_->enter(layout);
  return *this;
}

JsonWriter& JsonWriter::end_object() {
  state_->writer.EndObject();
  state_->leave();
  return *this;
}

JsonWriter& JsonWriter::begin_array(Layout layout) {
  state_->writer.StartArray();
  state_->enter(layout);
  return *this;
}

JsonWriter& JsonWriter::end_array() {
  state_->writer.EndArray();
  state_->leave();
  return *this;
}

JsonWriter& JsonWriter::string(std::string_view text) {
  const bool is_plain_ascii = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x7f; });
  if (!is_plain_ascii && !is_utf8(text))
    throw InputError(fmt::format("the name '{}' is not UTF-8, which JSON needs", text));
  std::string& output = state_->output;
  const std::size_t size_before = output.size();
  state_->writer.String(text.empty() ? "" : text.data(), static_cast<rapidjson::SizeType>(text.size()));
  if (!is_plain_ascii) {
    // JSON allows control characters from 0x7f up, but a terminal would obey them.
    const std::size_t quote = output.find('"', size_before);
    output.replace(quote, std::string::npos, printable(std::string_view{output}.substr(quote)));
  }
  return *this;
}

JsonWriter& JsonWriter::boolean(bool value) {
  state_->writer.Bool(value);
  return *this;
}

JsonWriter& JsonWriter::null() {
  state_->writer.Null();
  return *this;
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  // RapidJSON would copy byte by byte, so it writes only the separator. The type tells it that this is no
  // key.
  state_->writer.RawValue("", 0, rapidjson::kObjectType);
  state_->output += json;
  return *this;
}

std::string JsonWriter::take() { return std::exchange(state_->output, {}); }

}  // namespace shardless
