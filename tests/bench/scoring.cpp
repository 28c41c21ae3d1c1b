// Times a bound scorer on a model of 50 coefficients, beside a plain dot product and sigmoid, and counts its
// allocations.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <random>

#include "bayeslogit/bayeslogit.hpp"

namespace {

std::atomic<std::size_t> allocations = 0;

constexpr std::size_t columns = 49;
constexpr std::size_t training_rows = 2'000;
constexpr std::size_t new_rows = 500;  // few enough to stay in the cache, as a request that has just arrived would be

struct Cost {
  double nanoseconds = HUGE_VAL;
  double allocations = 0;
  double mean_p = 0;
};

template <class Score>
Cost cost_of_a_row(const Score& score) {
  constexpr int rounds = 400;
  Cost cost;
  const std::size_t before = allocations;
  for (int round = 0; round < rounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    double sum = 0;
    for (std::size_t n = 0; n < new_rows; ++n) sum += score(n);
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    cost.nanoseconds = std::min(cost.nanoseconds, time.count() / new_rows);
    cost.mean_p += sum / new_rows / rounds;
  }
  cost.allocations = static_cast<double>(allocations - before) / rounds / new_rows;
  return cost;
}

}  // namespace

// Both operator new and Eigen end here.
extern "C" void* __libc_malloc(std::size_t size);  // NOLINT: glibc's name for its own malloc.
extern "C" void* malloc(std::size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}

int main() {
  std::mt19937_64 engine(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same data every time.
  const auto normals = [&](std::size_t count) {
    std::vector<double> values(count);
    std::ranges::generate(values, [&] { return std::normal_distribution()(engine); });
    return values;
  };
  std::vector<std::string> names;
  std::vector<bayeslogit::Column> table;
  std::vector<double> y = normals(training_rows);
  for (std::size_t j = 0; j < columns; ++j) {
    const std::vector<double> x = normals(training_rows);
    for (std::size_t n = 0; n < training_rows; ++n) y[n] += x[n] / 10;
    table.push_back({names.emplace_back("a predictor with the number " + std::to_string(j)), x});
  }
  for (double& outcome : y) outcome = outcome > 0 ? 1 : 0;
  table.push_back({"y", y});
  const bayeslogit::Model model = bayeslogit::train(bayeslogit::Table::from_columns(table), {.target = "y"});

  std::vector<double> w;
  for (const bayeslogit::Coefficient& coefficient : model.coefficients()) w.push_back(coefficient.mean);
  const std::vector<double> x = normals(new_rows * columns);
  const std::vector<bayeslogit::Value> values(x.begin(), x.end());
  const auto row_of = [](const auto& all, std::size_t n) { return std::span(all).subspan(n * columns, columns); };
  const Cost plain = cost_of_a_row([&](std::size_t n) {
    return 1 / (1 + std::exp(-std::inner_product(w.begin() + 1, w.end(), row_of(x, n).begin(), w[0])));
  });
  const auto show = [&](const char* work, const Cost& cost) {
    std::printf("%s\t%.0f\t%.1f\t%.0f\t%.6f\n", work, cost.nanoseconds, cost.nanoseconds / plain.nanoseconds,
                cost.allocations, cost.mean_p);
  };
  std::puts("Scoring one row\tns\tTimes the dot product\tAllocations\tMean p");
  show("A dot product and a sigmoid", plain);
  bayeslogit::Scorer mode = model.scorer(names, {.predictive = bayeslogit::Predictive::map, .level = std::nullopt});
  bayeslogit::Scorer full = model.scorer(names);
  show("The mode's probability, from doubles", cost_of_a_row([&](std::size_t n) { return mode(row_of(x, n)).p; }));
  show("The mode's probability, from Values", cost_of_a_row([&](std::size_t n) { return mode(row_of(values, n)).p; }));
  show("The mean and its interval, from Values",
       cost_of_a_row([&](std::size_t n) { return full(row_of(values, n)).p; }));
  bayeslogit::Scorer general = model.scorer(names, {.draws = 1});
  show("The same with a draw, by the general route",
       cost_of_a_row([&](std::size_t n) { return general(row_of(values, n)).p; }));
}
