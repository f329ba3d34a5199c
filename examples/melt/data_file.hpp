#pragma once

#include <shardless/core/position.hpp>

#include <optional>
#include <string>
#include <vector>

namespace melt {

inline constexpr std::size_t max_file_bytes = std::size_t{1} << 30U;
inline constexpr std::int64_t max_atoms = 10'000'000;
inline constexpr std::int64_t max_atom_types = 1'000;
inline constexpr double max_length = 1e8;

struct Atom {
  shardless::Position position{};
  shardless::DVec3 velocity{0};
  double mass = 1;
};

struct PairCoefficients {
  double epsilon = 1;
  double sigma = 1;
  std::optional<double> cutoff{};

  friend bool operator==(const PairCoefficients&, const PairCoefficients&) = default;
};

struct Sample {
  shardless::Box box{};
  /// In order of id, so that the order of the file's lines does not show in the result.
  std::vector<Atom> atoms{};
  PairCoefficients pairs{};
};

/// Reads a LAMMPS data file of atom style `atomic`. Anything else, or anything past a limit, throws a
/// one-line shardless::InputError.
Sample read_data_file(const std::string& path);

}  // namespace melt
