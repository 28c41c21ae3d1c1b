// Sums from the grid, and the links' vector kernels, against the textbook in extended precision.

#include "bayeslogit/inference/likelihood/predictor_grid.hpp"

#include <cmath>

#include "bayeslogit/inference/likelihood/links.hpp"
#include "harness/seeded.hpp"
#include "harness/vector_targets.hpp"

namespace bayeslogit::grids {
namespace {

// F(a), or else 1 − F(a).
long double tail_of(const BinomialLikelihood& link, long double a, bool event = true) {
  if (link.link_name() == "cloglog") return event ? -std::expm1(-std::exp(a)) : std::exp(-std::exp(a));
  if (!event) a = -a;
  return link.link_name() == "logit" ? 1 / (1 + std::exp(-a)) : std::erfc(-a / std::sqrt(2.0L)) / 2;
}

// Over a ~ N(mean, sd²), by a rule far finer than the product's.
double mean_tail_of(const BinomialLikelihood& link, double mean, double sd, bool event = true) {
  long double sum = 0;
  long double total = 0;
  for (int i = -900; i <= 900; ++i) {
    const double z = i / 60.0;
    sum += std::exp(-z * z / 2) * tail_of(link, mean + sd * z, event);
    total += std::exp(-z * z / 2);
  }
  return static_cast<double>(sum / total);
}

TEST_CASE("each link's probabilities keep their digits in both tails") {
  testing::on_each_target([] {
    RowValues a;
    RowValues p;
    RowValues complement;
    for (std::size_t n = 0; n < block_rows; ++n) a[n] = std::sinh((static_cast<double>(n) - 255) / 50);
    a.front() = -1e300;
    a.back() = 1e300;
    for (const BinomialLikelihood* link : all_links()) {
      link->probabilities(a.data(), block_rows, p.data(), complement.data());
      for (std::size_t n = 0; n < block_rows; ++n) {
        for (const bool event : {true, false}) {
          INFO(link->link_name(), " at ", a[n]);
          const auto wanted = static_cast<double>(tail_of(*link, a[n], event));
          // Rounding a moves ln p by about that much.
          const double slack = 2e-14 + 4e-16 * std::abs(std::log(wanted + 1e-300));
          CHECK(std::abs((event ? p : complement)[n] - wanted) <= slack * wanted + 1e-300);
        }
      }
    }
  });
}

TEST_CASE("the links' kernels agree with the textbook's logarithm, and with the scalar derivatives") {
  testing::on_each_target([] {
    for (const BinomialLikelihood* link : {&probit_likelihood(), &cloglog_likelihood()}) {
      for (int i = -60; i <= 60; ++i) {
        const std::array<double, padded(1)> a{std::sinh(i / 7.0)};
        for (const int event : {0, 1}) {
          INFO(link->link_name(), " at ", a[0], ", outcome ", event);
          const std::array<double, padded(1)> events{static_cast<double>(event)};
          const std::array<double, padded(1)> trials{1};
          std::array<double, padded(1)> score;
          std::array<double, padded(1)> weight;
          const double value =
              link->log_likelihood(a.data(), {events.data(), trials.data(), 1}, score.data(), weight.data());
          const auto is_near = [](double x, long double y) { return std::abs(x - y) <= 1e-10 * std::abs(y) + 1e-300; };
          const long double p = tail_of(*link, a[0], event == 1);
          if (p > 1e-300) CHECK(is_near(value, p < 0.5 ? std::log(p) : std::log1p(-tail_of(*link, a[0], event == 0))));
          // A cavity without variance leaves the scalar terms.
          const OutcomeSide side{0, event == 1 ? 1.0 : -1.0, 1};
          const double b = side.sign * a[0];
          const double variance = 0;
          TiltedMoments wanted;
          link->tilt({&side, 1}, &b, &variance, &wanted);
          CHECK(is_near(value, wanted.log_mass));
          CHECK(is_near(score[0], side.sign * wanted.gradient));
          CHECK(is_near(weight[0], wanted.negative_hessian));
        }
      }
    }
  });
}

TEST_CASE("the mean of the cloglog link over a normal agrees with quadrature") {
  const BinomialLikelihood& link = cloglog_likelihood();
  for (const double sd : {0.1, 0.3, 0.5, 1.0, 2.5, 6.9}) {
    for (const double mean : {-30.0, -6.0, -1.0, 0.5, 2.0, 3.0}) {
      INFO(mean, " ± ", sd);
      const std::array<double, padded(1)> means{mean};
      const std::array<double, padded(1)> variances{sd * sd};
      std::array<double, padded(1)> p;
      std::array<double, padded(1)> complement;
      link.expected_probabilities(means.data(), variances.data(), 1, p.data(), complement.data());
      CHECK(std::abs(p[0] / mean_tail_of(link, mean, sd) - 1) < 1e-6);
      CHECK(std::abs(complement[0] / mean_tail_of(link, mean, sd, false) - 1) < 1e-5);
    }
  }
}

TEST_CASE("a grid gives the rows' sum at any shift") {
  testing::on_each_target([] {
    testing::Seeded random(1);
    for (const BinomialLikelihood* link : all_links()) {
      const LinkTable table(*link);
      PredictorGrid grid;
      for (const std::size_t rows : {1, 7, 65, 512}) {
        RowValues a;
        RowValues weights{};
        a.fill(1e6);  // the padding must not count
        for (std::size_t n = 0; n < rows; ++n) std::tie(a[n], weights[n]) = std::pair(2 * random.normal(), 1 + n % 3);
        const double sign = rows == 65 ? -1 : 1;
        grid.spread(table, a, sign, 0, weights, rows);
        for (const double shift : {0.0, -0.37, 1.0, 2.9, -5.3, 60.0}) {
          INFO(link->link_name(), ", ", rows, " rows, shift ", shift);
          long double wanted = 0;
          for (std::size_t n = 0; n < rows; ++n) wanted += weights[n] * tail_of(*link, sign * a[n] + shift);
          CHECK(std::abs(grid.sum(shift) - wanted) < 1e-9 * static_cast<double>(rows));
        }
      }
    }
  });
}

TEST_CASE("a grid averages over a normal, and declines what it cannot hold") {
  const RowValues weights{0.25, 0.75};
  for (const BinomialLikelihood* link : all_links()) {
    const LinkTable table(*link);
    PredictorGrid grid;
    for (const double sd : {1e-9, 0.05, 0.5, 0.7, 4.0}) {
      INFO(link->link_name(), ", sd ", sd);
      grid.spread(table, {-2.2, 0.4}, 1, sd * sd, weights, 2);
      const double wanted = 0.25 * mean_tail_of(*link, -1.9, sd) + 0.75 * mean_tail_of(*link, 0.7, sd);
      CHECK(std::abs(grid.sum(0.3) - wanted) < 1e-8);
    }
    for (const double shift : {-1e3, 1e300, double{NAN}}) CHECK(std::isnan(grid.sum(shift)));
    for (const RowValues& a : {RowValues{0, 100}, RowValues{0, NAN}, RowValues{0, -HUGE_VAL}, RowValues{1e30, 1e30}}) {
      grid.spread(table, a, 1, 0, weights, 2);
      CHECK(std::isnan(grid.sum(0)));
    }
  }
}

}  // namespace
}  // namespace bayeslogit::grids
