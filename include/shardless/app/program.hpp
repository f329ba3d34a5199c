#pragma once

#include <shardless/app/result.hpp>
#include <shardless/detail/server/setting.hpp>
#include <shardless/inspect/web_file.hpp>
#include <shardless/world/world.hpp>

namespace shardless {
namespace detail {

/// Everything that a `Program` was told.
struct ProgramDefinition {
  std::string name;
  std::string summary;
  std::vector<Setting> settings{};
  std::vector<std::function<void(const World&, Result&)>> on_finish{};
  std::span<const WebFile> web_files{};
};

}  // namespace detail

/// The `main` of a game with flags of its own. Each flag is bound to a variable, which holds its default
/// and must outlive `run`. Each is also a key of `--config`, without the dashes.
class Program {
 public:
  explicit Program(std::string name, std::string summary = {})
      : definition_{.name = std::move(name), .summary = std::move(summary)} {}

  template <class Number>
    requires(std::is_arithmetic_v<Number> && !std::same_as<Number, bool>)
  Program& option(std::string flag, Number& value, std::string help, Limits<Number> limits = {}) {
    return add(detail::number_setting(std::move(flag), value, std::move(help), limits));
  }
  /// `--flag` sets it, and `--flag=false` clears it.
  Program& option(std::string flag, bool& value, std::string help);
  Program& option(std::string flag, std::string& value, std::string help);

  /// A file that the game will write. One that cannot be written is refused before the run.
  /// With the `extension` of its format, such as ".png", so is a name that promises another.
  Program& output(std::string flag, std::string& path, std::string help, std::string extension = {});

  /// A positional argument, such as `FILE`, whose key is `file`. It is required unless it has a default.
  Program& argument(std::string name, std::string& value, std::string help);

  /// Says that a flag which was added before has no bearing on the world, like the address of a service's
  /// database. A kept world stores all others, and recovers from a crash only with the same values.
  Program& not_stored(std::string_view flag);

  /// Called after the last tick, also when a signal stopped the run.
  Program& on_finish(std::function<void(const World& world, Result& result)> finish);

  /// Serves these at the root of the HTTP port, unless `--web-root` names a folder. They must outlive `run`.
  Program& web_files(std::span<const WebFile> files);

  /// Reads the flags, calls `make_game`, and runs the game. Returns the exit code: 0, 2 for bad flags or an
  /// `InputError`, and 1 for any other failure.
  int run(int argc, const char* const* argv, const std::function<Game()>& make_game) const;

 private:
  Program& add(detail::Setting setting);

  detail::ProgramDefinition definition_;
};

/// The `main` of a game with only the engine's flags.
int run(const Game& game, int argc, const char* const* argv);

}  // namespace shardless
