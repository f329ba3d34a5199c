#include "tool/commands.hpp"
#include "tool/text.hpp"

#include "base/process/descriptor.hpp"

#include <shardless/core/error.hpp>

#include <absl/strings/escaping.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <cstring>

namespace shardless::tool {

void make_key(const std::string& file) {
  const std::string text = new_key() + "\n";
  const int made = open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (made < 0) throw InputError(fmt::format("cannot make {}: {}", file, std::strerror(errno)));
  const Descriptor out{made, "make ", file};
  if (write(made, text.data(), text.size()) != std::ssize(text) || fsync(made) != 0)
    throw Error(fmt::format("cannot write {}: {}", file, std::strerror(errno)));
}

void print_token(const std::string& key_file, const TokenRequest& request) {
  const Bytes token = mint_token(request, read_key_file(key_file));
  print_line(absl::Base64Escape({reinterpret_cast<const char*>(token.data()), token.size()}));
}

}  // namespace shardless::tool
