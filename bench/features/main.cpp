// Measures one feature in the town, on one thread. Times are CPU time, which includes the threads of a layer
// or a recording.

#include <fmt/format.h>
#include <sys/resource.h>

#include <filesystem>

#include "base/process/child_process.hpp"
#include "base/process/scratch_folder.hpp"
#include "base/process/this_process.hpp"
#include "base/system/cpu_time.hpp"
#include "features/town.hpp"
#include "support/main.hpp"

namespace town {
namespace {

const RunOptions one_thread{.threads = 1};

double process_seconds() { return cpu_seconds(CLOCK_PROCESS_CPUTIME_ID); }

double seconds_for(const auto& work) {
  const double before = process_seconds();
  work();
  return process_seconds() - before;
}

void print_result(double seconds, std::string_view more = {}) {
  fmt::print(R"({{"seconds": {}, "peak_bytes": {}{}}})", seconds, peak_resident_bytes(), more);
}

void measure_ticks(const std::string& feature, int people, int ticks) {
  const bool is_plain = feature == "plain";
  World world{is_plain ? make_town(people) : make_town_with(feature, people), one_thread};
  // Cells split, and the first messages arrive.
  world.step(8);
  const auto visits = [&] {
    double sum = 0;
    world.each<const Person>([&](EntityId, const Person& person) { sum += person.visits; });
    return sum;
  };
  const double before = visits();
  const double seconds = seconds_for([&] { world.step(ticks); });
  const double uses = (visits() - before) / ticks / people;
  if (!is_plain && uses == 0) throw Error("the feature has reached nobody");
  print_result(seconds / ticks, fmt::format(R"(, "uses": {})", uses));
}

void measure_hash(int people, int ticks) {
  World world{make_town(people), one_thread};
  std::set<std::string> hashes;
  double seconds = 0;
  for (int tick = 0; tick < ticks; ++tick) {
    world.step();
    seconds += seconds_for([&] { hashes.insert(world.state_hash()); });
  }
  if (std::ssize(hashes) != ticks) throw Error("two ticks have one hash");
  print_result(seconds / ticks);
}

/// Returns the CPU time that the `shardless` command took.
double run_tool(std::vector<std::string> words, const std::string& output) {
  const auto children_seconds = [] {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);
  };
  const double before = children_seconds();
  words.insert(words.begin(), std::filesystem::read_symlink("/proc/self/exe").replace_filename("shardless"));
  if (ChildProcess{words, {.log = output}}.wait() != 0)
    throw Error(fmt::format("shardless {} failed", words[1]));
  return children_seconds() - before;
}

void measure_export_and_import(int people) {
  const ScratchFolder folder;
  const auto path = [&](const char* name) { return folder.path() + "/" + name; };
  const Game game = make_town(people);
  const auto hash_after = [&](const char* file, int ticks) {
    LiveWorld live{game, {.run = one_thread, .keep = {.file = path(file)}}};
    live.step(ticks);
    live.close();
    return live.world().state_hash();
  };
  const std::string hash = hash_after("saved.db", 2);
  const double exporting = run_tool({"export", path("saved.db")}, path("world.json"));
  const double importing = run_tool({"import", path("world.json"), path("imported.db")}, path("import.log"));
  if (hash_after("imported.db", 0) != hash) throw Error("the imported world differs from the exported one");
  print_result(exporting, fmt::format(R"(, "import_seconds": {})", importing));
}

/// `name` is like `table.csv.zst`. The time is that of the whole process.
void measure_recording(const std::string& name, int people, int ticks) {
  const ScratchFolder folder;
  const RecordOptions record{
      .file = folder.path() + "/" + name,
      .fields = {"Position.x", "Position.y", "Person.age", "Person.health", "Person.wealth"},
      .table = name.starts_with("table")};
  LiveWorld live{make_town(people), {.run = one_thread, .record = record}};
  const double before = cpu_seconds();
  live.step(ticks);
  const double in_ticks = cpu_seconds() - before;
  live.close();
  print_result(process_seconds(), fmt::format(R"(, "tick_seconds": {}, "file_bytes": {})", in_ticks / ticks,
                                              std::filesystem::file_size(record.file)));
}

}  // namespace
}  // namespace town

int main(int argc, char** argv) {
  const std::string feature = argc > 1 ? argv[1] : "";
  return bench::run_with_numbers(
      argc, argv, {"FEATURE", "ENTITIES", "TICKS"},
      [&](const std::vector<int>& numbers) {
        if (feature == "hash") return town::measure_hash(numbers[0], numbers[1]);
        if (feature == "export") return town::measure_export_and_import(numbers[0]);
        if (feature.find(".csv") != std::string::npos)
          return town::measure_recording(feature, numbers[0], numbers[1]);
        town::measure_ticks(feature, numbers[0], numbers[1]);
      },
      1);
}
