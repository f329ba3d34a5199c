#include "world/exchange/ghost_routing.hpp"

#include <absl/container/flat_hash_map.h>

#include <cstring>

namespace shardless {

Box territory_within_world(const Layout& layout, const Domain& domain, const CellKey& key) {
  Box box = layout.partition().territory(key);
  for (int axis = 0; axis < 3; ++axis) {
    if (!domain.wraps(axis)) continue;
    box.min[axis] = std::max(box.min[axis], domain.bounds().min[axis]);
    box.max[axis] = std::min(box.max[axis], domain.bounds().max[axis]);
  }
  return box;
}

GhostBoxes::GhostBoxes(const CellData& cell, const Table& table)
    : plan_(&cell.plan()),
      positions_(positions_of(table.rows()).data()),
      leeway_(plan_->world.attachment_reach +
              (plan_->prediction.roundings.empty() ? 0 : plan_->prediction.position_step)),
      usual_(padded(Reach::of(cell.tables[table.index()].role.reach))) {
  if (const Column* own = table.rows().find(reach_component)) own_ = own->as<Reach>().data();
}

Box GhostBoxes::padded(const Reach& reach) const {
  const DVec3 margin{((extent_of(reach, plan_->world.dimensions) + plan_->space.widest_view) / 1024) +
                     leeway_};
  return {Position::at(DVec3{reach.min} - margin), Position::at(DVec3{reach.max} + margin)};
}

void GhostBoxes::find_leaving(const Box& interior, Chunk chunk, std::vector<std::uint32_t>& rows) const {
  const int axes = plan_->world.dimensions;
  std::array<std::uint32_t, chunk_rows> found;  // NOLINT(*-member-init): only what is written is read
  std::uint32_t* end = found.data();
  if (own_ == nullptr) {
    each_outside({interior.min - usual_.min.xyz(), interior.max - usual_.max.xyz()},
                 {positions_ + chunk.first, positions_ + chunk.last}, axes,
                 [&](std::uint32_t row) { *end++ = chunk.first + row; });
  } else {
    for (std::uint32_t row = chunk.first; row < chunk.last; ++row) {
      *end = row;
      end += contains(interior, shifted(padded(own_[row]), positions_[row].xyz()), axes) ? 0 : 1;
    }
  }
  rows.insert(rows.end(), found.data(), end);
}

/// Sends rows down the cell tree, as sets of bits. Neighbouring cells share their borders, so the rows that
/// reach across each border are found only once.
class GhostBoxes::Descent {
 public:
  Descent(const GhostBoxes& boxes, const Layout& layout, const CellKey& own_key, RowList rows, Visit visit)
      : layout_(&layout),
        domain_(&boxes.plan_->domain),
        own_key_(own_key),
        rows_(rows),
        words_((rows.size() + 63) / 64),
        visit_(visit) {
    thread_local Scratch<double> memory;
    const auto axes = static_cast<std::size_t>(domain_->dimensions());
    const std::size_t stride = words_ * 64;
    double* next = memory.take(stride * axes * 2).data();
    for (int axis = 0; axis < domain_->dimensions(); ++axis) {
      const auto gather = [&](double margin, const auto& coordinate_of) {
        double* const values = std::exchange(next, next + stride);
        for (std::size_t at = 0; at < rows.size(); ++at) values[at] = coordinate_of(rows[at]);
        std::fill(values + rows.size(), values + stride, values[0]);
        return Face::of({values, stride}, margin);
      };
      const Position* const positions = boxes.positions_;
      auto& [lower, upper] = faces_.at(axis);
      if (boxes.own_ == nullptr) {
        upper = lower =
            gather(boxes.usual_.min[axis], [&](std::uint32_t row) { return positions[row][axis]; });
        upper.margin = boxes.usual_.max[axis];
      } else {
        lower = gather(0, [&](std::uint32_t row) {
          return positions[row][axis] + boxes.padded(boxes.own_[row]).min[axis];
        });
        upper = gather(0, [&](std::uint32_t row) {
          return positions[row][axis] + boxes.padded(boxes.own_[row]).max[axis];
        });
      }
    }
  }

  void run() {
    const Box world = territory_within_world(*layout_, *domain_, {});
    for (const DVec3& image : domain_->images()) {
      image_ = image;
      sets_.assign(words_, UINT64_MAX);
      sets_.back() >>= (words_ * 64) - rows_.size();
      // What reaches out through a lower face is seen again above the upper one.
      bool is_seen = true;
      for (int axis = 0; axis < domain_->dimensions() && is_seen; ++axis) {
        if (image[axis] != 0)
          is_seen = keep(axis, image[axis] < 0, image[axis] < 0 ? world.max[axis] : world.min[axis]);
      }
      if (is_seen) descend(*layout_->tree().top_of(own_key_.group), 0, 0);
    }
  }

 private:
  /// The lower or upper face of each box along one axis is at its value plus the margin.
  struct Face {
    const double* values = nullptr;
    double margin = 0;
    double least = 0;
    double most = 0;

    static Face of(std::span<const double> values, double margin) {
      std::array<double, 8> least{};
      least.fill(values[0]);
      auto most = least;
      for (std::size_t first = 0; first < values.size(); first += least.size()) {
        for (std::size_t lane = 0; lane < least.size(); ++lane) {
          least[lane] = std::min(least[lane], values[first + lane]);
          most[lane] = std::max(most[lane], values[first + lane]);
        }
      }
      return {values.data(), margin, std::ranges::min(least), std::ranges::max(most)};
    }
  };

  /// The rows whose value is at least `limit`.
  const std::vector<std::uint64_t>& at_least(const double* values, double limit) {
    using Doubles [[gnu::vector_size(16)]] = double;
    using Bits [[gnu::vector_size(16)]] = std::uint64_t;
    const auto [known, is_new] = tested_.try_emplace({values, limit}, words_);
    for (std::size_t word = 0; word < words_ && is_new; ++word) {
      Bits bits{};
#pragma GCC unroll 32
      for (unsigned bit = 0; bit < 64; bit += 2) {
        Doubles pair;
        std::memcpy(&pair, values + (word * 64) + bit, sizeof pair);
        bits |= std::bit_cast<Bits>(pair >= limit) & (Bits{1, 2} << bit);
      }
      known->second[word] = bits[0] | bits[1];
    }
    return known->second;
  }

  /// Of the last set, keeps the rows whose box reaches above the border, or below it. Returns whether any do.
  bool keep(int axis, bool above, double border) {
    const Face& face = faces_.at(axis)[above ? 1 : 0];
    const double limit = border - face.margin;
    if (face.least >= limit || face.most < limit) return above == (face.least >= limit);
    const std::vector<std::uint64_t>& higher = at_least(face.values, limit);
    const auto set = std::span{sets_}.last(words_);
    std::uint64_t any = 0;
    for (std::size_t word = 0; word < words_; ++word)
      any |= set[word] &= above ? higher[word] : ~higher[word];
    return any != 0;
  }

  /// The last set, which it may change, reaches into the children of `node` whose index starts with the
  /// `axis` bits of `branch`.
  void descend(const CellTree::Node& node, int axis, unsigned branch) {
    if (node.is_cell()) return deliver(node);
    if (axis == layout_->partition().axes()) {
      if (node.children[branch]) descend(*node.children[branch], 0, 0);
      return;
    }
    const double middle = node.middle[axis] - image_[axis];
    // High in the tree, all of them are mostly on one side.
    const Face& lower = faces_.at(axis)[0];
    if (lower.least < middle - lower.margin) {
      const std::size_t size = sets_.size();
      sets_.resize(size + words_);
      std::copy_n(&sets_[size - words_], words_, &sets_[size]);
      if (keep(axis, false, middle)) descend(node, axis + 1, branch);
      sets_.resize(size);
    }
    if (keep(axis, true, middle)) descend(node, axis + 1, branch | (1U << static_cast<unsigned>(axis)));
  }

  void deliver(const CellTree::Node& cell) {
    if (image_ == DVec3{0} && cell.key == own_key_) return;
    thread_local Scratch<std::uint32_t> memory;
    std::uint32_t* const first = memory.take(rows_.size()).data();
    std::uint32_t* end = first;
    const auto set = std::span{sets_}.last(words_);
    for (std::size_t word = 0; word < words_; ++word) {
      for (std::uint64_t bits = set[word]; bits != 0; bits &= bits - 1)
        *end++ = rows_[(word * 64) + static_cast<std::size_t>(std::countr_zero(bits))];
    }
    visit_(cell, image_, {first, end});
  }

  const Layout* layout_;
  const Domain* domain_;
  CellKey own_key_;
  RowList rows_;
  std::size_t words_;
  Visit visit_;
  std::array<std::array<Face, 2>, 3> faces_{};
  absl::flat_hash_map<std::pair<const double*, double>, std::vector<std::uint64_t>> tested_;
  DVec3 image_{0};
  /// A stack, with a bit for each row in each.
  std::vector<std::uint64_t> sets_;
};

void GhostBoxes::route(const Layout& layout, const CellKey& own_key, RowList rows, Visit visit) const {
  if (!rows.empty()) Descent{*this, layout, own_key, rows, visit}.run();
}

}  // namespace shardless
