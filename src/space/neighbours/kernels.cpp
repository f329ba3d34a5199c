// Highway compiles this file once for each target, by including it again.
#include "space/neighbours/kernels.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

// `Simd` has no name for any other target, so nothing could choose its kernels.
#define HWY_DISABLED_TARGETS (~(HWY_SCALAR | HWY_EMU128 | HWY_AVX2 | HWY_AVX3 | HWY_NEON))
#define HWY_COMPILE_ALL_ATTAINABLE
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "space/neighbours/kernels.cpp"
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

template <std::size_t Dimensions>
HWY_INLINE std::uint32_t filter(const Region& region, const FilterJob& job) {
  // Copies, which no store can change.
  const Region own = region;
  const std::size_t stride = job.stride;
  const std::size_t out_stride = job.out_stride;
  const std::uint32_t* const in = job.words;
  std::uint32_t* const first_out = job.out;
  std::uint32_t* const ends = job.ends;
  std::uint32_t* out = first_out + job.count;
  for (const Probe& probe : job.probes) {
    const SlotRange range = probe.slots;
    std::size_t slot = range.first;
    do {
      Floats offsets[Dimensions];  // NOLINT(*-avoid-c-arrays): std::array would drop the vector attributes
      Floats squared = hn::Zero(floats);
      for (std::size_t axis = 0; axis < Dimensions; ++axis) {
        const Words steps =
            hn::Sub(hn::LoadU(words, in + ((axis + 1) * stride) + slot), hn::Set(words, probe.centre[axis]));
        offsets[axis] =
            hn::Mul(hn::ConvertTo(floats, hn::BitCast(integers, steps)), hn::Set(floats, own.unit));
        const Floats gap =
            hn::Max(hn::Sub(hn::Abs(offsets[axis]), hn::Set(floats, own.half_size[axis])), hn::Zero(floats));
        // MulAdd is fused on some targets only.
        squared = axis == 0 ? hn::Mul(gap, gap) : hn::Add(squared, hn::Mul(gap, gap));
      }
      const Words entries = hn::LoadU(words, in + slot);
      const Mask is_other = hn::And(hn::FirstN(words, std::min(lanes, range.last - slot)),
                                    hn::Ne(entries, hn::Set(words, probe.self)));
      const Mask keep =
          hn::And(is_other, hn::RebindMask(words, hn::Le(squared, hn::Set(floats, own.radius_squared))));
      const Compactor pack{keep};
      hn::StoreU(pack(entries), words, out);
      for (std::size_t axis = 0; axis < Dimensions; ++axis)
        hn::StoreU(pack(hn::BitCast(words, offsets[axis])), words, out + ((axis + 1) * out_stride));
      out += hn::CountTrue(words, keep);
      slot += lanes;
    } while (slot < range.last);
    ends[probe.searcher] = static_cast<std::uint32_t>(out - first_out);
  }
  return static_cast<std::uint32_t>(out - first_out);
}

std::uint32_t filter_2d(const Region& region, const FilterJob& job) { return filter<2>(region, job); }
std::uint32_t filter_3d(const Region& region, const FilterJob& job) { return filter<3>(region, job); }

}  // namespace
}  // namespace shardless::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shardless {

std::vector<Kernels> supported_kernels() {
  std::vector<Kernels> kernels{
      {Simd::scalar, {HWY_CHOOSE_FALLBACK(filter_2d), HWY_CHOOSE_FALLBACK(filter_3d)}}};
  const auto offer = [&](std::int64_t target, const Kernels& these) {
    if ((hwy::SupportedTargets() & HWY_TARGETS & target) != 0) kernels.push_back(these);
  };
  offer(HWY_NEON, {Simd::neon, {HWY_CHOOSE_NEON(filter_2d), HWY_CHOOSE_NEON(filter_3d)}});
#ifdef __x86_64__
  offer(HWY_AVX2, {Simd::avx2, {HWY_CHOOSE_AVX2(filter_2d), HWY_CHOOSE_AVX2(filter_3d)}});
  offer(HWY_AVX3, {Simd::avx512, {HWY_CHOOSE_AVX3(filter_2d), HWY_CHOOSE_AVX3(filter_3d)}});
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
