#include "inspector/http/static_files.hpp"

#include "browser_client_files.hpp"
#include "inspector_page_files.hpp"

namespace shardless::inspector {

std::span<const WebFile> inspector_page() { return inspector_page_files; }
std::span<const WebFile> browser_client() { return browser_client_files; }

}  // namespace shardless::inspector
