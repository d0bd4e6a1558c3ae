// Prints the bytes that this machine reads in a second, and its floating-point operations in one.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "kernels/simd.hpp"

namespace {

using gramfit::Index;
using gramfit::lanes;
using gramfit::Vector;

// The least time in which every thread does `work`. Its result is kept so that it is computed.
template <typename Work>
double best_time(Index threads, Work work) {
  double best = 1e9;
  for (int run = 0; run < 15; ++run) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::thread> pool;
    for (Index i = 0; i < threads; ++i) {
      pool.emplace_back([&, i] { [[maybe_unused]] const volatile double kept = work(i); });
    }
    for (std::thread& thread : pool) thread.join();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
  }
  return best;
}

template <std::size_t Count>
double total(const std::array<Vector, Count>& sums) {
  Vector all{};
  for (const Vector& sum : sums) all += sum;
  return gramfit::sum_lanes(all);
}

// A core has more loads in flight on several streams than on one, so the best count is reported.
template <Index Streams>
double bandwidth(Index threads, const std::vector<double>& values) {
  const Index length = std::ssize(values) / threads / Streams / lanes * lanes;
  const double time = best_time(threads, [&](Index thread) {
    const double* first = values.data() + (thread * Streams * length);
    std::array<Vector, Streams> sums{};
    for (Index i = 0; i < length; i += lanes) {
      for (Index j = 0; j < Streams; ++j) sums[j] += gramfit::load(first + (j * length) + i);
    }
    return total(sums);
  });
  return sizeof(double) * threads * Streams * length / time;
}

double flops(Index threads) {
  constexpr Index steps = 5'000'000;
  constexpr Index chains = gramfit::vector_registers * 3 / 4;
  const double time = best_time(threads, [](Index thread) {
    const Vector factor = gramfit::broadcast(1.0 / (thread + 2));
    std::array<Vector, chains> sums;
    for (Index j = 0; j < chains; ++j) sums[j] = gramfit::broadcast(j);
    for (Index i = 0; i < steps; ++i) {
#pragma GCC unroll 32
      for (Vector& sum : sums) sum = gramfit::multiply_add(sum, factor, factor);
    }
    return total(sums);
  });
  return 2.0 * threads * steps * chains * lanes / time;
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const Index threads = std::stoi(arguments[1]);
  const std::vector<double> values(std::stoll(arguments[2]) / sizeof(double), 1.0);
  std::printf("%g %g\n",
              std::max({bandwidth<1>(threads, values), bandwidth<2>(threads, values),
                        bandwidth<4>(threads, values), bandwidth<8>(threads, values)}),
              flops(threads));
}
