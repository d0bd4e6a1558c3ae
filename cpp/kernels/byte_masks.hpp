// The only code that names an instruction set's byte vectors.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/simd.hpp"

namespace gramfit {

static_assert(std::endian::native == std::endian::little);

using Bytes16 = std::uint8_t __attribute__((vector_size(16)));

// Bit i is the top bit of byte i.
template <typename Sixteen>
std::uint32_t top_bits(Sixteen bytes) {
#ifdef __x86_64__
  return _mm_movemask_epi8(std::bit_cast<__m128i>(bytes));
#else
  const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  const uint8x16_t bits = vandq_u8(vcltzq_s8(std::bit_cast<int8x16_t>(bytes)), weights);
  return vaddvq_u16(vreinterpretq_u16_u8(vzip1q_u8(bits, vextq_u8(bits, bits, 8))));
#endif
}

// Bit i says whether text[i] is `wanted`, for 64 bytes.
inline std::uint64_t find_in_64(const char* text, char wanted) {
#ifdef __AVX512BW__
  return _mm512_cmpeq_epi8_mask(load<__m512i>(text), _mm512_set1_epi8(wanted));
#elif defined(__AVX2__)
  const auto half = [=](Index offset) -> std::uint64_t {
    const __m256i same = _mm256_cmpeq_epi8(load<__m256i>(text + offset), _mm256_set1_epi8(wanted));
    return static_cast<std::uint32_t>(_mm256_movemask_epi8(same));
  };
  return half(0) | (half(32) << 32U);
#else
  std::uint64_t bits = 0;
  for (unsigned offset = 0; offset < 64; offset += 16) {
    const auto same = load<Bytes16>(text + offset) == static_cast<std::uint8_t>(wanted);
    bits |= std::uint64_t{top_bits(same)} << offset;
  }
  return bits;
#endif
}

// Whether every byte is 0 to 9.
inline bool are_digits(Bytes16 values) {
#ifdef __x86_64__
  return top_bits(_mm_adds_epu8(std::bit_cast<__m128i>(values), _mm_set1_epi8(127 - 9))) == 0;
#else
  return vmaxvq_u8(values) <= 9;
#endif
}

// The number that 16 digit values spell, the most significant first.
inline std::uint64_t digits_value(Bytes16 digits) {
  using Pairs = std::uint16_t __attribute__((vector_size(16)));
#ifdef __SSSE3__
  const auto pairs = std::bit_cast<Pairs>(
      _mm_maddubs_epi16(std::bit_cast<__m128i>(digits), _mm_set1_epi16(0x010a)));
#else
  const Pairs pairs = (std::bit_cast<Pairs>(digits) * 0x0a01) >> 8;
#endif
#ifdef __x86_64__
  const __m128i fours = _mm_madd_epi16(std::bit_cast<__m128i>(pairs), _mm_set1_epi32(0x10064));
  const __m128i eights = _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(0x12710));
  const auto both = static_cast<std::uint64_t>(_mm_cvtsi128_si64(eights));
#else
  const uint32x4_t fours = vpaddlq_u16(pairs * Pairs{100, 1, 100, 1, 100, 1, 100, 1});
  const uint32x4_t scaled = fours * uint32x4_t{10000, 1, 10000, 1};
  const std::uint64_t both = vgetq_lane_u64(vreinterpretq_u64_u32(vpaddq_u32(scaled, scaled)), 0);
#endif
  return ((both & 0xffffffffU) * 100'000'000) + (both >> 32U);
}

}  // namespace gramfit
