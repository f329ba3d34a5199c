// Highway compiles this file once for each target, by including it again.
#include "space/kernels.hpp"

#include "space/filter_avx2.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <limits>

// `Simd` has no name for any other target, so nothing could choose its kernels.
#define HWY_DISABLED_TARGETS (~(HWY_SCALAR | HWY_EMU128 | HWY_AVX2 | HWY_AVX3 | HWY_NEON))
#define HWY_COMPILE_ALL_ATTAINABLE
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "space/kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shardless::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<std::uint32_t> words;
constexpr hn::ScalableTag<std::int32_t> integers;
constexpr hn::ScalableTag<float> floats;
constexpr std::size_t lanes = hn::MaxLanes(words);
static_assert(lanes <= column_padding);

using Words = hn::Vec<decltype(words)>;
using Floats = hn::Vec<decltype(floats)>;
using Mask = hn::Mask<decltype(words)>;

HWY_INLINE Floats load_floats(const std::uint32_t* from) {
  return hn::BitCast(floats, hn::LoadU(words, from));
}

HWY_INLINE Mask at_most(Floats left, Floats right) { return hn::RebindMask(words, hn::Le(left, right)); }

/// Moves the kept lanes to the front.
class Compactor {
 public:
#if HWY_TARGET == HWY_AVX2
  // Under GCC 12, Highway's Compress copies its table to the stack at every call.
  HWY_INLINE explicit Compactor(Mask keep) {
    alignas(32) static constexpr auto table = [] {
      std::array<std::int32_t, std::size_t{256} * 8> kept{};
      for (std::size_t bits = 0; bits < 256; ++bits) {
        std::size_t place = bits * 8;
        for (std::size_t rest = bits; rest != 0; rest &= rest - 1) kept[place++] = std::countr_zero(rest);
      }
      return kept;
    }();
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(words, keep, bits.data());
    indices_ = hn::SetTableIndices(words, &table[bits[0] * std::size_t{8}]);
  }
  HWY_INLINE Words operator()(Words values) const { return hn::TableLookupLanes(values, indices_); }

 private:
  hn::Indices256<std::uint32_t> indices_{};
#else
  HWY_INLINE explicit Compactor(Mask keep) : keep_(keep) {}
  HWY_INLINE Words operator()(Words values) const { return hn::Compress(values, keep_); }

 private:
  Mask keep_;
#endif
};

HWY_INLINE void fill_padding(std::uint32_t* at, std::uint32_t word) {
  for (std::size_t lane = 0; lane < column_padding; lane += lanes)
    hn::StoreU(hn::Set(words, word), words, at + lane);
}

/// `Extra` is the number of columns after the coordinates, or -1 for any.
template <std::size_t Dimensions, int Extra>
HWY_NOINLINE void gather_as(const GatherJob& job) {
  const Floats unit = hn::Set(floats, job.unit);
  const std::array<std::uint32_t, 3> origin = job.origin;
  const std::size_t columns = Extra < 0 ? job.layout.count() : Dimensions + Extra;
  const Columns out = job.out;
  std::size_t filled = 0;
  for (const SlotRun run : job.runs) {
    for (std::size_t slot = 0; slot < run.count; slot += lanes) {
      for (std::size_t axis = 0; axis < Dimensions; ++axis) {
        const Words steps = hn::Sub(hn::LoadU(words, run.columns[axis] + slot), hn::Set(words, origin[axis]));
        const Floats offset = hn::Mul(hn::ConvertTo(floats, hn::BitCast(integers, steps)), unit);
        hn::StoreU(hn::BitCast(words, offset), words, out[axis] + filled + slot);
      }
      for (std::size_t column = Dimensions; column < columns; ++column) {
        hn::StoreU(hn::LoadU(words, run.columns[column] + slot), words, out[column] + filled + slot);
      }
    }
    filled += run.count;
  }
  for (std::size_t column = 0; column < columns; ++column) {
    fill_padding(out[column] + filled, std::bit_cast<std::uint32_t>(std::numeric_limits<float>::quiet_NaN()));
  }
}

template <std::size_t Dimensions>
HWY_INLINE void gather_in(const GatherJob& job) {
  switch (job.layout.count() - Dimensions) {
    case 2:
      return gather_as<Dimensions, 2>(job);
    case 3:
      return gather_as<Dimensions, 3>(job);
    case 4:
      return gather_as<Dimensions, 4>(job);
    case 5:
      return gather_as<Dimensions, 5>(job);
    default:
      return gather_as<Dimensions, -1>(job);
  }
}

void gather(const GatherJob& job) { job.layout.dimensions == 2 ? gather_in<2>(job) : gather_in<3>(job); }

template <std::size_t Dimensions>
struct Offsets {
  Floats axes[Dimensions];  // NOLINT(*-avoid-c-arrays): std::array would drop the vector attributes

  HWY_INLINE Floats squared() const {
    // MulAdd is fused on some targets only.
    Floats sum = hn::Add(hn::Mul(axes[0], axes[0]), hn::Mul(axes[1], axes[1]));
    if constexpr (Dimensions == 3) sum = hn::Add(sum, hn::Mul(axes[2], axes[2]));
    return sum;
  }
};

/// The one test of who sees whom: the centre is in the candidate's box.
template <std::size_t Dimensions>
HWY_INLINE Mask in_box(const FilterJob& job, const Offsets<Dimensions>& offsets, std::size_t slot) {
  Mask seen = hn::FirstN(words, lanes);
  const bool boxed = job.layout.boxed;
  for (std::size_t axis = 0; axis < Dimensions; ++axis) {
    const std::size_t column = job.layout.box() + axis;
    const Floats low = boxed ? load_floats(job.candidates[column] + slot) : hn::Set(floats, -job.reach);
    const Floats high =
        boxed ? load_floats(job.candidates[column + Dimensions] + slot) : hn::Set(floats, job.reach);
    const Floats from_candidate = hn::Neg(offsets.axes[axis]);
    seen = hn::And(seen, hn::And(at_most(low, from_candidate), at_most(from_candidate, high)));
  }
  if (job.radius_squared >= 0) {
    return hn::And(seen, at_most(offsets.squared(), hn::Set(floats, job.radius_squared)));
  }
  if (!boxed) return seen;
  return hn::And(
      seen, hn::Eq(hn::LoadU(words, job.candidates[job.layout.level()] + slot), hn::Set(words, job.level)));
}

/// `Extra` is the number of columns to pass on after the offsets, or -1 for any job at all. The others
/// handle only a radius among default boxes, where the radius implies the box.
template <std::size_t Dimensions, int Extra>
HWY_NOINLINE std::uint32_t filter_as(const FilterJob& job) {
  const ConstColumns in = job.candidates;
  const Columns out = job.out;
  const std::size_t columns = Extra < 0 ? job.wanted_columns : Dimensions + Extra;
  const std::size_t count = job.count;
  const std::uint32_t* id_low = in[job.layout.id()];
  const std::uint32_t* id_high = in[job.layout.id() + 1];
  const Words self_low = hn::Set(words, static_cast<std::uint32_t>(job.self));
  const Words self_high = hn::Set(words, static_cast<std::uint32_t>(job.self >> 32U));
  const Floats radius_squared = hn::Set(floats, job.radius_squared);
  Offsets<Dimensions> centre{};
  for (std::size_t axis = 0; axis < Dimensions; ++axis) centre.axes[axis] = hn::Set(floats, job.centre[axis]);

  std::size_t found = job.found;
  for (std::size_t slot = 0; slot < count; slot += lanes) {
    Offsets<Dimensions> offsets{};
    for (std::size_t axis = 0; axis < Dimensions; ++axis) {
      offsets.axes[axis] = hn::Sub(load_floats(in[axis] + slot), centre.axes[axis]);
    }
    const Words id_difference = hn::Or(hn::Xor(hn::LoadU(words, id_low + slot), self_low),
                                       hn::Xor(hn::LoadU(words, id_high + slot), self_high));
    const Mask near = Extra < 0 ? in_box(job, offsets, slot) : at_most(offsets.squared(), radius_squared);
    const Mask keep = hn::And(near, hn::Ne(id_difference, hn::Zero(words)));
    const Compactor pack{keep};
    for (std::size_t axis = 0; axis < Dimensions; ++axis) {
      hn::StoreU(pack(hn::BitCast(words, offsets.axes[axis])), words, out[axis] + found);
    }
    for (std::size_t column = Dimensions; column < columns; ++column) {
      hn::StoreU(pack(hn::LoadU(words, in[column] + slot)), words, out[column] + found);
    }
    found += hn::CountTrue(words, keep);
  }
  if (found != 0) {
    for (std::size_t column = 0; column < columns; ++column)
      fill_padding(out[column] + found, out[column][0]);
  }
  return static_cast<std::uint32_t>(found);
}

template <std::size_t Dimensions>
HWY_INLINE std::uint32_t filter_in(const FilterJob& job) {
  if (job.layout.boxed || job.radius_squared < 0) return filter_as<Dimensions, -1>(job);
  switch (job.wanted_columns - Dimensions) {
    case 0:
      return filter_as<Dimensions, 0>(job);
    case 1:
      return filter_as<Dimensions, 1>(job);
    case 2:
      return filter_as<Dimensions, 2>(job);
    case 3:
      return filter_as<Dimensions, 3>(job);
    case 4:
      return filter_as<Dimensions, 4>(job);
    case 5:
      return filter_as<Dimensions, 5>(job);
    default:
      return filter_as<Dimensions, -1>(job);
  }
}

std::uint32_t filter(const FilterJob& job) {
  return job.layout.dimensions == 2 ? filter_in<2>(job) : filter_in<3>(job);
}

}  // namespace
}  // namespace shardless::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shardless {

std::vector<Kernels> supported_kernels() {
  std::vector<Kernels> kernels{{Simd::scalar, HWY_CHOOSE_FALLBACK(gather), HWY_CHOOSE_FALLBACK(filter)}};
  const auto offer = [&](std::int64_t target, const Kernels& these) {
    if ((hwy::SupportedTargets() & HWY_TARGETS & target) != 0) kernels.push_back(these);
  };
  offer(HWY_NEON, {Simd::neon, HWY_CHOOSE_NEON(gather), HWY_CHOOSE_NEON(filter)});
#ifdef __x86_64__
  offer(HWY_AVX2, {Simd::avx2, HWY_CHOOSE_AVX2(gather), HWY_CHOOSE_AVX2(filter), filter_each_avx2});
  offer(HWY_AVX3, {Simd::avx512, HWY_CHOOSE_AVX3(gather), HWY_CHOOSE_AVX3(filter), filter_each_avx2});
#endif
  return kernels;
}

Kernels choose_kernels(Simd simd) {
  const std::vector<Kernels> supported = supported_kernels();
  if (simd == Simd::automatic) return supported.back();
  std::vector<std::string_view> names;
  for (const Kernels& kernels : supported) {
    if (kernels.simd == simd) return kernels;
    names.push_back(to_string(kernels.simd));
  }
  throw InputError(
      fmt::format("this CPU cannot run simd {}; it has {}", to_string(simd), fmt::join(names, ", ")));
}

}  // namespace shardless
#endif
