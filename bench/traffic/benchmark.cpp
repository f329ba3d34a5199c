#include <fmt/format.h>

#include "driver/benchmarks.hpp"
#include "traffic/model.hpp"

namespace bench {
namespace {

constexpr double kilobytes = 1e-3;

/// One run's counts. They are the same in every run, so there is one round.
class Counted {
 public:
  Counted(Options options, ClusterSize size, const std::string& birds = "deaf") : size_(size) {
    options.rounds = 1;
    name_ = fmt::format("{} x {} {} birds", size.workers, size.birds, birds);
    reports_ =
        measure({{name_, {"bench_traffic", std::to_string(size.workers), std::to_string(size.birds), birds}}},
                options);
  }

  ClusterSize size() const { return size_; }
  const std::string& name() const { return name_; }
  double operator[](const std::string& field) const { return reports_.series(name_, "/" + field).median(); }

 private:
  ClusterSize size_;
  std::string name_;
  Reports reports_;
};

/// The two have the same workers.
TrafficModel fit(const Counted& small, const Counted& large) {
  const ClusterSize size = large.size();
  TrafficModel model{.batches = large["batches"],
                     .edge_bytes = (large["batch_bytes"] - small["batch_bytes"]) /
                                   (std::sqrt(size.birds) - std::sqrt(small.size().birds)),
                     .note_bytes = large["note_bytes"],
                     .report_bytes = large["report_bytes"] / TrafficModel::mean_depth(size.workers)};
  model.corner_bytes = large["batch_bytes"] - model.batch_bytes(size);
  model.fixed_bytes = large["other_bytes"] - model.other_bytes(size);
  return model;
}

struct Table {
  void add(std::string name, std::string unit, double value, std::optional<Target> target = {}) {
    figures.push_back({std::move(name), std::move(unit), {{value}}, target});
  }

  void compare(const Counted& run, const std::string& field, double model, bool is_judged = true) {
    const bool is_bytes = field.ends_with("bytes");
    const double scale = is_bytes ? kilobytes : 1;
    const std::string name = run.name() + ", " + field;
    add(name + ": model", is_bytes ? "kB" : "messages", model * scale);
    add(name + ": counted", is_bytes ? "kB" : "messages", run[field] * scale);
    if (is_judged) add(name + ": error", "%", 100 * std::abs((model / run[field]) - 1), at_most(20));
  }

  std::vector<Figure> figures;
};

}  // namespace

Outcome traffic(const Options& options) {
  const int birds = options.quick ? 1000 : 4000;
  const Counted few_small{options, {16, birds}};
  const Counted few{options, {16, 4 * birds}};
  const TrafficModel model = fit(few_small, few);
  Table table;
  table.add("fed: batches", "messages", model.batches);
  table.add("fed: edges, for each root of a bird", "bytes", model.edge_bytes);
  table.add("fed: corners", "kB", model.corner_bytes * kilobytes);
  table.add("fed: note", "bytes", model.note_bytes);
  table.add("fed: report", "bytes", model.report_bytes);
  table.add("fed: fixed", "bytes", model.fixed_bytes);

  const Counted many_small{options, {64, birds}};
  const auto check = [&](const Counted& run) {
    table.compare(run, "batch_bytes", model.batch_bytes(run.size()));
    table.compare(run, "other_bytes", model.other_bytes(run.size()));
    table.compare(run, "messages", model.messages(run.size()));
    table.compare(run, "coordinator_messages", model.coordinator_messages(run.size()));
  };
  check(many_small);
  if (!options.quick) {
    check({options, {64, 4 * birds}});
    table.compare({options, {64, birds}, "hearing"}, "messages", model.messages_with_homes({64, birds}));
    // Only a power of four makes squares.
    for (const unsigned workers : {24U, 60U})
      table.compare({options, {workers, birds}}, "batch_bytes", model.batch_bytes({workers, birds}), false);
  }
  table.add("bytes with 4 times the world and the workers", "x", many_small["bytes"] / few_small["bytes"],
            at_most(1.1));
  table.add("bytes with 4 times the world, so twice the border", "x", few["bytes"] / few_small["bytes"],
            at_most(2));

  constexpr ClusterSize large{1000, 100'000};
  const std::string name = fmt::format("MODEL of {} x {} birds, ", large.workers, large.birds);
  table.add(name + "batch_bytes", "kB", model.batch_bytes(large) * kilobytes);
  table.add(name + "other_bytes", "kB", model.other_bytes(large) * kilobytes);
  table.add(name + "messages if deaf", "messages", model.messages(large));
  table.add(name + "messages if hearing", "messages", model.messages_with_homes(large));
  table.add(name + "coordinator_messages", "messages", model.coordinator_messages(large));
  return {.title =
              "what one worker sends in a tick, by a model that is fed from 16 workers, and as counted; "
              "hearing birds can get messages, and deaf ones cannot",
          .figures = std::move(table.figures)};
}

}  // namespace bench
