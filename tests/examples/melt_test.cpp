#include <cmath>

#include "support/process_matchers.hpp"
#include "support/process_report.hpp"
#include "support/temporary_folder.hpp"

namespace support {
namespace {

/// The second and third atom are 1.5 apart across the box's face, and the first is far from both.
constexpr std::string_view three_atoms = R"(Three atoms

3 atoms
2 atom types
-5 5 xlo xhi
-5 5 ylo yhi
-5 5 zlo zhi

Masses

1 1
2 4

Atoms # atomic

1 1 0 0 0
2 2 4.5 0 0
3 1 -4 0 0

Velocities

1 3 0 0
2 0 0.5 0
3 0 0 -1
)";

using Changes = std::vector<std::pair<std::string, std::string>>;

class Melt : public testing::Test {
 protected:
  Words command(const Changes& changes, const std::string& ticks = "20") const {
    std::string text{three_atoms};
    for (const auto& [before, after] : changes) {
      if (text.find(before) == std::string::npos) throw std::logic_error{"the sample has no " + before};
      for (std::size_t at = 0; (at = text.find(before, at)) != std::string::npos; at += after.size())
        text.replace(at, before.size(), after);
    }
    return {MELT_PROGRAM, folder.write("three.data", text), "--ticks", ticks};
  }

  TemporaryFolder folder;
};

TEST_F(Melt, ItsEnergiesAreThoseOfLammpsAfter100StepsWithOneHashForOneCellAndMany) {
  const std::string file = folder.path("melt.data");
  const Finished lammps =
      run({"/usr/bin/env", "lmp", "-in", MELT_LATTICE, "-var", "side", "7"}, {.folder = folder.path()});
  ASSERT_THAT(lammps, Succeeded()) << "this test needs LAMMPS, which Debian has as the package lammps";
  double potential = 0;
  double kinetic = 0;
  const std::string_view label = "\nEnergies per atom:";
  ASSERT_TRUE(std::istringstream{lammps.output.substr(lammps.output.find(label) + label.size())} >>
              potential >> kinetic);

  const Report one = report_of({MELT_PROGRAM, file, "--ticks", "100", "--cells", "1"});
  const Report many = report_of({MELT_PROGRAM, file, "--ticks", "100", "--cells", "8"});
  EXPECT_NEAR(one.number("result/potential_energy"), potential, 1e-4);
  EXPECT_NEAR(one.number("result/kinetic_energy"), kinetic, 1e-4);
  EXPECT_EQ(many.number("cells"), 8);
  EXPECT_GT(many.number("handovers"), 0);
  EXPECT_EQ(many.text("state_hash"), one.text("state_hash"));
  EXPECT_EQ(many.json("result/potential_energy"), one.json("result/potential_energy"));
}

TEST_F(Melt, TheEnergiesFollowFromTheFilesMassesAndCoefficients) {
  const auto pair_energy = [](double epsilon, double sigma) {
    return 4 * epsilon * (std::pow(sigma / 1.5, 12) - std::pow(sigma / 1.5, 6));
  };
  const auto potential_with = [&](const std::string& section) {
    return 3 * report_of(command({{"Masses", section + "Masses"}}, "0")).number("result/potential_energy");
  };
  EXPECT_DOUBLE_EQ(report_of(command({}, "0")).number("result/kinetic_energy"), (4.5 + 0.5 + 0.5) / 3);
  EXPECT_NEAR(potential_with(""), pair_energy(1, 1), 1e-6);
  EXPECT_NEAR(potential_with("Pair Coeffs # lj/cut\n1 2 1.1\n2 2 1.1\n"), pair_energy(2, 1.1), 1e-5);
  EXPECT_EQ(potential_with("PairIJ Coeffs\n1 1 1 1 1.4\n1 2 1 1 1.4\n2 2 1 1 1.4\n"), 0);
}

TEST_F(Melt, TheTotalEnergyHoldsWithAnyMassesAndCoefficients) {
  const auto total_after = [&](const std::string& ticks) {
    const Report seen = report_of(command({{"Masses", "Pair Coeffs\n1 2 1.2\n2 2 1.2\nMasses"}}, ticks));
    return seen.number("result/potential_energy") + seen.number("result/kinetic_energy");
  };
  EXPECT_NEAR(total_after("50"), total_after("0"), 1e-3);
}

TEST_F(Melt, AFileAsPeopleSaveItReadsLikeACleanOne) {
  const std::string expected = report_of(command({})).text("state_hash");
  const std::string masses = "Masses\n\n1 1\n2 4\n";
  const std::string velocities = "Velocities\n\n1 3 0 0\n2 0 0.5 0\n3 0 0 -1\n";
  for (const Changes& changes : std::vector<Changes>{
           {{"\n", "\r\n"}, {"Three", "\xef\xbb\xbfThree"}},
           {{" ", " \t"}, {"\n", " \n"}},
           {{"Three atoms", ""}, {"0 0 -1\n", "0 0 -1"}},
           {{"Three atoms", "7 atoms"}, {"\n", " # 9 atoms\n#Bonds\n"}},
           {{"# atomic", "# id type x y z"}, {"Masses", "MASSES"}},
           {{"# atomic", "#atomic/kk"}, {"4.5", "+45E-1"}},
           {{"1 0 0 0", "1 0 0 0 0 -2 1"}, {"3 1 -4", "3 1 16"}},
           {{"1 1 0 0 0\n2 2 4.5 0 0\n", "2 2 4.5 0 0\n1 1 0 0 0\n"}},
           {{velocities, ""}, {masses, velocities}, {"-4 0 0\n", "-4 0 0\n" + masses}},
           {{"3 atoms", "0 bonds\n0 bond types\n0 0 0 xy xz yz\n3 atoms\n2 extra bond per atom"}},
           {{masses, "Atom Type Labels\n1 He\n2 Ar\nMasses\nAr 4\nHe 1\n"}, {"2 2 4.5", "2 Ar 4.5"}},
       }) {
    EXPECT_EQ(report_of(command(changes)).text("state_hash"), expected) << testing::PrintToString(changes);
  }
}

TEST_F(Melt, AKeptWorldRefusesAnInputThatItCouldNotCheckAgain) {
  EXPECT_THAT(run({MELT_PROGRAM, "/dev/null", "--ticks", "1", "--world", folder.path() + "/world.db"}),
              Refused("can be read only once"));
}

TEST_F(Melt, WhatItCannotRunIsRefusedByName) {
  for (const auto& [before, after, cause] : std::vector<std::array<std::string, 3>>{
           {"# atomic", "# full", "three.data:14: atom style full is not supported"},
           {"1 1 0 0 0", "1 1 -0.8 0 0 0", ":16: this line has 6 columns"},
           {"1 1 0 0 0", "1 1 0 0 0 0 0.5 0", "an image flag must be"},
           {"3 atoms", "3 atoms\n2 bonds", "bonds are not supported"},
           {"3 atoms", "3 atoms\n1 0 0 xy xz yz", "triclinic"},
           {"3 atoms", "4 atoms", "has 3 lines, but the header calls for 4"},
           {"3 atoms", "10000001 atoms", "from 1 to 10000000"},
           {"3 atoms", "3 apples", "\"3 apples\" is no header line"},
           {"Three atoms\n\n", "", "between the title and the first section"},
           {"Three", std::string{"\x1f\x8b\x08\0", 4}, "unpack it"},
           {"-5 5 ylo yhi\n", "", "no \"ylo yhi\" line"},
           {"-5 5 z", "5 -5 z", "lower bound must come first"},
           {"-5 5 z", "0 5 z", "more than twice the cutoff"},
           {"Masses", "Bond Coeffs", "\"Bond Coeffs\" is not a supported section"},
           {"Masses", "Pair Coeffs # morse", "pair style \"morse\" is not supported"},
           {"Masses", "Pair Coeffs\n1 1 1\n2 1 2\nMasses", "differ by type"},
           {"Masses", "Velocities", "comes a second time"},
           {"2 4\n", "2 0\n", "a mass must be"},
           {"2 4\n", "1 4\n", "has a mass already"},
           {"4.5", "4,5", "a coordinate must be a number"},
           {"4.5", "nan", "a coordinate must be a number"},
           {"2 2 4.5", "2 3 4.5", "an atom type must be a whole number from 1 to 2"},
           {"2 2 4.5", "1 2 4.5", "a second atom 1"},
           {"3 0 0 -1", "9 0 0 -1", "there is no atom 9"},
           {"3 0 0 -1", "2 0 0 -1", "atom 2 has a velocity already"},
       }) {
    EXPECT_THAT(run(command({{before, after}})), Refused(cause)) << cause;
  }
}

}  // namespace
}  // namespace support
