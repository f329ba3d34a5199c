#include "base/text/host_port.hpp"

#include "base/text/number_text.hpp"

#include <openssl/bio.h>
#include <openssl/err.h>

#include <memory>

namespace shardless {

HostPort split_host_port(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return {};
  char* host = nullptr;
  char* port = nullptr;
  // An error left in the thread's queue would fail its next TLS call.
  ERR_set_mark();
  const bool is_split = BIO_parse_hostserv(std::string{text}.c_str(), &host, &port, BIO_PARSE_PRIO_HOST) == 1;
  ERR_pop_to_mark();
  const auto release = [](char* part) { OPENSSL_free(part); };
  const std::unique_ptr<char, decltype(release)> host_owner{host, release};
  const std::unique_ptr<char, decltype(release)> port_owner{port, release};
  if (!is_split) return {};
  return {.host = host != nullptr ? host : "",
          .is_bracketed = text.starts_with('['),
          // OpenSSL reports an empty port and "*" as none.
          .has_port = port != nullptr || text.ends_with(':') || text.ends_with(":*"),
          .port = port != nullptr ? parse_number<std::uint16_t>(port) : std::nullopt};
}

}  // namespace shardless
