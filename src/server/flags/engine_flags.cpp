#include "server/flags/engine_flags.hpp"

#include <shardless/core/error.hpp>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

namespace shardless::server {
namespace {

using Kind = Setting::Kind;

/// The first of the choices is the default.
template <class Value>
Setting choice(std::string name, Value& value, std::string_view help, std::string_view choices,
               std::optional<Value> (*parse)(std::string_view)) {
  return {.name = std::move(name),
          .help = fmt::format("{}: {}", help, choices),
          .default_text = std::string{choices.substr(0, choices.find_first_of(", "))},
          .assign = [&value, choices, parse](std::string_view text) {
            const std::optional<Value> parsed = parse(absl::AsciiStrToLower(std::string{text}));
            if (!parsed) throw InputError{fmt::format("takes {}, not '{}'", choices, text)};
            value = *parsed;
          }};
}

std::optional<LogFormat> parse_log_format(std::string_view name) {
  if (name == "text") return LogFormat::text;
  if (name == "json") return LogFormat::json;
  return std::nullopt;
}

Setting tick(std::string name, std::optional<std::uint64_t>& value, std::string help) {
  return {.name = std::move(name),
          .kind = Kind::integer,
          .help = std::move(help),
          .assign = [&value](std::string_view text) {
            value = detail::parse_number(text, Limits<std::uint64_t>{});
          }};
}

Setting seed_setting(std::uint64_t& seed) {
  Setting setting = detail::number_setting("--seed", seed, "Decides all random numbers of a new world", {});
  setting.default_text = "1 with --ticks, and otherwise random";
  return setting;
}

Setting skip_setting(std::vector<persistence::SkippedSystem>& skips) {
  return {
      .name = "--skip-system",
      .kind = Kind::list,
      .help =
          "Leave a system out of a tick in which it throws, or out of all from there: NAME@TICK, NAME@TICK-",
      .assign = [&skips](std::string_view text) { skips = persistence::parse_skips(text); }};
}

}  // namespace

ReplayOptions EngineFlags::replay_options(const RunOptions& layout) const {
  return {.run = layout,
          .allow_changed_assets = keep.allow_changed_assets,
          .nats = cluster.nats,
          .flags = keep.flags};
}

bool yields_to_game(std::string_view flag) {
  constexpr std::string_view first_release =
      " allow-changed-assets bind cells check-layouts cluster config discard-journal expect-workers gateways"
      " hash-every http-port inspector-address inspector-hosts inspector-token-file keep-hours keep-snapshots"
      " key-file lease log-format max-clients max-workers nats-ca nats-cert nats-creds nats-key nats-patience"
      " nats-replicas paused port progress public-address record record-every record-fields recovery-seconds"
      " replay replay-from report resume-before role schedule seed simd threads ticks tls-cert tls-key trace"
      " web-root workers world ";
  return first_release.find(fmt::format(" {} ", key_of(flag))) == std::string_view::npos;
}

std::vector<Setting> engine_settings(EngineFlags& flags) {
  std::vector<Setting> settings{
      tick("--ticks", flags.ticks, "Run flat out to this tick. Without it, run in real time until stopped"),
      seed_setting(flags.run.seed),
      count_or_auto("--threads", flags.run.threads, "Threads; auto is one for each core", max_threads),
      count_or_auto("--cells", flags.run.cells, "About this many fixed cells; auto splits and merges by load",
                    max_fixed_cells),
      choice("--simd", flags.run.simd, "Vector instructions", "auto, scalar, avx2, avx512 or neon",
             parse_simd),
      detail::boolean_setting("--check-layouts", flags.check_layouts,
                              "Run one cell beside many, and fail at the first difference"),
      detail::text_setting("--world", flags.keep.file,
                           "Keep the world in this SQLite file, and resume from it", Kind::world_file),
      detail::number_setting("--recovery-seconds", flags.keep.recovery_seconds,
                             "Space snapshots so that a recovery computes at most this long",
                             {0.001, 86'400.0}),
      detail::number_setting("--keep-snapshots", flags.keep.snapshots,
                             "Keep this many of the newest snapshots", {1, 1'000'000}),
      detail::number_setting("--keep-hours", flags.keep.hours,
                             "Also keep one snapshot for each of so many hours", {0, 1'000'000}),
      detail::number_setting("--hash-every", flags.keep.hash_every,
                             "Journal the state hash every so many ticks; 0 is never", {}),
      tick("--resume-before", flags.keep.resume_before,
           "Copy the world's file, then drop this tick and all later ones; it acts once"),
      detail::boolean_setting(
          "--discard-journal", flags.keep.discard_journal,
          "Drop the ticks after the last snapshot if another build or other flags ran them"),
      detail::boolean_setting("--allow-changed-assets", flags.keep.allow_changed_assets,
                              "Resume although an asset has changed"),
      detail::boolean_setting("--allow-changed-options", flags.keep.allow_changed_options,
                              "Resume although the world's tick rate or edges have changed"),
      detail::boolean_setting("--survive-faults", flags.survives_faults,
                              "Contain an entity's fault under --ticks too, as a served world does"),
      skip_setting(flags.skips),
      detail::boolean_setting("--replay", flags.replay,
                              "Play the kept world again and verify its hashes, without changing it"),
      tick("--replay-from", flags.replay_from, "Start the replay at this tick"),
      detail::text_setting("--record", flags.record.file,
                           "Write the chosen fields to this .csv, .csv.gz or .csv.zst file",
                           Kind::output_file),
      list_setting("--record-fields", flags.record.fields,
                   "Components, globals, tallies and messages, or their fields: Position.x,Health"),
      detail::number_setting("--record-every", flags.record.every, "Record every so many ticks", {.min = 1}),
      detail::boolean_setting("--record-table", flags.record.table,
                              "Record one row for each entity and tick, not one for each value"),
      detail::boolean_setting("--schedule", flags.schedule, "Print the order of the systems and exit"),
      choice("--progress", flags.progress, "Progress on standard error", "auto, lines or off",
             Progress::parse_mode),
      choice("--log-format", flags.log_format, "The log on standard error", "text or json", parse_log_format),
      detail::output_setting("--trace", flags.trace,
                             "Write each phase, cell and system to this file, for Perfetto", ".json"),
      detail::boolean_setting(
          "--paused", flags.paused,
          "Wait for the inspector to step or resume; with --replay, browse the saved world"),
      detail::output_setting("--report", flags.report, "Write a JSON report on exit; - is standard output",
                             ".json"),
      detail::text_setting("--config", flags.config, "Read flags from a TOML file; those given here win",
                           Kind::input_file),
  };
  std::ranges::move(cluster_settings(flags.cluster), std::back_inserter(settings));
  std::ranges::move(gateway_settings(flags.gateway), std::back_inserter(settings));
  return settings;
}

void check_combinations(const EngineFlags& flags, const GivenValues& given) {
  const auto need = [&](bool has_it, std::string_view needed, std::initializer_list<const char*> dependants) {
    for (const char* flag : dependants) {
      if (!has_it && given.contains(flag)) throw InputError{fmt::format("{} needs {}", flag, needed)};
    }
  };
  const ClusterFlags& cluster = flags.cluster;
  const bool joins_nats = cluster.is_shared();
  const bool reads_nats = nats::is_nats_address(flags.keep.file);
  need(!cluster.on_mpi(), "NATS; under MPI, mpirun starts the workers", {"--workers"});
  need(cluster.workers == 0, "--workers auto", {"--max-workers"});
  need(joins_nats, "--cluster nats://...", {"--expect-workers", "--nats-replicas"});
  need(cluster.workers.has_value(), "--workers", {"--gateways"});
  if (cluster.is_gateway && cluster.workers)
    throw InputError{"--role gateway is one process; beside --workers, give --gateways N"};
  need(joins_nats || (cluster.layer.empty() && !cluster.is_gateway), "--cluster nats://...", {"--role"});
  need(joins_nats || reads_nats, "--cluster nats://...",
       {"--nats-creds", "--nats-ca", "--nats-cert", "--nats-key"});
  need(joins_nats || cluster.workers, "--workers or --cluster nats://...", {"--lease", "--nats-patience"});
  if (cluster.in_cluster() && (flags.replay || flags.check_layouts))
    throw InputError{fmt::format("{} runs in one process, so it takes neither --workers nor --cluster",
                                 flags.replay ? "--replay" : "--check-layouts")};
  if (joins_nats && !flags.keep.file.empty())
    throw InputError{
        "a cluster on NATS keeps its world in JetStream, so it takes no --world; `shardless copy` puts a "
        "file there"};
  if (reads_nats && !flags.replay)
    throw InputError{
        "--world takes a NATS address only with --replay; to run that world, give it to --cluster"};
  need(!flags.keep.file.empty() || joins_nats || cluster.workers, "--world", {"--recovery-seconds"});
  need(!flags.keep.file.empty() || joins_nats, "--world",
       {"--keep-snapshots", "--keep-hours", "--hash-every", "--resume-before", "--discard-journal",
        "--allow-changed-assets", "--allow-changed-options"});
  need(!flags.record.file.empty(), "--record", {"--record-fields", "--record-every", "--record-table"});
  if (flags.paused && flags.ticks)
    throw InputError{"--paused needs the inspector, and --ticks runs with no listeners"};
  need(flags.replay, "--replay", {"--replay-from"});
  if (flags.replay && flags.keep.file.empty()) throw InputError{"--replay needs --world"};
  if (flags.replay && (flags.keep.resume_before || flags.keep.discard_journal))
    throw InputError{"--replay changes nothing, so it takes neither --resume-before nor --discard-journal"};
}

bool serves_clients(const EngineFlags& flags, const Game& game) {
  const bool serves = game.definition().gateway && !flags.ticks && !flags.replay;
  if (!serves && flags.cluster.is_gateway)
    throw InputError{flags.ticks ? "--role gateway takes no --ticks, which runs with no listeners"
                                 : "--role gateway needs a game with clients"};
  if (!serves) return false;
  if (flags.cluster.on_mpi())
    throw InputError{"gateways need NATS; under MPI, a game with clients runs only with --ticks"};
  flags.gateway.listen.check_for_clients(flags.gateway.gateways);
  return true;
}

}  // namespace shardless::server
