#include "base/process/this_process.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <fstream>

namespace shardless {
namespace {

std::size_t memory_in_status(std::string_view key) {
  std::ifstream status{"/proc/self/status"};
  for (std::string word; status >> word;) {
    if (std::size_t kilobytes = 0; word == key && status >> kilobytes) return kilobytes * 1024;
  }
  // It comes second because it is a peak, which also counts the parent's memory from before the exec.
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::size_t>(usage.ru_maxrss) * 1024;
}

}  // namespace

std::string label_of_process(int id) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return host.data() + (':' + std::to_string(id));
}

const std::string& label_of_this_process() {
  static const std::string label = label_of_process(getpid());
  return label;
}

std::size_t resident_bytes() { return memory_in_status("VmRSS:"); }
std::size_t peak_resident_bytes() { return memory_in_status("VmHWM:"); }

}  // namespace shardless
