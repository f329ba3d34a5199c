#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

namespace bench {

/// The `main` of a program that only the driver starts. `measure` gets one number for each of the `names`,
/// but for the first `words` of them.
int run_with_numbers(int argc, char** argv, const std::vector<std::string>& names, const auto& measure,
                     int words = 0) try {
  if (std::ssize(names) + 1 != argc) {
    std::string usage = argv[0];
    for (const std::string& name : names) usage += " " + name;
    fmt::print(stderr, "usage: {}\n", usage);
    return 2;
  }
  std::vector<int> numbers;
  for (int index = 1 + words; index < argc; ++index) numbers.push_back(std::stoi(argv[index]));
  measure(numbers);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}: {}\n", argv[0], error.what());
  return 1;
}

}  // namespace bench
