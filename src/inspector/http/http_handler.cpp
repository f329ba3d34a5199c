#include "inspector/http/http_handler.hpp"

#include "inspector/api/gateway_responses.hpp"
#include "inspector/http/static_files.hpp"
#include "inspector/monitoring/metrics.hpp"

#include <fmt/format.h>

namespace shardless::inspector {
namespace {

using transport::Fallback;
using transport::HttpRequest;
using transport::HttpResponse;
using transport::Respond;

constexpr std::string_view api_path = "/inspector/api/";
constexpr std::size_t max_call_bytes = std::size_t{256} << 10U;

HttpResponse json_response(ApiResponse response) {
  HttpResponse http{
      response.status, std::move(response.body += '\n'), "application/json", {{"cache-control", "no-store"}}};
  if (response.status == 401) http.headers.emplace("www-authenticate", "Bearer");
  return http;
}

Fallback immediate(ApiResponse response) { return {Duration{}, json_response(std::move(response))}; }

ApiResponse too_many() {
  return ApiResponse::error(429, fmt::format("{} requests are waiting already", HttpHandler::max_waiting));
}

HttpResponse metrics_response(std::string text) {
  return {200, std::move(text), "text/plain; version=0.0.4; charset=utf-8"};
}

std::string body_if_any(const ApiResponse& response) { return response.status == 200 ? response.body : ""; }

}  // namespace

HttpHandler::ClusterConnection::ClusterConnection(HttpHandler& handler, nats::Broker& broker,
                                                  const std::string& world, Duration lease)
    : handler_(&handler), relay_(broker, world, lease) {
  const std::scoped_lock lock{handler.mutex_};
  handler.relay_ = &relay_;
}

HttpHandler::ClusterConnection::~ClusterConnection() {
  const std::scoped_lock lock{handler_->mutex_};
  handler_->relay_ = nullptr;
}

std::optional<std::uint64_t> HttpHandler::ConcurrencyLimit::take(Duration timeout) {
  const Instant now = system_clock().now();
  const std::scoped_lock lock{mutex_};
  std::erase_if(deadlines_, [&](const auto& slot) { return slot.second < now; });
  if (deadlines_.size() == max_waiting) return std::nullopt;
  deadlines_.emplace(++taken_, now + timeout);
  return taken_;
}

void HttpHandler::ConcurrencyLimit::release(std::uint64_t slot) {
  const std::scoped_lock lock{mutex_};
  deadlines_.erase(slot);
}

void HttpHandler::submit(std::uint64_t gateway, PendingRequest pending) {
  const std::scoped_lock lock{mutex_};
  if (relay_ != nullptr) return relay_->submit(gateway, std::move(pending));
  if (gateway == 0) return world_->submit(std::move(pending));
  if (!gateway_.is_open()) return pending.reply(ApiResponse::error(404, "there is no such gateway"));
  gateway_.submit(std::move(pending));
}

bool HttpHandler::is_world_up() {
  const std::scoped_lock lock{mutex_};
  return relay_ != nullptr ? relay_->is_world_responsive() : world_->is_responsive();
}

Fallback HttpHandler::call(const HttpRequest& request, Respond respond) {
  // A gateway that has gone leaves nobody to say so.
  constexpr std::chrono::seconds gateway_timeout{3};
  if (request.body.size() > max_call_bytes)
    return immediate(
        ApiResponse::error(400, fmt::format("the body is over the limit of {} bytes", max_call_bytes)));
  ApiRequest api_request{request.method == "POST" ? ApiRequest::Kind::post : ApiRequest::Kind::get,
                         request.path.substr(api_path.size()),
                         {request.query.begin(), request.query.end()},
                         request.body};
  std::optional<std::uint64_t> gateway;
  try {
    gateway = gateway_in_path(api_request.path);
  } catch (const InputError& error) {
    return immediate(ApiResponse::error(400, error.what()));
  }
  const std::unique_lock lock{mutex_};
  Fallback fallback =
      gateway && relay_ != nullptr
          ? Fallback{gateway_timeout,
                     json_response(ApiResponse::error(404, "no gateway of that id has answered"))}
          : Fallback{api_request.timeout(),
                     json_response(ApiResponse::error(503, "the world has not answered in time"))};
  const auto slot = callers_.take(fallback.after);
  if (!slot) return immediate(too_many());
  submit(gateway.value_or(0),
         {std::move(api_request), [this, slot = *slot, respond = std::move(respond)](ApiResponse response) {
            callers_.release(slot);
            respond(json_response(std::move(response)));
          }});
  return fallback;
}

Fallback HttpHandler::scrape(Respond respond) {
  // Prometheus waits twice as long, unless told otherwise.
  constexpr std::chrono::seconds timeout{5};
  const auto slot = scrapers_.take(timeout);
  if (!slot) return immediate(too_many());
  const ApiRequest api_request{ApiRequest::Kind::metrics};
  gateway_.submit(
      {api_request,
       [this, api_request, slot = *slot, respond = std::move(respond)](const ApiResponse& of_gateway) {
         PendingRequest pending{
             api_request, [this, slot, respond, rest = body_if_any(of_gateway)](const ApiResponse& of_world) {
               scrapers_.release(slot);
               respond(
                   metrics_response(process_metrics(of_world.status == 200) + body_if_any(of_world) + rest));
             }};
         // Waiting for a stuck world would cost the gateway's metrics too.
         if (is_world_up()) submit(0, std::move(pending));
       }});
  return {timeout, metrics_response(process_metrics(false))};
}

void HttpHandler::serve_inspector(transport::WebServer& server, const AccessPolicy& access) {
  for (const char* method : {"GET", "POST"}) {
    server.route_async(method, std::string{api_path} + '*',
                       [this, access](const HttpRequest& request, Respond respond) {
                         if (auto refusal = access.refuse_call(request))
                           return immediate(std::move(*refusal));
                         return call(request, std::move(respond));
                       });
  }
  server.route_async("GET", "/metrics", [this, access](const HttpRequest& request, Respond respond) {
    if (auto refusal = access.refuse_call(request)) return immediate(std::move(*refusal));
    return scrape(std::move(respond));
  });
  server.route("GET", "/inspector", [](const HttpRequest&) {
    return HttpResponse{.status = 302, .headers = {{"location", "inspector/"}}};
  });
  server.route("GET", "/inspector/*",
               [access, page = serve_embedded("/inspector/", inspector_page())](const HttpRequest& request) {
                 if (auto refusal = access.refuse_page(request)) return json_response(std::move(*refusal));
                 HttpResponse response = page(request);
                 response.headers.emplace(
                     "content-security-policy",
                     "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'");
                 return response;
               });
}

void HttpHandler::serve_probes(transport::WebServer& server) {
  server.route("GET", "/healthz", [](const HttpRequest&) { return HttpResponse{200, "alive\n"}; });
  server.route("GET", "/readyz", [this](const HttpRequest&) {
    if (!is_world_up()) return HttpResponse{503, "the world is starting, recovering or stuck\n"};
    if (gateway_.is_open() && !gateway_.is_responsive()) return HttpResponse{503, "the gateway is stuck\n"};
    if (!is_gateway_ready_) return HttpResponse{503, "the gateway waits for its first tick\n"};
    return HttpResponse{200, "ready\n"};
  });
}

}  // namespace shardless::inspector
