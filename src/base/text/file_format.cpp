#include "base/text/file_format.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

namespace shardless {
namespace {

constexpr const char* known_extensions =
    ".7z .br .bz2 .gz .gzip .lz .lz4 .lzma .lzo .rar .snappy .sz .tar .tbz2 .tgz .txz .xz .z .zip .zst .zstd "
    ".arff .arrow .arrows .avro .bson .cbor .csv .db .dta .duckdb .feather .h5 .hdf .hdf5 .htm .html .ipc "
    ".json .jsonl .lance .mat .msgpack .nc .ndjson .npy .npz .numbers .ods .orc .parq .parquet .pb .pdf "
    ".perfetto-trace .pftrace .pickle .pkl .pq .psv .rda .rdata .rds .sas7bdat .sav .sql .sqlite .sqlite3 "
    ".tab .toml .tsv .xls .xlsb .xlsm .xlsx .xml .yaml .yml .zarr "
    ".avif .bmp .gif .jpeg .jpg .png .ppm .svg .tif .tiff .webp .cells .lif .life .mc .rle";

}  // namespace

std::optional<std::string> problem_with_file_name(std::string_view path, std::string_view extension,
                                                  std::initializer_list<std::string_view> compressions) {
  const std::string whole = absl::AsciiStrToLower(std::string{path});
  std::string name = whole;
  std::string endings{extension};
  for (const std::string_view compression : compressions) {
    if (whole.ends_with(compression)) name.resize(whole.size() - compression.size());
    endings += fmt::format(" or {}{}", extension, compression);
  }
  for (const absl::string_view known : absl::StrSplit(known_extensions, ' ')) {
    if (!absl::EndsWith(name, known) || name.ends_with(extension)) continue;
    return fmt::format("the name {} promises a {} file, but only {}{} can be written; end it in {}", path,
                       std::string{known}, compressions.size() == 0 ? "plain " : "",
                       absl::AsciiStrToUpper(std::string{extension.substr(1)}), endings);
  }
  return std::nullopt;
}

}  // namespace shardless
