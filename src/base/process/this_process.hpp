#pragma once

#include <string>

namespace shardless {

/// Names a process of this machine in a cluster.
std::string label_of_process(int id);
const std::string& label_of_this_process();

/// Of this process.
std::size_t resident_bytes();
std::size_t peak_resident_bytes();

}  // namespace shardless
