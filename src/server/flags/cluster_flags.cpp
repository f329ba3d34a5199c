#include "server/flags/cluster_flags.hpp"

#include <shardless/world/run_options.hpp>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

namespace shardless::server {
namespace {

Setting workers_setting(ClusterFlags& flags) {
  return {
      .name = "--workers",
      .kind = Setting::Kind::integer_or_auto,
      .help = "Run on this many processes of this machine; auto follows the load",
      .assign = [&flags](std::string_view text) { flags.workers = parse_count_or_auto(text, max_workers); }};
}

Setting address_setting(ClusterFlags& flags) {
  return {.name = "--cluster",
          .help = "Join a cluster: nats://HOST:PORT/WORLD, or mpi",
          .assign = [&flags](std::string_view text) {
            flags.address = absl::AsciiStrToLower(std::string{text}) == "mpi" ? "mpi" : text;
            if (flags.address.empty() || flags.on_mpi()) return;
            // The text may hold a password, so it is not repeated.
            if (!nats::is_nats_address(text))
              throw InputError{"takes mpi, or an address that begins with nats:// or tls://"};
            try {
              nats::parse_nats_address(text);
            } catch (const InputError& error) {
              throw InputError{fmt::format("takes an address like nats://HOST:PORT/WORLD: {}", error.what())};
            }
          }};
}

Setting role_setting(ClusterFlags& flags) {
  return {.name = "--role",
          .help = "What this process does in the cluster: worker, gateway, or layer:NAME for only that layer",
          .default_text = "worker",
          .assign = [&flags](std::string_view text) {
            constexpr std::string_view layer = "layer:";
            const bool is_plain = text == "worker" || text == "gateway";
            if (!is_plain && (!text.starts_with(layer) || text == layer))
              throw InputError{fmt::format("takes worker, gateway or layer:NAME, not '{}'", text)};
            flags.is_gateway = text == "gateway";
            flags.layer = is_plain ? "" : text.substr(layer.size());
          }};
}

}  // namespace

std::vector<Setting> cluster_settings(ClusterFlags& flags) {
  const auto file = [](std::string name, std::string& path, std::string help) {
    return detail::text_setting(std::move(name), path, std::move(help), Setting::Kind::input_file);
  };
  return {
      workers_setting(flags),
      count_or_auto("--max-workers", flags.max_workers,
                    "The most that --workers auto starts; auto is one for each core", max_workers),
      address_setting(flags),
      role_setting(flags),
      detail::number_setting("--expect-workers", flags.expected_workers,
                             "Start the world once the cluster has this many workers", {0, max_workers}),
      detail::number_setting("--lease", flags.lease_seconds,
                             "A process that is silent for so many seconds counts as dead", {0.1, 3600.0}),
      detail::number_setting("--nats-patience", flags.patience_seconds,
                             "Give up after so many seconds without NATS", {0.1, 1e7}),
      file("--nats-creds", flags.nats.credentials, "A NATS credentials file"),
      file("--nats-ca", flags.nats.certificate_authority,
           "Trust the NATS servers that this authority has signed"),
      file("--nats-cert", flags.nats.certificate, "A client certificate for NATS"),
      file("--nats-key", flags.nats.key, "The key of that certificate"),
      count_or_auto("--nats-replicas", flags.nats.replicas,
                    "Copies of a new world in JetStream; auto is 3 or 1", 5),
  };
}

}  // namespace shardless::server
