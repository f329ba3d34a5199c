#pragma once

#include <shardless/detail/base/value_type.hpp>
#include <shardless/sim/cell_info.hpp>

namespace shardless {

enum class Reliability : std::uint8_t {
  /// Once and in order, for as long as the connection lasts.
  reliable,
  /// At most once, in any order.
  unreliable,
};

struct ProtocolOptions {
  /// Positions reach clients as multiples of this.
  double position_step = 0.01;
  /// In bytes, in either direction.
  std::size_t max_message = std::size_t{64} << 10U;
};

/// What a gateway takes of one type from one client. Unreliable messages past the rate are dropped; anything
/// else past a limit ends the connection.
struct ClientMessageOptions {
  Reliability reliability = Reliability::reliable;
  /// On average over ten seconds.
  double per_second = 120;
  /// 0: `ProtocolOptions::max_message`.
  std::size_t max_bytes = 0;
};

/// The cells of a world, and the counts of its last tick; see `Client::watch_cells`.
struct CellsReport {
  static constexpr std::size_t max_cells = 2048;

  std::uint64_t tick = 0;
  std::size_t entities = 0;
  std::size_t handovers = 0;
  /// It may be more than are listed.
  std::size_t cell_count = 0;
  std::vector<CellInfo> cells{};

  static void describe(auto& field) {
    field("tick", &CellsReport::tick);
    field("entities", &CellsReport::entities);
    field("handovers", &CellsReport::handovers);
    field("cell_count", &CellsReport::cell_count);
    field("cells", &CellsReport::cells);
  }
};

namespace detail {

struct ProtocolDefinition {
  struct Component {
    const ValueType* type;
    Packing packing;
  };
  struct Message {
    const ValueType* type;
    ClientMessageOptions options;
  };

  ProtocolOptions options;
  std::vector<Component> components{};
  std::vector<Message> from_clients{};
  std::vector<Message> to_clients{};
};

}  // namespace detail

/// All that passes between a server and its clients. Types are matched by name, so order does not matter, and
/// a client may leave out those that it has no use for.
class Protocol {
 public:
  explicit Protocol(const ProtocolOptions& options = {}) : definition_{.options = options} {}

  /// Sends clients these components. `Position` is always sent. The packing covers all their fields.
  template <class... Components>
  Protocol& replicate(const Packing& packing = {}) {
    (definition_.components.push_back({&detail::value_type<Components>, packing}), ...);
    return *this;
  }

  /// Clients may send it, or make a call with it. It reaches the user's `Avatar`, or else the background
  /// worker as `Unclaimed`.
  template <class Content>
  Protocol& from_clients(const ClientMessageOptions& options = {}) {
    definition_.from_clients.push_back({&detail::value_type<Content>, options});
    return *this;
  }

  /// The game may send it to `Clients`, or answer a call with it.
  template <class Content>
  Protocol& to_clients(Reliability reliability = Reliability::reliable) {
    definition_.to_clients.push_back({&detail::value_type<Content>, {reliability}});
    return *this;
  }

  const detail::ProtocolDefinition& definition() const { return definition_; }

 private:
  detail::ProtocolDefinition definition_;
};

}  // namespace shardless
