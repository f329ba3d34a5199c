// bench_crowd --scene NAME --clients N --seconds S --net memory|udp: what it costs to stream a crowd to
// itself.

#include "runs.hpp"

#include "server/exit_code.hpp"
#include "support/report.hpp"
#include "support/timing.hpp"

namespace crowd {
namespace {

nlohmann::ordered_json report_of(const Setup& setup, const Measurement& measured, const Verdict& verdict,
                                 bool is_in_memory) {
  // The gateway counts records, and may send several of one entity in a tick.
  const double updates =
      static_cast<double>(measured.after.updates - measured.before.updates) * verdict.updates_per_record;
  const auto clients = static_cast<double>(setup.clients);
  nlohmann::ordered_json result{
      {"updates_per_client_second", updates / clients / measured.seconds},
      {"updates_due_per_client_second", verdict.updates_due_per_second},
      {"updates_per_record", verdict.updates_per_record},
      {"gateway_us_per_client_tick",
       measured.gateway_seconds * 1e6 / clients / static_cast<double>(setup.ticks)},
      {"updates_per_gateway_cpu_second", updates / measured.gateway_seconds},
      {"bytes_per_update",
       static_cast<double>(measured.after.bytes_sent - measured.before.bytes_sent) / updates},
      {"mismatches", verdict.mismatches},
      {"states_checked", verdict.checked},
      {"states_on_time", verdict.on_time},
      {"clients", measured.after.clients}};
  if (is_in_memory) {
    result["gateway_kib_per_client"] = static_cast<double>(measured.gateway_bytes) / 1024 / clients;
  } else {
    result["ticks_per_second"] = static_cast<double>(setup.ticks) / measured.seconds;
    result["bot_rounds_per_second"] = static_cast<double>(measured.bot_rounds) / measured.seconds;
    result["ticks_on_time"] = static_cast<double>(measured.ticks_on_time) / static_cast<double>(setup.ticks);
  }
  nlohmann::ordered_json report{{"ticks", setup.ticks}, {"threads", setup.threads}, {"result", result}};
  if (is_in_memory) return report;
  report["tick_median_ms"] = bench::quantile(measured.tick_ms, 0.5);
  report["tick_p99_ms"] = bench::quantile(measured.tick_ms, 0.99);
  report["tick_max_ms"] = bench::quantile(measured.tick_ms, 1);
  report["splits"] = measured.splits;
  return report;
}

void run_crowd(int argc, const char* const* argv) {
  Setup setup;
  double seconds = 10;
  std::string scene = "crowd";
  std::string net = "memory";
  const detail::ProgramDefinition program{
      "bench_crowd",
      "Streams a crowd of walking players to their own clients.",
      {detail::text_setting("--scene", scene, "crowd, plaza, nearest, cone or parts",
                            detail::Setting::Kind::text),
       detail::number_setting("--clients", setup.clients, "One for each player", {10, 16'000}),
       detail::number_setting("--seconds", seconds, "For how long it measures, once all have joined",
                              {0.1, 3600.0}),
       detail::text_setting("--net", net, "memory, in simulated time, or udp", detail::Setting::Kind::text),
       detail::boolean_setting("--disturb", setup.is_disturbed, "With udp, force splits and a snapshot"),
       detail::number_setting("--threads", setup.threads, "With udp, of the world and the gateway",
                              {1, 256})}};
  bench::Reporter reporter;
  if (!reporter.read_flags(program, argc, argv)) return;
  if (net != "memory" && net != "udp")
    throw InputError(fmt::format("--net takes memory or udp, not '{}'", net));
  if (net == "memory" && setup.threads != 1) throw InputError("--net memory counts the time of one thread");
  setup.scene = scene_named(scene);
  setup.ticks = static_cast<std::uint64_t>(seconds * tick_hz);

  Referee referee{setup.scene, setup.clients};
  const Measurement measured = net == "memory" ? run_in_memory(setup, referee) : run_over_udp(setup, referee);
  if (measured.after.clients != setup.clients) throw Error("not all clients have stayed connected");
  reporter.write(report_of(setup, measured, referee.verdict(), net == "memory"));
}

}  // namespace
}  // namespace crowd

int main(int argc, char** argv) {
  return shardless::server::exit_code_of("bench_crowd", shardless::server::LogFormat::text,
                                         [&] { crowd::run_crowd(argc, argv); });
}
