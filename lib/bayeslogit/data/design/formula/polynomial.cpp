#include "bayeslogit/data/design/formula/polynomial.hpp"

#include <utility>

namespace bayeslogit {

double Polynomial::operator()(double x) const {
  double before = 0;
  double value = 1;
  for (std::size_t j = 0; j < shifts.size(); ++j)
    before = std::exchange(value, (x - centre - shifts[j]) * value - ratios[j] * before);
  return value;
}

std::vector<double> Polynomial::coefficients() const {
  std::vector<double> before(shifts.size() + 1);
  std::vector<double> current = before;
  current.front() = 1;
  for (std::size_t j = 0; j < shifts.size(); ++j) {
    for (std::size_t i = 0; i <= j + 1; ++i)
      before[i] = (i > 0 ? current[i - 1] : 0) - (centre + shifts[j]) * current[i] - ratios[j] * before[i];
    before.swap(current);
  }
  return current;
}

// The Stieltjes procedure: shifts[j] = Σ u·p(j)² / Σ p(j)², and ratios[j] = Σ p(j)² / Σ p(j − 1)².
std::optional<Polynomial> fit_polynomial(const WeightedScan& scan, double centre, int degree,
                                         const Communicator& communicator) {
  constexpr double rounding = 1e-20;  // of a ratio, as a share of the first, which is the column's variance
  Polynomial polynomial{centre};
  double last_squares = 0;
  for (int j = 0;; ++j) {
    std::vector<double> sums(2);
    scan([&](WeightedBatch batch) {
      for (const auto& [x, weight] : batch) {
        const double value = polynomial(x);
        sums[0] += weight * value * value;
        sums[1] += weight * value * value * (x - centre);
      }
    });
    communicator.sum(sums);
    const double ratio = j == 0 ? 0 : sums[0] / last_squares;
    if (j > 1 && ratio < rounding * polynomial.ratios[1]) return std::nullopt;
    if (j == degree) return polynomial;
    polynomial.shifts.push_back(sums[1] / sums[0]);
    polynomial.ratios.push_back(ratio);
    last_squares = sums[0];
  }
}

}  // namespace bayeslogit
