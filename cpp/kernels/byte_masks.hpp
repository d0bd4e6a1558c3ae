// The only code that names an instruction set's byte vectors.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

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

// Bit i is the parity of bits 0 to i.
inline std::uint64_t running_parity(std::uint64_t bits) {
#ifdef __PCLMUL__
  return _mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128(static_cast<std::int64_t>(bits)),
                                                _mm_set1_epi8(-1), 0));
#else
  for (unsigned shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
#endif
}

#ifdef __AVX512F__
inline constexpr int position_lanes = 16;
#else
inline constexpr int position_lanes = 8;
#endif
using Positions = std::int32_t __attribute__((vector_size(4 * position_lanes)));

// Writes base + i for each bit i that is set among the lowest `position_lanes`, and gives their
// count. Rubbish follows them, to the end of a vector.
inline int write_set_bits(std::uint64_t bits, const Positions& base, std::int32_t* out) {
  const auto lowest = static_cast<unsigned>(bits % (1U << position_lanes));
#ifdef __AVX512F__
  const __m512i all = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const Positions found =
      std::bit_cast<Positions>(_mm512_mask_compress_epi32(all, lowest, all)) + base;
  std::memcpy(out, &found, sizeof found);
  return std::popcount(lowest);
#else
  struct Table {
    alignas(Positions)
        std::array<std::array<std::int32_t, position_lanes>, 1U << position_lanes> positions;
    std::array<std::uint8_t, 1U << position_lanes> counts;
  };
  static constexpr Table table = [] {
    Table result{};
    for (unsigned each = 0; each < result.counts.size(); ++each) {
      for (unsigned rest = each; rest != 0; rest &= rest - 1) {
        result.positions[each][result.counts[each]++] = std::countr_zero(rest);
      }
    }
    return result;
  }();
  Positions found;
  std::memcpy(&found, table.positions[lowest].data(), sizeof found);
  found += base;
  std::memcpy(out, &found, sizeof found);
  return table.counts[lowest];
#endif
}

// Words have 8 bytes in each lane.
#ifdef __AVX512BW__
inline constexpr Index word_lanes = 8;
#define GRAMFIT_X86(operation) _mm512_##operation
#elif defined(__AVX2__)
inline constexpr Index word_lanes = 4;
#define GRAMFIT_X86(operation) _mm256_##operation
#else
inline constexpr Index word_lanes = 2;
#define GRAMFIT_X86(operation) _mm_##operation
#endif
using Words = std::uint64_t __attribute__((vector_size(8 * word_lanes)));
using Bytes = std::int8_t __attribute__((vector_size(8 * word_lanes)));

// The type that x86's intrinsics take.
template <typename Lanes>
auto as_native(Lanes values) {
  using Native = long long __attribute__((vector_size(sizeof(Bytes))));
  return std::bit_cast<Native>(values);
}

inline void store_words(void* to, Words words) { std::memcpy(to, &words, sizeof words); }

// Each lane's bytes, as unsigned.
inline Words sum_bytes(Bytes bytes) {
#ifdef __x86_64__
  return std::bit_cast<Words>(GRAMFIT_X86(sad_epu8)(as_native(bytes), as_native(Bytes{})));
#else
  return std::bit_cast<Words>(
      vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(std::bit_cast<uint8x16_t>(bytes)))));
#endif
}

// Fills each lane with its first byte.
inline Bytes repeat_low_byte(Words words) {
#if defined(__x86_64__) && !defined(__SSSE3__)
  const __m128i low = std::bit_cast<__m128i>(words & 0xff);
  return std::bit_cast<Bytes>(
      _mm_shufflehi_epi16(_mm_shufflelo_epi16(low | _mm_slli_epi16(low, 8), 0), 0));
#else
  return []<std::size_t... Byte>(Bytes bytes, std::index_sequence<Byte...>) -> Bytes {
    return __builtin_shufflevector(bytes, bytes, (Byte / 8 * 8)...);
  }(std::bit_cast<Bytes>(words), std::make_index_sequence<sizeof(Bytes)>());
#endif
}

// The number that each lane's 8 digit values spell, the most significant first.
inline Words eight_digits(Bytes digits) {
  using Pairs = std::uint16_t __attribute__((vector_size(sizeof(Bytes))));
  using Fours = std::uint32_t __attribute__((vector_size(sizeof(Bytes))));
#ifdef __AVX2__
  const auto pairs = GRAMFIT_X86(maddubs_epi16)(as_native(digits), as_native(Pairs{} + 0x010a));
#else
  const Pairs pairs = (std::bit_cast<Pairs>(digits) * 0x0a01) >> 8;
#endif
#ifdef __x86_64__
  const auto fours =
      std::bit_cast<Words>(GRAMFIT_X86(madd_epi16)(as_native(pairs), as_native(Fours{} + 0x10064)));
  return std::bit_cast<Words>(
      GRAMFIT_X86(madd_epi16)(as_native(fours | (fours >> 16)), as_native(Words{} + 0x12710)));
#else
  const Fours fours = vpaddlq_u16(pairs * Pairs{100, 1, 100, 1, 100, 1, 100, 1});
  return std::bit_cast<Words>(vpaddlq_u32(fours * Fours{10000, 1, 10000, 1}));
#endif
}

#undef GRAMFIT_X86

}  // namespace gramfit
