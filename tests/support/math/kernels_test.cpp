#include "bayeslogit/support/math/kernels.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "bayeslogit/support/parallel/block_store.hpp"
#include "harness/seeded.hpp"
#include "harness/vector_targets.hpp"

namespace bayeslogit::testing {
namespace {

using Values = std::vector<double>;

Values normals(Seeded& random, std::size_t count) {
  Values values(count);
  for (double& value : values) value = random.normal();
  return values;
}

Values padded_weights(Seeded& random, std::size_t rows) {
  Values weights(padded(rows));
  for (std::size_t n = 0; n < rows; ++n) weights[n] = random.chance(0.1) ? 0 : random.uniform();
  return weights;
}

// The padding holds large values, which must not count.
struct Features {
  Features(Seeded& random, std::size_t rows, std::size_t width) : rows(rows), width(width) {
    for (std::size_t j = 0; j < width; ++j) {
      storage.push_back(normals(random, rows));
      storage.back().resize(padded(rows), j % 2 == 0 ? 1e6 : -1e6);
      columns.push_back({storage.back().data(), random.normal()});
    }
  }
  double operator()(std::size_t n, std::size_t j) const { return columns[j].values[n] - columns[j].centre; }

  std::size_t rows;
  std::size_t width;
  std::vector<Values> storage;
  std::vector<kernels::Column> columns;
};

void on_each_shape(const std::function<void(const Features&, Seeded&)>& body) {
  constexpr std::size_t shapes[][2]{{1, 1},   {3, 2},   {7, 3},    {8, 4},   {9, 5},   {23, 7},
                                    {25, 13}, {255, 9}, {257, 25}, {512, 6}, {17, 131}};
  on_each_target([&] {
    Seeded random(1);
    for (const auto& shape : shapes) {
      INFO(shape[0], " rows, ", shape[1], " columns");
      body(Features(random, shape[0], shape[1]), random);
    }
  });
}

// Over the entries of `expected`, each relative to its size plus `floor`.
bool agree(const Values& found, const Values& expected, double tolerance = 1e-12, double floor = 1) {
  const auto near = [&](double a, double b) { return std::abs(a - b) <= tolerance * (floor + std::abs(b)); };
  return std::equal(expected.begin(), expected.end(), found.begin(), near);
}

TEST_CASE("add_linear and add_dots") {
  on_each_shape([](const Features& x, Seeded& random) {
    const Values w = normals(random, x.width);
    const Values v = padded_weights(random, x.rows);
    Values linear = normals(random, padded(x.rows));
    Values dots = normals(random, x.width);
    Values expected_linear(linear.begin(), linear.begin() + x.rows);
    Values expected_dots = dots;
    for (std::size_t n = 0; n < x.rows; ++n) {
      for (std::size_t j = 0; j < x.width; ++j) {
        expected_linear[n] += x(n, j) * w[j];
        expected_dots[j] += x(n, j) * v[n];
      }
    }
    kernels::add_linear(x.columns, w.data(), x.rows, linear.data());
    kernels::add_dots(x.columns, v.data(), x.rows, dots.data());
    CHECK(agree(linear, expected_linear));
    CHECK(agree(dots, expected_dots));
  });
}

TEST_CASE("add_gram") {
  on_each_shape([](const Features& x, Seeded& random) {
    const Values weights = padded_weights(random, x.rows);
    const std::size_t stride = x.width + 3;
    Values gram = normals(random, stride * x.width);
    Values expected = gram;
    kernels::add_gram(x.columns, weights.data(), x.rows, gram.data(), stride);
    for (std::size_t j = 0; j < x.width; ++j) {
      std::copy_n(&gram[j * stride], j, &expected[j * stride]);  // the upper triangle is unspecified
      for (std::size_t i = j; i < x.width; ++i) {
        for (std::size_t n = 0; n < x.rows; ++n) expected[j * stride + i] += weights[n] * x(n, i) * x(n, j);
      }
    }
    CHECK(agree(gram, expected));
  });
}

TEST_CASE("add_squared_norms") {
  on_each_shape([](const Features& x, Seeded& random) {
    const std::size_t height = (x.width + 3) / 4 * 4;
    Values triangle(height * x.width);
    for (std::size_t i = 0; i < x.width; ++i) std::ranges::copy(normals(random, i + 1), &triangle[i * x.width]);
    Values shift = normals(random, x.width * padded(x.rows));
    shift.resize(height * padded(x.rows));
    for (const bool shifted : {false, true}) {
      Values expected(x.rows, 1);
      for (std::size_t n = 0; n < x.rows; ++n) {
        for (std::size_t i = 0; i < x.width; ++i) {
          double entry = shifted ? shift[i * padded(x.rows) + n] : 0;
          for (std::size_t j = 0; j <= i; ++j) entry += triangle[i * x.width + j] * x(n, j);
          expected[n] += entry * entry;
        }
      }
      Values norms(padded(x.rows), 1);
      kernels::add_squared_norms(x.columns, triangle.data(), shifted ? shift.data() : nullptr, x.rows, norms.data());
      CHECK(agree(norms, expected));
      if (shifted) continue;
      const std::vector<float> rough(triangle.begin(), triangle.end());
      norms.assign(padded(x.rows), 1);
      kernels::add_rough_squared_norms(x.columns, rough.data(), x.rows, norms.data());
      CHECK(agree(norms, expected, 1e-5));
    }
  });
}

TEST_CASE("moments") {
  on_each_shape([](const Features& x, Seeded& random) {
    const Values weights = padded_weights(random, x.rows);
    for (std::size_t j = 0; j < x.width; ++j) {
      Values expected(2);
      for (std::size_t n = 0; n < x.rows; ++n) {
        expected[0] += weights[n] * x(n, j);
        expected[1] += weights[n] * x(n, j) * x(n, j);
      }
      const auto [least, greatest] = std::ranges::minmax(std::span(x.columns[j].values, x.rows));
      const kernels::Moments found = kernels::moments(x.columns[j], weights.data(), x.rows);
      CHECK(agree({found.sum, found.squares}, expected));
      CHECK(found.least == least);
      CHECK(found.greatest == greatest);
    }
  });
}

TEST_CASE("hashes") {
  on_each_shape([](const Features& x, Seeded& random) {
    const Values a = normals(random, padded(x.rows));
    std::vector<std::uint64_t> hashes(a.size(), 5);
    std::vector<std::uint64_t> points(a.size(), 9);
    kernels::add_hashes(a.data(), x.rows, 77, hashes.data(), 8191, points.data());
    for (std::size_t n = 0; n < x.rows; ++n) {
      const std::uint64_t keyed = std::bit_cast<std::uint64_t>(a[n]) ^ 77;
      REQUIRE(hashes[n] == 5 + keyed + (keyed >> 32) * (keyed & UINT32_MAX));
      REQUIRE(points[n] == 9 + std::bit_cast<std::uint64_t>(a[n]) * 8191);
    }
  });
}

TEST_CASE("add_product, for operands stored by column, by row and by neither") {
  constexpr std::size_t shapes[][3]{{1, 1, 1},    {3, 5, 0},    {4, 4, 8},  {13, 7, 9},
                                    {25, 9, 257}, {131, 5, 17}, {6, 123, 3}};
  on_each_target([&] {
    Seeded random(2);
    for (const auto& shape : shapes) {
      for (int orders = 0; orders < 9; ++orders) {
        INFO(shape[0], " by ", shape[1], ", depth ", shape[2], ", orders ", orders);
        const std::size_t depth = shape[2];
        const auto operand = [&](std::size_t rows, int order, Values& storage) {
          storage = normals(random, (order == 2 ? 2 : 1) * rows * depth);
          const std::size_t steps[][2]{{1, rows}, {depth, 1}, {2, 2 * rows}};
          return kernels::Strided{storage.data(), rows, depth, steps[order][0], steps[order][1]};
        };
        Values left;
        Values right;
        const kernels::Strided a = operand(shape[0], orders % 3, left);
        const kernels::Strided b = operand(shape[1], orders / 3, right);
        const std::size_t stride = a.rows + 1;
        Values out = normals(random, stride * b.rows);
        Values expected = out;
        for (std::size_t i = 0; i < a.rows; ++i) {
          for (std::size_t j = 0; j < b.rows; ++j) {
            for (std::size_t k = 0; k < depth; ++k) {
              expected[j * stride + i] -=
                  0.5 * left[i * a.row_step + k * a.column_step] * right[j * b.row_step + k * b.column_step];
            }
          }
        }
        kernels::add_product(-0.5, a, b, out.data(), stride);
        CHECK(agree(out, expected));
      }
    }
  });
}

TEST_CASE("the logistic kernels keep their relative precision in the tails") {
  on_each_shape([](const Features& x, Seeded& random) {
    const std::size_t rows = x.rows;
    for (const bool counts : {false, true}) {
      Values a = normals(random, padded(rows));
      Values events(padded(rows));
      Values trials(padded(rows));
      Values y;
      Values complement;
      Values residual;
      Values weight;
      double total = 0;
      for (std::size_t n = 0; n < rows; ++n) {
        a[n] *= random.pick({0.0, 1e-9, 1.0, 1.0, 5.0, 40.0, 500.0});
        trials[n] = counts ? random.pick({0.0, 0.25, 1.0, 7.0}) : 1;
        events[n] = trials[n] * (counts ? random.pick({0.0, 0.5, 1.0}) : random.pick({0.0, 1.0}));
        const long double odds = std::exp(static_cast<long double>(a[n]));
        y.push_back(odds / (1 + odds));
        complement.push_back(1 / (1 + odds));
        residual.push_back(events[n] - trials[n] * y[n]);
        weight.push_back(trials[n] * y[n] * complement[n]);
        total -= events[n] * std::log1p(1 / odds) + (trials[n] - events[n]) * std::log1p(odds);
      }
      Values first(padded(rows));
      Values second(padded(rows));
      const kernels::Outcomes outcomes{events.data(), trials.data(), rows};
      CHECK(agree({kernels::log_likelihood(a.data(), outcomes)}, {total}, 1e-13));
      CHECK(agree({kernels::logistic_terms(a.data(), outcomes, first.data(), second.data())}, {total}, 1e-13));
      CHECK(agree(first, residual, 1e-14));
      CHECK(agree(second, weight, 1e-14, 1e-290));
      kernels::sigmoids(a.data(), rows, first.data(), second.data());
      CHECK(agree(first, y, 1e-14, 1e-290));
      CHECK(agree(second, complement, 1e-14, 1e-290));
    }
  });
}

TEST_CASE("log_likelihood does not overflow its product of factors") {
  on_each_target([] {
    const Values zeros(20'000, 0);
    const Values ones(20'000, 1);
    CHECK(agree({kernels::log_likelihood(zeros.data(), {ones.data(), ones.data(), ones.size()})},
                {20'000 * std::log(0.5)}));
  });
}

TEST_CASE("logarithms") {
  on_each_shape([](const Features& x, Seeded& random) {
    Values values(padded(x.rows), 1);
    Values expected(x.rows);
    for (std::size_t n = 0; n < x.rows; ++n) {
      values[n] = std::exp(random.normal() * random.pick({1e-8, 1.0, 100.0}));
      expected[n] = std::log(values[n]);
    }
    Values found(padded(x.rows));
    kernels::logarithms(values.data(), x.rows, found.data());
    CHECK(agree(found, expected, 1e-14, 0));
  });
}

}  // namespace
}  // namespace bayeslogit::testing
