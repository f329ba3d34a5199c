#pragma once

#include "support/process.hpp"

namespace support {

/// The command that runs `ranks` copies of a program on this machine, which talk through shared memory.
/// `settings` are more flags for `mpirun`.
inline Words mpirun(int ranks, const Words& program, const Words& settings = {}) {
  // Open MPI leaks from plug-ins that it unloads, which a suppression therefore cannot name.
  const Words environment{"/usr/bin/env", "LSAN_OPTIONS=detect_leaks=0", "OMPI_MCA_pml=ob1",
                          "OMPI_MCA_btl=self,vader", "OMPI_MCA_oob_tcp_if_include=lo"};
  const std::string count = std::to_string(ranks);
  const Words launcher{"mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", count};
  return joined(joined(environment, launcher), joined(settings, program));
}

}  // namespace support
