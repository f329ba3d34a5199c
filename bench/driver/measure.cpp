#include "driver/measure.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <cstdio>
#include <memory>

namespace bench {
namespace {

using Json = nlohmann::json;

std::string shell_word(const std::string& word) {
  return "'" + absl::StrReplaceAll(word, {{"'", "'\\''"}}) + "'";
}

std::string read_all(std::FILE* file) {
  std::string text;
  for (int character = std::fgetc(file); character != EOF; character = std::fgetc(file))
    text += static_cast<char>(character);
  return text;
}

std::string run(const Case& one, const Options& options) {
  const std::string program = options.programs + "/" + one.command.front();
  if (access(program.c_str(), X_OK) != 0) {
    throw std::runtime_error{
        fmt::format("{} is not built; ./run build says if a dependency is missing", program)};
  }
  std::string command = shell_word(program);
  for (std::size_t at = 1; at < one.command.size(); ++at) command += " " + shell_word(one.command[at]);

  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> errors{std::tmpfile(), std::fclose};
  std::FILE* output =
      errors ? popen(fmt::format("exec {} 2>/dev/fd/{}", command, fileno(errors.get())).c_str(), "r")
             : nullptr;
  if (output == nullptr) throw std::runtime_error{fmt::format("cannot start {}", command)};
  std::string printed = read_all(output);
  if (pclose(output) != 0 || !Json::accept(printed)) {
    throw std::runtime_error{fmt::format("{} failed:\n{}", command, read_all(errors.get()))};
  }
  return printed;
}

}  // namespace

Series Reports::series(const std::string& name, const std::string& field) const {
  Series series;
  for (const std::string& report : printed.at(name)) {
    series.values.push_back(Json::parse(report).at(Json::json_pointer{field}).get<double>());
  }
  return series;
}

std::string Reports::text(const std::string& name, const std::string& field) const {
  return Json::parse(printed.at(name).front()).at(Json::json_pointer{field}).get<std::string>();
}

Reports measure(const std::vector<Case>& cases, const Options& options) {
  Reports reports;
  for (int round = 1; round <= options.rounds; ++round) {
    fmt::print(stderr, "round {} of {}:", round, options.rounds);
    for (const Case& one : cases) {
      fmt::print(stderr, " {}", one.name);
      reports.printed[one.name].push_back(run(one, options));
    }
    fmt::print(stderr, "\n");
  }
  return reports;
}

}  // namespace bench
