#include "bayeslogit/inference/laplace/warm_start.hpp"

#include "bayeslogit/support/optimize/newton.hpp"

namespace bayeslogit {

WarmStart WarmStart::from(const Gaussian& near, Places near_weights, Places weights, const Context& context) {
  std::vector<Index> before;
  std::vector<Index> after;
  before.reserve(weights.size());
  after.reserve(weights.size());
  for (Index i = 0, j = 0; i < std::ssize(near_weights) && j < std::ssize(weights);) {
    const Index order = near_weights[i] - weights[j];
    if (order == 0) {
      before.push_back(i);
      after.push_back(j);
    }
    if (order <= 0) ++i;
    if (order >= 0) ++j;
  }
  WarmStart start{Vector::Zero(std::ssize(weights))};
  start.point(Places(after)) = near.mean(Places(before));
  if (before.size() == near_weights.size()) return start;

  // A[kept, kept]⁻¹·(A·mean)[kept]
  const Matrix rows = near.covariance->dense().lower()(Places(before), Eigen::seqN(0, near.size()));
  SharedCovariance factor = dense_covariance(Cholesky::of(product(rows, rows.transpose()), context));
  if (factor) start.point(Places(after)) = factor->solve(rows * near.covariance->dense().times_upper(near.mean));
  if (after.size() == weights.size()) start.covariance = std::move(factor);
  return start;
}

bool WarmStart::converge(const LogDensity& density, int renewals) {
  constexpr int most_steps = 30;
  const double steps_worth_a_hessian = 4 + static_cast<double>(point.size()) / 6;
  const auto expand = [&](const Vector& w, bool renew) {
    Quadratic local = density.at(w, renew ? Derivatives::second : Derivatives::first);
    if (renew) covariance = std::move(*local.negative_hessian).factor(Context::serial());
    return local;
  };
  if (!covariance && renewals == 0) return false;
  Quadratic here = expand(point, !covariance);
  double last_decrement = 0;  // with this Hessian
  for (int steps = 0; steps < most_steps && covariance; ++steps) {
    const Vector step = covariance->solve(here.gradient);
    const double slope = here.gradient.dot(step);
    const double decrement = std::sqrt(slope);
    // Each step cuts the decrement by about the same factor, so where the next will land need not be tried.
    const double rate = last_decrement > 0 ? decrement / last_decrement : 1;
    if (1.5 * rate * decrement < search_tolerance) {
      point += step;
      return true;
    }
    const bool renew = last_decrement > 0 && !(decrement * std::pow(rate, steps_worth_a_hessian) < search_tolerance);
    if (renew && renewals-- == 0) return false;
    Quadratic there = expand(point + step, renew);
    if (!gains_enough(here.value, slope, there.value, there.gradient.dot(step))) return false;
    point += step;
    here = std::move(there);
    last_decrement = renew ? 0 : decrement;
  }
  return false;
}

}  // namespace bayeslogit
