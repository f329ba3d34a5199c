#include "inspector/api/gateway_responses.hpp"

#include "base/text/number_text.hpp"
#include "gateway/statistics_fields.hpp"
#include "inspector/api/json_object.hpp"
#include "inspector/api/parameters.hpp"
#include "inspector/monitoring/metrics.hpp"

#include <fmt/format.h>

namespace shardless::inspector {
namespace {

constexpr std::string_view gateways_path = "gateways/";

std::string clients_response(const gateway::Gateway& gateway, const GatewayStatistics& counts,
                             ClientList& clients, const ApiRequest& request) {
  const auto drop_json = [](const auto& drop) {
    return JsonObject{}.add("reason", drop.first).add("count", drop.second);
  };
  JsonObject response;
  gateway::each_field(counts, [&]<class Value>(const gateway::StatisticsField& field, const Value& value) {
    if constexpr (std::same_as<Value, gateway::CountsByReason>) {
      response.add(field.key, json_array(value, drop_json));
    } else {
      response.add(field.key, value);
    }
  });
  response.add("queues", gateway.queues());
  clients.add_to(response, gateway, request);
  return response.json();
}

std::string client_response(gateway::Gateway& gateway, std::string_view text) {
  const auto user = parse_number<std::uint64_t>(text);
  if (!user) throw InputError(fmt::format("a user's id is a whole number, not '{}'", text));
  const auto details = gateway.details({*user});
  if (!details) throw ApiError(404, fmt::format("user {} is not connected to this gateway", *user));
  return to_json(*details);
}

}  // namespace

std::optional<replication::GatewayId> gateway_in_path(std::string_view path) {
  if (!path.starts_with(gateways_path)) return std::nullopt;
  path.remove_prefix(gateways_path.size());
  return parse_id(path.substr(0, path.find('/')));
}

std::string gateway_response(gateway::Gateway& gateway, const GatewayStatistics& counts, ClientList& clients,
                             const ApiRequest& request) {
  constexpr std::string_view clients_path = "/clients/";
  if (request.kind == ApiRequest::Kind::metrics) return gateway_metrics(counts, gateway.queues());
  if (request.kind != ApiRequest::Kind::get) refuse_path(request);
  if (gateway_in_path(request.path) != gateway.id()) throw ApiError(404, "there is no such gateway");
  const std::size_t slash = request.path.find('/', gateways_path.size());
  if (slash == std::string::npos) return clients_response(gateway, counts, clients, request);
  const std::string_view rest = std::string_view{request.path}.substr(slash);
  if (!rest.starts_with(clients_path)) refuse_path(request);
  check_parameters(request, {});
  return client_response(gateway, rest.substr(clients_path.size()));
}

}  // namespace shardless::inspector
