#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace support {

using Words = std::vector<std::string>;

Words joined(Words first, const Words& second);

struct ProcessOptions {
  /// Empty: this process's own.
  std::string folder{};
  /// `NAME=value` entries, which replace inherited ones.
  Words environment{};
  /// Not 0: standard input and error are a terminal of this width. Standard output is always a pipe.
  unsigned short terminal_columns = 0;
};

struct Finished {
  /// Minus the signal's number, if one killed the process.
  int exit_code = 0;
  std::string output;
  std::string errors;
};

/// A real program. It never outlives this object or the test program, and never blocks on a full pipe.
/// A wait that lasts two minutes throws, with all that the program printed.
class Process {
 public:
  /// The first word is the program's path.
  explicit Process(const Words& command, const ProcessOptions& options = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  int id() const;
  /// What it has printed so far.
  std::string output() const;
  std::string errors() const;

  /// These throw if the program ends without printing `text`.
  void wait_for_output(std::string_view text);
  void wait_for_errors(std::string_view text);

  void send_signal(int number);
  /// Presses keys on its terminal.
  void type(std::string_view keys);

  bool running();
  Finished wait();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

Finished run(const Words& command, const ProcessOptions& options = {});

}  // namespace support
