#pragma once

#include <filesystem>

namespace bench {

/// Draws each figure that has a target, from all JSON results in the folder, into `targets.svg` there.
void plot_targets(const std::filesystem::path& folder);

}  // namespace bench
