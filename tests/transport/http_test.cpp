#include "transport/sockets.hpp"
#include "transport/web.hpp"
#include "transport/web/web_client.hpp"

namespace shardless::transport {
namespace {

using namespace std::string_literals;
using testing::StartsWith;

TEST(Http, AResponseMayComeFromAnotherThreadOrNeverOrAfterTheServerHasGone) {
  Respond kept;
  std::optional<std::jthread> helper;
  {
    WebServer web{{}};
    web.route_async("GET", "/soon", [&](const HttpRequest&, const Respond& respond) {
      helper.emplace([respond] {
        respond({200, "first"});
        respond({200, "second"});
      });
      return Fallback{1min, {503, "late"}};
    });
    web.route_async("GET", "/never", [&](const HttpRequest&, Respond respond) {
      kept = std::move(respond);
      return Fallback{10ms, {503, "late"}};
    });
    EXPECT_EQ(fetch(url_of(web, "http", "/soon")).body, "first");
    EXPECT_EQ(fetch(url_of(web, "http", "/never")).body, "late");
  }
  kept({200, "to nobody"});
}

TEST(Http, RequestsReachTheirRoutesDecoded) {
  WebServer web{{}};
  web.route("POST", "/echo", [](const HttpRequest& request) {
    return HttpResponse{201, request.query.at("a b") + request.body + std::string{request.header("x-name")}};
  });
  web.route("GET", "/files/*", [](const HttpRequest& request) { return HttpResponse{200, request.path}; });
  web.route("GET", "/files/deep/*", [](const HttpRequest&) { return HttpResponse{200, "deep"}; });
  web.route("GET", "/picky", [](const HttpRequest&) -> HttpResponse { throw InputError("no such user"); });
  web.route("GET", "/broken", [](const HttpRequest&) -> HttpResponse { throw Error("a secret"); });
  web.route("GET", "/redirect", [](const HttpRequest& request) {
    return HttpResponse{.status = 302, .headers = {{"location", request.query.at("to")}}};
  });
  const auto answer = [&](const std::string& path, const HttpRequest& request = {}) {
    const HttpResponse response = fetch(url_of(web, "http", path), request);
    return std::to_string(response.status) + ' ' + response.body;
  };
  EXPECT_EQ(answer("/echo?a+b=%31", {.method = "POST", .headers = {{"X-Name", "3"}}, .body = "2"}),
            "201 123");
  EXPECT_EQ(answer("/files/a%20b+c"), "200 /files/a b+c");
  EXPECT_EQ(answer("/files/deep/x"), "200 deep");
  EXPECT_EQ(answer("/files/x", {.method = "HEAD"}), "200 ");
  EXPECT_EQ(answer("/echo"), "405 this path takes only POST\n");
  EXPECT_THAT(answer("/nothing"), StartsWith("404"));
  EXPECT_EQ(answer("/picky"), "400 no such user\n");
  EXPECT_EQ(answer("/broken"), "500 the server failed to answer\n");
  EXPECT_EQ(answer("/redirect?to=here"), "302 ");
  EXPECT_THAT(answer("/redirect?to=here%0d%0aset-cookie:x"), StartsWith("500"));
  for (const char* const path : {"/files/../x", "/files/%2e%2e", "/files/a%5cb", "/files/%00", "/files/%4"})
    EXPECT_THAT(answer(path), StartsWith("400")) << path;
  PlainStream stream{web};
  stream.write("GET /files/1 HTTP/1.1\r\n\r\nGET /files/2 HTTP/1.1\r\nConnection: close\r\n\r\n");
  EXPECT_THAT(stream.read(), AllOf(HasSubstr("/files/1"), testing::EndsWith("/files/2")));
}

TEST(Http, ARequestPastALimitIsRefusedWithTheSettingsName) {
  WebServer web{{.max_header_bytes = 1000, .max_body_bytes = 100}};
  web.route("POST", "/", [](const HttpRequest& request) { return HttpResponse{200, request.body}; });
  const auto answer = [&](const std::string& rest) {
    return PlainStream{web}.write("POST / HTTP/1.1\r\nConnection: close\r\n" + rest).read();
  };
  const auto too_large = AllOf(StartsWith("HTTP/1.1 413"), HasSubstr("max_body_bytes, which is 100"));
  const auto too_long = AllOf(StartsWith("HTTP/1.1 431"), HasSubstr("max_header_bytes, which is 1000"));
  EXPECT_THAT(answer("Content-Length: 100\r\n\r\n" + std::string(100, 'x')), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(answer("Content-Length: 101\r\n\r\n" + std::string(101, 'x')), too_large);
  EXPECT_THAT(answer("Content-Length: 99999999999\r\n\r\n"), too_large);
  EXPECT_THAT(answer("Transfer-Encoding: chunked\r\n\r\n65\r\n" + std::string(101, 'x') + "\r\n0\r\n\r\n"),
              too_large);
  EXPECT_THAT(answer("X: " + std::string(1000, 'x') + "\r\n\r\n"), too_long);
  std::string many;
  for (int count = 0; count < 1000; ++count) many += "X: y\r\n";
  EXPECT_THAT(answer(many + "\r\n"), too_long);
  EXPECT_THAT(answer("no colon\r\n\r\n"), StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(
      [&] {
        fetch(url_of(web, "http", "/"), {.method = "POST", .body = "eleven long"}, {.max_body_bytes = 10});
      },
      ThrowsMessage<Error>(HasSubstr("max_body_bytes, which is 10")));
}

TEST(Http, ConnectionsAreLimitedAndASlowOneIsClosed) {
  const WebServer small{{.max_connections = 1}};
  const std::string request = "GET / HTTP/1.1\r\n\r\n";
  {
    PlainStream first{small};
    EXPECT_EQ(first.write(request).read("404"), "HTTP/1.1 404");
    EXPECT_EQ(PlainStream{small}.write(request).read("404"), "");
  }
  EXPECT_TRUE(eventually([&] { return !PlainStream{small}.write(request).read("404").empty(); }));
  const WebServer short_timeout{{.idle_timeout = 50ms}};
  EXPECT_EQ(PlainStream{short_timeout}.write("GET / HT").read(), "");
  EXPECT_THAT([&] { WebServer{{.address = small.address()}}; }, ThrowsMessage<Error>(HasSubstr("in use")));
}

TEST(Http, ALargeBodyThatNoRouteTakesIsNotWaitedFor) {
  WebServer web{{}};
  web.route("GET", "/*", [](const HttpRequest&) { return HttpResponse{200, "page"}; });
  for (const auto& [line, status] : {std::pair{"POST /x", "405"}, {"GET /x", "200"}, {"POST /../x", "400"}}) {
    for (const char* const size : {"Content-Length: 1000000", "Transfer-Encoding: chunked"}) {
      EXPECT_THAT(PlainStream{web}.write(line + " HTTP/1.1\r\n"s + size + "\r\n\r\n").read(),
                  StartsWith("HTTP/1.1 "s + status));
    }
  }
}

TEST(Http, UnfinishedBodiesAreLimitedInAllAndSmallOnesStillPass) {
  WebServer web{{.max_all_request_bytes = 50'000}};
  web.route("POST", "/", [](const HttpRequest&) { return HttpResponse{}; });
  const auto post = [&](std::size_t size) {
    return fetch(url_of(web, "http", "/"), {.method = "POST", .body = std::string(size, 'x')});
  };
  {
    // The server has read the second header by the time that it serves another connection.
    PlainStream unfinished{web};
    unfinished.write("GET / HTTP/1.1\r\n\r\nPOST / HTTP/1.1\r\nContent-Length: 40000\r\n\r\nx")
        .read("POST\n");
    EXPECT_EQ(post(100).status, 200);
    EXPECT_THAT(post(20'000).body, HasSubstr("max_all_request_bytes, which is 50000"));
  }
  EXPECT_TRUE(eventually([&] { return post(50'000).status == 200; }));
}

TEST(Http, UnreadResponsesAreLimitedInAllAndEqualOnesCountOnce) {
  WebServer web{{.max_all_response_bytes = 30'000'000}};
  web.route("GET", "/*", [](const HttpRequest& request) {
    return HttpResponse{200, std::string(20'000'000, request.path[1])};
  });
  const auto head_of = [](PlainStream& stream, const std::string& path) {
    return stream.write("GET " + path + " HTTP/1.1\r\n\r\n").read("\r\n\r\n");
  };
  {
    std::deque<PlainStream> stalled;
    for (int count = 0; count < 3; ++count)
      EXPECT_THAT(head_of(stalled.emplace_back(web), "/a"), StartsWith("HTTP/1.1 200"));
    EXPECT_THAT(fetch(url_of(web, "http", "/b")).body,
                HasSubstr("max_all_response_bytes, which is 30000000"));
  }
  EXPECT_TRUE(eventually([&] {
    PlainStream stream{web};
    return head_of(stream, "/b").starts_with("HTTP/1.1 200");
  }));
}

TEST(Http, ABurstOfSlowRequestsLeavesWebSocketsTheirTurns) {
  constexpr int burst = 20;
  const std::string request = "GET /slow HTTP/1.1\r\n\r\n";
  std::deque<PlainStream> streams;
  std::atomic<int> handled = 0;
  std::atomic<int> handled_before_ping = burst;
  WebServer web{{.idle_timeout = 10min}};
  Socket& socket = web.websocket("/play");
  PlainStream player{web};
  player.upgrade();
  for (int count = 0; count < burst; ++count) streams.emplace_back(web).write(request).read("path\n");
  // It acts for the peers, so that all requests are there before the player's message.
  web.route("GET", "/slow", [&](const HttpRequest&) {
    for (std::size_t index = 1; handled == 0 && index < burst; ++index) streams[index].write(request);
    if (handled == 1) player.write("\x82\x84\0\0\0\0ping"s);
    socket.receive({}, [&](const Address&, ByteView) { handled_before_ping = handled.load(); });
    std::this_thread::sleep_for(10ms);
    ++handled;
    return HttpResponse{};
  });
  streams[0].write(request);
  ASSERT_TRUE(eventually([&] { return handled == burst; }));
  EXPECT_LT(handled_before_ping, burst / 2);
}

TEST(Http, AHeaderOfManySmallFieldsIsRefused) {
  const WebServer web{{}};
  std::string request = "GET / HTTP/1.1\r\n";
  for (int count = 0; count < 101; ++count) request += "a:\r\n";
  EXPECT_THAT(PlainStream{web}.write(request + "\r\n").read(), HasSubstr("max_header_fields, which is 100"));
}

TEST(Http, ARequestIsLocalOnlyIfItsPeerHostAndOriginAllAre) {
  const auto is_local = [](const HttpHeaders& headers, const char* peer = "127.0.0.1:1") {
    return is_local_request({.headers = headers, .peer = Address::parse(peer)});
  };
  for (const std::string host : {"localhost", "localhost:80", "127.0.0.1:8080", "[::1]:8080", "[::1]"}) {
    EXPECT_TRUE(is_local({{"host", host}}, "[::1]:1")) << host;
    EXPECT_TRUE(is_local({{"host", host}, {"origin", "http://" + host}})) << host;
    EXPECT_FALSE(is_local({{"host", host}}, "10.0.0.1:1")) << host;
  }
  for (const std::string host :
       {"", "game.example", "localhost.example", "127.0.0.1.example", "localhost@game.example",
        "game.example@localhost", "0.0.0.0", "localhost, game.example"}) {
    EXPECT_FALSE(is_local({{"host", host}})) << host;
    EXPECT_FALSE(is_local({{"host", "localhost"}, {"origin", "https://" + host}})) << host;
  }
  EXPECT_FALSE(is_local({{"host", "localhost"}, {"origin", "null"}}));
  EXPECT_FALSE(is_local({{"host", "localhost"}, {"x-forwarded-for", "10.0.0.1"}}));
}

TEST(Http, UrlsAreSplitOrRefused) {
  EXPECT_THAT(Url::parse("wss://game.example?a#b"),
              testing::FieldsAre(true, "game.example", "game.example", 443, "/?a"));
  EXPECT_THAT(Url::parse("WS://[::1]:81/play"), testing::FieldsAre(false, "[::1]:81", "::1", 81, "/play"));
  for (const char* const url :
       {"ftp://a/", "ws:a", "ws://", "ws://a:70000", "ws://me@a/", "ws://::1/", "ws://a/b c"})
    EXPECT_THAT([&] { Url::parse(url); }, ThrowsMessage<InputError>(HasSubstr("URL"))) << url;
}

}  // namespace
}  // namespace shardless::transport
