#pragma once

#include <span>
#include <string>
#include <vector>

namespace shardless::server {

/// A command line, to be changed and then shown to an operator.
class ShellCommand {
 public:
  explicit ShellCommand(std::vector<std::string> words);

  /// Takes the place of any value that the flag had.
  void set(const std::string& flag, const std::string& value);
  void add_switch(const std::string& flag);
  void remove_switch(const std::string& flag);

  /// On one line, quoted for a shell. Each of `secrets` is replaced by `SECRET`.
  std::string text(std::span<const std::string> secrets) const;

 private:
  void remove(const std::string& flag, bool takes_value);

  std::vector<std::string> words_;
  /// From `--` on, where no flag may stand.
  std::vector<std::string> rest_;
};

}  // namespace shardless::server
