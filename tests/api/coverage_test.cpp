// How often the default 95% intervals hold the coefficients from which a table was drawn.
#include <doctest/doctest.h>

#include <cmath>

#include "bayeslogit/bayeslogit.hpp"
#include "harness/seeded.hpp"

namespace bayeslogit::testing {
namespace {

struct Truth {
  std::vector<double> slopes;
  std::size_t rows = 0;
  double correlation = 0;  // of any two columns
};

// Of the first `judged` slopes, over 150 tables.
double coverage_of(const Truth& truth, std::size_t judged) {
  constexpr int tables = 150;
  Seeded random(21);
  double covered = 0;
  for (int t = 0; t < tables; ++t) {
    std::vector<std::vector<double>> x(truth.slopes.size());
    std::vector<double> y;
    for (std::size_t n = 0; n < truth.rows; ++n) {
      const double shared = std::sqrt(truth.correlation) * random.normal();
      double log_odds = -0.5;
      for (std::size_t j = 0; j < x.size(); ++j)
        log_odds += truth.slopes[j] * x[j].emplace_back(shared + std::sqrt(1 - truth.correlation) * random.normal());
      y.push_back(random.chance(1 / (1 + std::exp(-log_odds))) ? 1 : 0);
    }
    std::vector<Column> columns{{"y", y}};
    for (std::size_t j = 0; j < x.size(); ++j) columns.push_back({"x" + std::to_string(j), x[j]});
    const auto found = train(Table::from_columns(columns), {.target = "y", .threads = 1}).coefficients();
    for (std::size_t j = 0; j < judged; ++j)
      covered += found[j + 1].lower < truth.slopes[j] && truth.slopes[j] < found[j + 1].upper ? 1 : 0;
  }
  return covered / tables / static_cast<double>(judged);
}

TEST_CASE("default intervals cover usual effects") { CHECK(coverage_of({{0.5, -0.3, 0, 0.8}, 200}, 4) >= 0.93); }

TEST_CASE("default intervals cover one strong effect among weak ones") {
  CHECK(coverage_of({{2.5, 0.3, 0, -0.3}, 200}, 1) >= 0.88);
}

TEST_CASE("default intervals cover a steep dose response") { CHECK(coverage_of({{6}, 200}, 1) >= 0.88); }

TEST_CASE("default intervals cover strong effects of collinear columns") {
  CHECK(coverage_of({{4, -4}, 300, 0.95}, 2) >= 0.88);
}

}  // namespace
}  // namespace bayeslogit::testing
