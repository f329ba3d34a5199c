#include "world/state_hash.hpp"

#include <fmt/core.h>

namespace shardless {

std::string StateHash::text() const { return fmt::format("{:016x}{:016x}", high, low); }

std::vector<std::uint64_t> hash_rows(const Schema& schema, const Rows& rows) {
  std::vector<std::uint64_t> hashes(rows.size());
  ByteWriter out{ByteWriter::Nans::unify};
  for (const TypeIndex component : rows.slots()) {
    const Column& column = rows.column(component);
    for (std::uint32_t row = 0; row < rows.size(); ++row) {
      out.clear();
      column.type().encode(out, column.at(row), 1);
      hashes[row] += content_hash(out.bytes(), schema[component].key);
    }
  }
  for (std::uint32_t row = 0; row < rows.size(); ++row)
    hashes[row] = combine(hashes[row], rows.ids()[row].value);
  return hashes;
}

StateHash hash_state(const WorkerState& worker) {
  const Environment& environment = worker.environment;
  std::vector<StateHash> by_site(worker.sites.size());
  environment.executor.for_each(by_site.size(), [&](std::size_t site) {
    for (const auto& table : worker.sites[site]->data.store.tables()) {
      for (const std::uint64_t hash : hash_rows(environment.plan.components, table->rows()))
        by_site[site].add(hash);
    }
  });
  StateHash total;
  for (const StateHash& hash : by_site) total += hash;
  if (worker.self != 0) return total;
  total.add(combine(mix(environment.settings.seed), environment.tick()));
  for (const auto& resource : environment.plan.resources) {
    if (resource.kind == detail::ResourceDefinition::Kind::asset)
      total.add(content_hash(resource.name, resource.content_hash));
  }
  return total;
}

}  // namespace shardless
