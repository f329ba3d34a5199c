#include "support/process_report.hpp"

#include <nlohmann/json.hpp>

namespace support {

using Json = nlohmann::json;

Report::Report(const std::string& json) {
  if (!Json::accept(json)) throw std::runtime_error{"this is not JSON:\n" + json};
  const Json flat = Json::parse(json).flatten();
  for (const auto& field : flat.items()) fields_[field.key().substr(1)] = field.value().dump();
}

const std::string& Report::json(const std::string& field) const {
  if (!has(field)) throw std::runtime_error{"the report has no field " + field};
  return fields_.at(field);
}

std::string Report::text(const std::string& field) const {
  return Json::parse(json(field)).get<std::string>();
}
double Report::number(const std::string& field) const { return Json::parse(json(field)).get<double>(); }

Report report_of(const Words& command, const ProcessOptions& options) {
  const Finished finished = run(joined(command, {"--report", "-"}), options);
  if (finished.exit_code != 0) {
    throw std::runtime_error{"exit code " + std::to_string(finished.exit_code) + ":\n" + finished.errors};
  }
  return Report{finished.output};
}

}  // namespace support
