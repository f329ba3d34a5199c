#include "write_rle.hpp"

#include <shardless/core/error.hpp>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

namespace life {
namespace {

/// Breaks lines at the format's limit, and never inside a run.
class RunWriter {
 public:
  explicit RunWriter(std::ostream& out) : out_(&out) {}

  void write(std::int64_t count, char symbol) {
    if (count == 0) return;
    const std::string run = (count == 1 ? std::string{} : std::to_string(count)) + symbol;
    if (column_ + run.size() > max_columns) {
      *out_ << '\n';
      column_ = 0;
    }
    *out_ << run;
    column_ += run.size();
  }

 private:
  static constexpr std::size_t max_columns = 70;

  std::ostream* out_;
  std::size_t column_ = 0;
};

void write_squares(std::ostream& out, const std::vector<Square>& squares) {
  const auto [left, right] = std::ranges::minmax(squares, {}, &Square::x);
  Square pen{left.x, squares.front().y};
  out << "#CXRLE Pos=" << pen.x << ',' << pen.y << '\n';
  out << "x = " << right.x - left.x + 1 << ", y = " << squares.back().y - pen.y + 1 << ", rule = B3/S23\n";

  RunWriter runs{out};
  for (auto square = squares.begin(); square != squares.end();) {
    runs.write(square->y - pen.y, '$');
    runs.write(square->x - (square->y == pen.y ? pen.x : left.x), 'b');
    const auto first = square;
    for (pen = *square; square != squares.end() && *square == pen; ++square) ++pen.x;
    runs.write(square - first, 'o');
  }
  runs.write(1, '!');
}

}  // namespace

void write_rle(const std::string& path, std::vector<Square> squares) {
  std::ranges::sort(squares, {}, [](Square square) { return std::pair{square.y, square.x}; });
  std::ofstream file{path};
  if (squares.empty()) {
    file << "x = 0, y = 0, rule = B3/S23\n!";
  } else {
    write_squares(file, squares);
  }
  file << '\n';
  file.close();
  if (!file) throw shardless::Error{"cannot write " + path + ": " + std::strerror(errno)};
}

}  // namespace life
