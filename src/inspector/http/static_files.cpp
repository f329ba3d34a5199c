#include "inspector/http/static_files.hpp"

#include <shardless/core/error.hpp>
#include <shardless/core/hash.hpp>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace shardless::inspector {
namespace {

namespace fs = std::filesystem;
using transport::HttpRequest;
using transport::HttpResponse;
using ReadFile = std::function<std::optional<std::string>(const std::string& path)>;

std::string content_type_of(const std::string& path) {
  static const std::map<std::string, std::string> types{{".html", "text/html; charset=utf-8"},
                                                        {".css", "text/css; charset=utf-8"},
                                                        {".js", "text/javascript; charset=utf-8"},
                                                        {".mjs", "text/javascript; charset=utf-8"},
                                                        {".txt", "text/plain; charset=utf-8"},
                                                        {".json", "application/json"},
                                                        {".map", "application/json"},
                                                        {".wasm", "application/wasm"},
                                                        {".svg", "image/svg+xml"},
                                                        {".png", "image/png"},
                                                        {".jpg", "image/jpeg"},
                                                        {".jpeg", "image/jpeg"},
                                                        {".gif", "image/gif"},
                                                        {".webp", "image/webp"},
                                                        {".ico", "image/x-icon"},
                                                        {".woff2", "font/woff2"},
                                                        {".ttf", "font/ttf"},
                                                        {".mp3", "audio/mpeg"},
                                                        {".ogg", "audio/ogg"},
                                                        {".wav", "audio/wav"},
                                                        {".mp4", "video/mp4"},
                                                        {".webm", "video/webm"},
                                                        {".glb", "model/gltf-binary"},
                                                        {".gltf", "model/gltf+json"}};
  const auto found = types.find(absl::AsciiStrToLower(fs::path{path}.extension().string()));
  return found != types.end() ? found->second : "application/octet-stream";
}

/// Relative links in its index work only from there.
HttpResponse redirect_to_folder(const std::string& path) {
  std::string location = "./";
  for (const char character : path.substr(path.rfind('/') + 1)) {
    location += absl::ascii_isalnum(character)
                    ? std::string{character}
                    : fmt::format("%{:02X}", static_cast<unsigned char>(character));
  }
  return {.status = 302, .headers = {{"location", location + '/'}}};
}

transport::WebServer::Handler serve_files(std::string prefix, ReadFile read) {
  return [prefix = std::move(prefix), read = std::move(read)](const HttpRequest& request) -> HttpResponse {
    std::string path = request.path.substr(prefix.size());
    if (request.path.ends_with('/')) path += "index.html";
    std::optional<std::string> content = read(path);
    if (!content && read(path + "/index.html")) return redirect_to_folder(request.path);
    if (!content) return {404, "there is nothing at this path\n"};
    const std::string version = fmt::format("\"{:016x}\"", content_hash(*content));
    return {request.header("if-none-match") == version ? 304 : 200,
            std::move(*content),
            content_type_of(path),
            {{"etag", version}, {"cache-control", "no-cache"}}};
  };
}

std::optional<std::string> read_below(const fs::path& root, const std::string& path) {
  std::error_code error;
  const fs::path file = fs::canonical(root.string() + '/' + path, error);
  // What lies outside starts with "..", and so counts as hidden too.
  const auto is_hidden = [](const fs::path& part) { return part.string().starts_with('.'); };
  if (error || std::ranges::any_of(file.lexically_relative(root), is_hidden) ||
      !fs::is_regular_file(file, error))
    return std::nullopt;
  const std::uintmax_t size = fs::file_size(file, error);
  if (error) return std::nullopt;
  if (size > max_static_file_bytes)
    throw InputError(
        fmt::format("the file has {} bytes; max_static_file_bytes is {}", size, max_static_file_bytes));
  std::string content(size, '\0');
  if (!std::ifstream{file, std::ios::binary}.read(content.data(), std::ssize(content))) return std::nullopt;
  return content;
}

}  // namespace

transport::WebServer::Handler serve_embedded(std::string prefix, std::span<const WebFile> files) {
  return serve_files(std::move(prefix), [files](const std::string& path) {
    const auto found = std::ranges::find(files, path, &WebFile::path);
    return found != files.end() ? std::optional<std::string>{found->content} : std::nullopt;
  });
}

transport::WebServer::Handler serve_folder(std::string prefix, const std::string& folder) {
  std::error_code error;
  const fs::path root = fs::canonical(folder, error);
  if (error || !fs::is_directory(root, error)) throw InputError(fmt::format("{} is no folder", folder));
  return serve_files(std::move(prefix), [root](const std::string& path) { return read_below(root, path); });
}

}  // namespace shardless::inspector
