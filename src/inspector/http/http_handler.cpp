#include "inspector/http/http_handler.hpp"

#include "inspector/api/gateway_responses.hpp"
#include "inspector/http/static_files.hpp"
#include "inspector/monitoring/metrics.hpp"

#include <fmt/core.h>

namespace shardless::inspector {
namespace {

using transport::Fallback;
using transport::HttpRequest;
using transport::HttpResponse;
using transport::Respond;

constexpr std::string_view api_path = "/inspector/api/";
constexpr std::size_t max_call_bytes = std::size_t{256} << 10U;

HttpResponse json_response(ApiResponse answer) {
  HttpResponse response{
      answer.status, std::move(answer.body += '\n'), "application/json", {{"cache-control", "no-store"}}};
  if (answer.status == 401) response.headers.emplace("www-authenticate", "Bearer");
  return response;
}

Fallback at_once(ApiResponse answer) { return {Duration{}, json_response(std::move(answer))}; }

ApiResponse too_many() {
  return ApiResponse::error(429, fmt::format("{} requests are waiting already", HttpHandler::max_waiting));
}

HttpResponse metrics_response(std::string text) {
  return {200, std::move(text), "text/plain; version=0.0.4; charset=utf-8"};
}

std::string body_if_any(const ApiResponse& answer) { return answer.status == 200 ? answer.body : ""; }

}  // namespace

HttpHandler::ClusterConnection::ClusterConnection(HttpHandler& front, nats::Broker& broker,
                                                  const std::string& world, Duration lease)
    : front_(&front), relay_(broker, world, lease) {
  const std::scoped_lock lock{front.mutex_};
  front.relay_ = &relay_;
}

HttpHandler::ClusterConnection::~ClusterConnection() {
  const std::scoped_lock lock{front_->mutex_};
  front_->relay_ = nullptr;
}

std::optional<std::uint64_t> HttpHandler::ConcurrencyLimit::take(Duration patience) {
  const Instant now = system_clock().now();
  const std::scoped_lock lock{mutex_};
  std::erase_if(deadlines_, [&](const auto& seat) { return seat.second < now; });
  if (deadlines_.size() == max_waiting) return std::nullopt;
  deadlines_.emplace(++taken_, now + patience);
  return taken_;
}

void HttpHandler::ConcurrencyLimit::release(std::uint64_t seat) {
  const std::scoped_lock lock{mutex_};
  deadlines_.erase(seat);
}

void HttpHandler::ask(std::uint64_t gateway, PendingRequest request) {
  const std::scoped_lock lock{mutex_};
  if (relay_ != nullptr) return relay_->ask(gateway, std::move(request));
  if (gateway == 0) return world_->ask(std::move(request));
  if (!gateway_.is_open()) return request.reply(ApiResponse::error(404, "there is no such gateway"));
  gateway_.ask(std::move(request));
}

bool HttpHandler::is_world_up() {
  const std::scoped_lock lock{mutex_};
  return relay_ != nullptr ? relay_->is_world_attended() : world_->is_attended();
}

Fallback HttpHandler::call(const HttpRequest& request, Respond respond) {
  // A gateway that has gone leaves nobody to say so.
  constexpr std::chrono::seconds patience_with_gateways{3};
  if (request.body.size() > max_call_bytes)
    return at_once(
        ApiResponse::error(400, fmt::format("the body is over the limit of {} bytes", max_call_bytes)));
  ApiRequest question{request.method == "POST" ? ApiRequest::Kind::post : ApiRequest::Kind::get,
                      request.path.substr(api_path.size()),
                      {request.query.begin(), request.query.end()},
                      request.body};
  std::optional<std::uint64_t> gateway;
  try {
    gateway = gateway_asked(question.path);
  } catch (const InputError& error) {
    return at_once(ApiResponse::error(400, error.what()));
  }
  const std::unique_lock lock{mutex_};
  Fallback fallback =
      gateway && relay_ != nullptr
          ? Fallback{patience_with_gateways,
                     json_response(ApiResponse::error(404, "no gateway of that id has answered"))}
          : Fallback{question.patience(),
                     json_response(ApiResponse::error(503, "the world has not answered in time"))};
  const auto seat = callers_.take(fallback.after);
  if (!seat) return at_once(too_many());
  ask(gateway.value_or(0),
      {std::move(question), [this, seat = *seat, respond = std::move(respond)](ApiResponse answer) {
         callers_.release(seat);
         respond(json_response(std::move(answer)));
       }});
  return fallback;
}

Fallback HttpHandler::scrape(Respond respond) {
  // Prometheus waits twice as long, unless told otherwise.
  constexpr std::chrono::seconds patience{5};
  const auto seat = scrapers_.take(patience);
  if (!seat) return at_once(too_many());
  const ApiRequest question{ApiRequest::Kind::metrics};
  gateway_.ask(
      {question, [this, question, seat = *seat, respond = std::move(respond)](const ApiResponse& of_gateway) {
         PendingRequest request{
             question, [this, seat, respond, rest = body_if_any(of_gateway)](const ApiResponse& of_world) {
               scrapers_.release(seat);
               respond(
                   metrics_response(process_metrics(of_world.status == 200) + body_if_any(of_world) + rest));
             }};
         // Waiting for a stuck world would cost the gateway's metrics too.
         if (is_world_up()) ask(0, std::move(request));
       }});
  return {patience, metrics_response(process_metrics(false))};
}

void HttpHandler::serve_inspector(transport::WebServer& server, const AccessPolicy& access) {
  for (const char* method : {"GET", "POST"}) {
    server.route_slowly(method, std::string{api_path} + '*',
                        [this, access](const HttpRequest& request, Respond respond) {
                          if (auto refusal = access.refuse_call(request)) return at_once(std::move(*refusal));
                          return call(request, std::move(respond));
                        });
  }
  server.route_slowly("GET", "/metrics", [this, access](const HttpRequest& request, Respond respond) {
    if (auto refusal = access.refuse_call(request)) return at_once(std::move(*refusal));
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
    if (gateway_.is_open() && !gateway_.is_attended()) return HttpResponse{503, "the gateway is stuck\n"};
    if (!is_gateway_ready_) return HttpResponse{503, "the gateway waits for its first tick\n"};
    return HttpResponse{200, "ready\n"};
  });
}

}  // namespace shardless::inspector
