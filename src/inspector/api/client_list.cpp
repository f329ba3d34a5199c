#include "inspector/api/client_list.hpp"

#include "inspector/api/parameters.hpp"

#include <fmt/ranges.h>

namespace shardless::inspector {

struct ClientList::Row : gateway::ClientSummary {
  using Order = std::function<std::partial_ordering(const Row&, const Row&)>;

  /// For a `sort` parameter. Throws `InputError`.
  static Order order_of(std::string_view sort);

  /// Its place among the users, by id.
  std::size_t rank = 0;
  double sent_per_second = 0;
  double received_per_second = 0;
};

ClientList::Row::Order ClientList::Row::order_of(std::string_view sort) {
  const auto by = [](auto member) -> Order {
    return [member](const Row& one, const Row& other) { return one.*member <=> other.*member; };
  };
  const std::map<std::string_view, Order> orders{{"user", by(&Row::rank)},
                                                 {"address", by(&Row::address)},
                                                 {"seconds", by(&Row::seconds)},
                                                 {"round_trip_ms", by(&Row::round_trip_ms)},
                                                 {"loss", by(&Row::loss)},
                                                 {"bytes_sent", by(&Row::bytes_sent)},
                                                 {"bytes_received", by(&Row::bytes_received)},
                                                 {"sent_per_second", by(&Row::sent_per_second)},
                                                 {"received_per_second", by(&Row::received_per_second)},
                                                 {"in_view", by(&Row::in_view)},
                                                 {"queued_bytes", by(&Row::queued_bytes)}};
  const bool descends = sort.starts_with('-');
  const auto found = orders.find(sort.substr(descends ? 1 : 0));
  if (found == orders.end()) {
    std::vector<std::string_view> names;
    for (const auto& [name, order] : orders) names.push_back(name);
    throw InputError(fmt::format("sort takes one of {{{}}}, with a minus for the largest first, not '{}'",
                                 fmt::join(names, ", "), sort));
  }
  if (!descends) return found->second;
  return
      [order = found->second](const Row& earlier, const Row& later) { return 0 <=> order(earlier, later); };
}

std::vector<ClientList::Row> ClientList::measure(const gateway::Gateway& gateway) {
  // Over less time, a rate would jump with each packet.
  constexpr double shortest_seconds = 1;
  const auto known = std::exchange(traffic_, {});
  std::vector<Row> rows;
  for (gateway::ClientSummary& client : gateway.clients({}, SIZE_MAX)) {
    Traffic& traffic = traffic_[client.user];
    // A new connection counts from zero.
    if (const auto last = known.find(client.user);
        last != known.end() && last->second.seconds <= client.seconds &&
        last->second.sent <= client.bytes_sent && last->second.received <= client.bytes_received)
      traffic = last->second;
    if (const double seconds = client.seconds - traffic.seconds; seconds >= shortest_seconds) {
      traffic = {client.seconds, client.bytes_sent, client.bytes_received,
                 static_cast<double>(client.bytes_sent - traffic.sent) / seconds,
                 static_cast<double>(client.bytes_received - traffic.received) / seconds};
    }
    rows.push_back({{std::move(client)}, rows.size(), traffic.sent_per_second, traffic.received_per_second});
  }
  return rows;
}

void ClientList::add_to(JsonObject& response, const gateway::Gateway& gateway, const ApiRequest& request) {
  const Parameters given{request, {"after", "user", "sort", "offset", "limit"}};
  const std::string after = std::to_string(given.whole("after").value_or(0));
  const std::string digits = given.text("user").value_or("");
  const Row::Order order = Row::order_of(given.text("sort").value_or("user"));
  const std::uint64_t offset = given.whole("offset").value_or(0);
  const std::uint64_t limit = given.whole("limit", 0, 1000).value_or(100);

  std::vector<Row> rows = measure(gateway);
  std::erase_if(rows, [&](const Row& row) {
    const bool is_later = row.user.size() != after.size() ? row.user.size() > after.size() : row.user > after;
    return !is_later || row.user.find(digits) == std::string::npos;
  });
  const std::size_t first = std::min<std::uint64_t>(offset, rows.size());
  const std::size_t last = std::min<std::uint64_t>(first + limit, rows.size());
  std::ranges::partial_sort(rows, rows.begin() + static_cast<std::ptrdiff_t>(last),
                            [&](const Row& one, const Row& other) {
                              const std::partial_ordering found = order(one, other);
                              return std::is_neq(found) ? std::is_lt(found) : one.rank < other.rank;
                            });
  const auto row_json = [](const Row& row) {
    return JsonObject::of<gateway::ClientSummary>(row)
        .add("sent_per_second", row.sent_per_second)
        .add("received_per_second", row.received_per_second);
  };
  response.add("matches", rows.size())
      .add("list", json_array(std::span{rows}.subspan(first, last - first), row_json));
}

}  // namespace shardless::inspector
