#include "fuzz/target.hpp"
#include "persistence/recording/resume_point.hpp"

#include <array>
#include <sstream>

namespace shardless::fuzz {
namespace {

using persistence::Compression;
using persistence::ResumePoint;

constexpr std::string_view recording_header = "tick,entity,field,value\n";
/// An input's first byte chooses one.
constexpr std::array<std::string_view, 3> recording_names{"r.csv", "r.csv.gz", "r.csv.zst"};

std::string as_frame(Compression* compression, std::string_view text) {
  std::string frame{text};
  if (compression != nullptr && !text.empty()) compression->compress(text, frame);
  return frame;
}

std::vector<Bytes> recording_seeds() {
  std::vector<Bytes> seeds;
  for (std::size_t kind = 0; kind < recording_names.size(); ++kind) {
    const auto compression = Compression::for_file(recording_names[kind]);
    std::string file(1, static_cast<char>(kind));
    for (const std::string_view text :
         {recording_header, {"0,,A.x,1\n1,,A.text,\"'a\n"}, {"9,\"\"\"\n2,,A.x,3\n"}})
      file += as_frame(compression.get(), text);
    const auto bytes = std::as_bytes(std::span{file});
    seeds.emplace_back(bytes.begin(), bytes.end());
  }
  return seeds;
}

void run_recording(std::span<const std::byte> bytes) {
  ByteReader in{bytes};
  const auto compression =
      Compression::for_file(recording_names[in.number<std::uint8_t>() % recording_names.size()]);
  const auto resume = [&](const std::string& content) {
    std::istringstream file{content};
    return persistence::find_resume_point(file, compression.get(), recording_header, 1, {});
  };
  const std::string content{reinterpret_cast<const char*>(bytes.data()) + 1, in.remaining()};
  const ResumePoint point = resume(content);
  const std::string mended = content.substr(0, point.length) + as_frame(compression.get(), point.text);
  if (point.length > content.size() || resume(mended).length != mended.size())
    throw std::logic_error{"a second resume would cut what the first has kept"};
}

}  // namespace

Target recording_target() { return {"recording", recording_seeds, run_recording}; }

}  // namespace shardless::fuzz
