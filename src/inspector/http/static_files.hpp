#pragma once

#include "transport/web/web_server.hpp"

#include <shardless/inspect/web_file.hpp>

#include <optional>
#include <span>

namespace shardless::inspector {

inline constexpr std::size_t max_static_file_bytes = std::size_t{64} << 20U;

// Handlers for the route `prefix` + "*". A folder stands for its index.html.

transport::WebServer::Handler serve_embedded(std::string prefix, std::span<const WebFile> files);
/// It reads a file anew for each request, and serves none that is hidden or that a link leads out to. Throws
/// `InputError` if there is no such folder.
transport::WebServer::Handler serve_folder(std::string prefix, const std::string& folder);

/// The engine's own.
std::span<const WebFile> inspector_page();
std::span<const WebFile> browser_client();

}  // namespace shardless::inspector
