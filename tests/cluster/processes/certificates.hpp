#pragma once

#include "support/process.hpp"
#include "support/temporary_folder.hpp"

#include <fmt/format.h>

namespace support {

/// Writes authority.pem, client.pem and client.key. Returns the config of a server that insists on them.
inline std::string make_certificates(const TemporaryFolder& folder) {
  const auto make = [&](const std::string& name, const Words& flags) {
    const Words request{"/usr/bin/env", "openssl",  "req",
                        "-x509",        "-nodes",   "-newkey",
                        "ec",           "-pkeyopt", "ec_paramgen_curve:P-256"};
    const Words files{"-subj", "/CN=" + name, "-out", name + ".pem", "-keyout", name + ".key"};
    const Finished made = run(joined(joined(request, files), flags), {.folder = folder.path()});
    if (made.exit_code != 0) throw std::runtime_error{"openssl has failed: " + made.errors};
  };
  const Words signed_by_authority{"-CA", "authority.pem", "-CAkey", "authority.key"};
  make("authority", {});
  make("server", joined(signed_by_authority, {"-addext", "subjectAltName=IP:127.0.0.1"}));
  make("client", signed_by_authority);
  return fmt::format(R"(tls {{ cert_file: "{0}/server.pem", key_file: "{0}/server.key", )"
                     R"(ca_file: "{0}/authority.pem", verify: true, timeout: 30 }})"
                     "\n",
                     folder.path());
}

}  // namespace support
