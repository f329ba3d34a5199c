#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "reader.hpp"

namespace life {
namespace {

constexpr std::int64_t max_side = 2 * max_coordinate + 1;
constexpr std::size_t none = std::string_view::npos;
constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

std::int64_t read_number(const Lines& lines, std::string_view name, std::string_view text,
                         std::int64_t limit) {
  text = trimmed(text, " \t+");
  std::int64_t value = 0;
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  if (error != std::errc{} || stop != end || value < -limit || value > limit) {
    lines.refuse(fmt::format("{} is {}, but must be a whole number within the limit of {}", name,
                             excerpt(text), limit));
  }
  return value;
}

/// Calls `take(key, value)` for each `key = value`. A value runs up to the next key, as it may hold commas.
void for_each_setting(std::string_view text, const auto& take) {
  for (std::size_t equals = text.find('='); equals != none; equals = text.find('=')) {
    const std::string key = lower_case(trimmed(text.substr(0, equals)));
    text.remove_prefix(equals + 1);
    std::size_t length = text.size();
    if (const std::size_t next = text.find('='); next != none) {
      length = text.find_last_not_of(letters, text.substr(0, next).find_last_not_of(" \t")) + 1;
      length = std::min(length, next);
    }
    take(key, trimmed(text.substr(0, length), " \t,;"));
    text.remove_prefix(length);
  }
}

class RleReader {
 public:
  RleReader(Lines lines, const AddRun& add_run) : lines_(lines), add_run_(&add_run) {}

  void read() {
    while (!ended_ && lines_.next()) {
      const std::string_view line = lines_.text();
      if (line.empty()) continue;
      // Before the data a ! can only start a comment, except alone after the header: an empty pattern.
      if (line.starts_with('#') || (!in_data_ && line.starts_with('!') && (!height_ || line.size() > 1))) {
        read_comment(line);
      } else if (!in_data_ && is_rle_header(line)) {
        read_header(line.substr(0, line.find('#')));
      } else {
        in_data_ = true;
        read_data(line.substr(0, line.find('#')));
      }
    }
    // The final ! is optional, but without it there must be no other sign that something is missing.
    if (!ended_ && (count_ || next_.y + 1 < height_.value_or(0) || (!in_data_ && height_ > 0))) {
      lines_.refuse("the pattern is cut short: it stops early, with no final !");
    }
    if (first_capital_b_ && (has_state_marks_ || !has_capital_o_)) refuse_state(*first_capital_b_, "B");
    if (has_capital_o_ && has_state_marks_) refuse_state(lines_, "O");
  }

 private:
  void read_comment(std::string_view line) {
    check_rule_in_comment(lines_);
    if (in_data_ || !line.starts_with("#CXRLE")) return;
    for_each_setting(line.substr(6), [&](const std::string& key, std::string_view value) {
      if (key != "pos") return;
      const std::size_t comma = std::min(value.find(','), value.size());
      origin_ = {read_number(lines_, "the x of Pos", value.substr(0, comma), max_coordinate),
                 read_number(lines_, "the y of Pos", value.substr(std::min(comma + 1, value.size())),
                             max_coordinate)};
    });
  }

  // The size need not be accurate, so it does not clip the pattern.
  void read_header(std::string_view line) {
    for_each_setting(line, [&](const std::string& key, std::string_view value) {
      if (key == "x") {
        read_number(lines_, key, value, max_side);
      } else if (key == "y") {
        height_ = read_number(lines_, key, value, max_side);
      } else if (key == "rule" || key == "rules") {
        check_rule(lines_, value);
      } else if (value.find_first_not_of("0123456789-") != none) {
        // Some programs add numbers of their own. Anything else could be a misspelt rule.
        lines_.refuse(fmt::format("the header has {}, but takes x, y and rule", excerpt(key)));
      }
    });
  }

  void read_data(std::string_view data) {
    for (; !data.empty() && !ended_; data.remove_prefix(1)) {
      const char mark = data.front();
      if (mark >= '0' && mark <= '9') {
        count_ = count_.value_or(0) * 10 + (mark - '0');
        if (*count_ > max_side) {
          lines_.refuse(fmt::format("a run reaches past the coordinate limit of {}", max_coordinate));
        }
      } else if (mark != ' ' && mark != '\t') {
        const std::int64_t length = count_.value_or(1);
        if (length == 0) lines_.refuse("a run has a length of 0");
        count_.reset();
        read_run(data, length);
      }
    }
  }

  void read_run(std::string_view data, std::int64_t length) {
    const char mark = data.front();
    if (mark == '!') {
      ended_ = true;
    } else if (mark == '$') {
      next_ = {0, next_.y + length};
    } else {
      if (is_live(data)) (*add_run_)(lines_, {origin_.x + next_.x, origin_.y + next_.y}, length);
      next_.x += length;
    }
  }

  /// Multi-state patterns write . A B ... X pA pB ... Capital B and O are therefore either states 2 and 15 or
  /// a pattern typed in capitals, which only the whole pattern can tell.
  bool is_live(std::string_view data) {
    const auto is_state = [](char mark) { return mark >= 'A' && mark <= 'X'; };
    const char mark = data.front();
    has_state_marks_ |= mark == '.' || mark == 'A';
    has_capital_o_ |= mark == 'O';
    if (mark == 'B' && !first_capital_b_) first_capital_b_ = lines_;
    if (mark == 'b' || mark == 'B' || mark == '.') return false;
    if (mark == 'o' || mark == 'O' || mark == 'A') return true;
    if (is_state(mark)) refuse_state(lines_, data.substr(0, 1));
    if (mark < 'p' || mark > 'z') {
      lines_.refuse(fmt::format("expected a count, b, o, $ or !, but found {}", excerpt(data)));
    }
    if (data.size() > 1 && is_state(data[1])) refuse_state(lines_, data.substr(0, 2));
    return true;  // old collections pick out parts of a pattern with x, y and z
  }

  [[noreturn]] static void refuse_state(const Lines& where, std::string_view state) {
    where.refuse(
        fmt::format("multi-state patterns are not supported, and this one has the state {}", excerpt(state)));
  }

  Lines lines_;
  const AddRun* add_run_;
  Square origin_;
  Square next_;
  std::optional<std::int64_t> height_;
  std::optional<std::int64_t> count_;
  std::optional<Lines> first_capital_b_;
  bool has_capital_o_ = false;
  bool has_state_marks_ = false;
  bool in_data_ = false;
  bool ended_ = false;
};

}  // namespace

void read_rle(Lines lines, const AddRun& add_run) { RleReader{lines, add_run}.read(); }

}  // namespace life
