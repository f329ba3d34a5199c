#include "shooter/snapshot.hpp"

#include <fmt/core.h>

namespace shardless::shooter {

std::string describe_difference(const Schema& components, const EntityState* right,
                                const EntityState* wrong) {
  if (right == nullptr || wrong == nullptr) return right == nullptr ? "it is gone" : "it is there";
  for (const auto& [component, bytes] : wrong->values) {
    if (!right->values.contains(component))
      return fmt::format("it lacks {}", components[component].type->name);
  }
  for (const auto& [component, bytes] : right->values) {
    const Schema::Entry& entry = components[component];
    const auto other = wrong->values.find(component);
    if (other == wrong->values.end()) return fmt::format("it has {}", entry.type->name);
    const auto fields_of = [&](const Bytes& value) {
      ByteReader in{value};
      return read_fields(entry.shape, in, std::string{entry.type->name});
    };
    const std::vector<FieldText> fields = fields_of(bytes);
    const std::vector<FieldText> others = fields_of(other->second);
    const auto [field, instead] = std::ranges::mismatch(fields, others);
    if (field != fields.end() && instead != others.end())
      return fmt::format("{} is {}, not {}", field->path, field->text, instead->text);
    if (bytes != other->second) return fmt::format("{} differs", entry.type->name);
  }
  return {};
}

}  // namespace shardless::shooter
