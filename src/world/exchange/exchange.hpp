#pragma once

#include "cell/layers/layer_run.hpp"
#include "world/exchange/attachment_resolver.hpp"
#include "world/exchange/open_spaces.hpp"
#include "world/partition/balance.hpp"

namespace shardless {

/// Takes one worker through the exchange. It never waits: after `begin`, call `advance` until it returns
/// true.
///
/// A tick takes one pass of two rounds. Ghosts and messages go out only once every entity is where it will
/// start the next tick, so a further pass comes first if an entity must join a parent in another cell, a
/// layer's changes must find their entities, or a space must be cleared.
class Exchange {
 public:
  explicit Exchange(WorkerState& worker) : worker_(&worker), balancer_(worker) {}

  /// Every worker is given an output in the same ticks, be it empty.
  void add_layer_output(LayerOutput& output);

  /// The cells' departures must have been collected. Unless it `is_final`, the layout is about to change
  /// again, and ghosts and messages would only take time and memory.
  void begin(bool is_final);
  bool advance();

 private:
  enum class Awaiting : std::uint8_t { nothing, first_round, second_round };
  enum class Purpose : std::uint8_t { attach, apply_layers, clear_spaces, finish };

  void send_first_round();
  Purpose next_purpose();
  void receive_first_round();
  void send_second_round();
  void finish();
  void attach();
  void apply_layer_output();
  void begin_again(FunctionRef<void(OwnedCell&)> before_departing);

  WorkerState* worker_;
  Balancer balancer_;
  AttachmentResolver attachments_;
  OpenSpaces spaces_;
  Awaiting awaiting_ = Awaiting::nothing;
  Purpose purpose_ = Purpose::finish;
  bool is_final_ = false;
  bool arrivals_need_placing_ = false;
  std::optional<LayerOutput> layer_output_;
  RoutedMessages layer_changes_;
};

}  // namespace shardless
