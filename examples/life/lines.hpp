#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace life {

/// Walks a text line by line, and knows where it is for error messages. A copy can look ahead.
class Lines {
 public:
  Lines(std::string_view file, std::string_view text) : file_(file), rest_(text) {}

  /// Moves to the next line, or returns false at the end.
  bool next();

  /// The line without spaces at either end.
  [[nodiscard]] std::string_view text() const { return line_.substr(indent_.size()); }
  [[nodiscard]] std::string_view indent() const { return indent_; }
  [[nodiscard]] bool is_comment() const { return text().starts_with('#') || text().starts_with('!'); }

  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  std::string_view file_;
  std::string_view rest_;
  std::string_view line_;
  std::string_view indent_;
  std::size_t number_ = 0;
};

[[noreturn]] void refuse_file(std::string_view file, std::string_view reason);

/// The start of some text from a file, in quotes and safe to print on one line.
std::string excerpt(std::string_view text);

std::string_view trimmed(std::string_view text, std::string_view unwanted = " \t");
std::string lower_case(std::string_view text);

}  // namespace life
