#include "bayeslogit/inference/prior/prior.hpp"

#include <algorithm>

namespace bayeslogit {
namespace {

// Replaces the term's rows of γ by the gradients in γ, after showing each u to `visit`.
template <class Visit>
void add_term(const PriorTerm& term, Eigen::Ref<Matrix> gamma, Eigen::Ref<Vector> values, const Visit& visit) {
  const TermScale& scale = term.scale();
  auto u = gamma.middleRows(scale.start, scale.size);
  u.array() -= scale.mean;
  scale.whiten(u);
  visit(u);
  term.add_log_densities(u, values);
  scale.whiten(u);
}

void add_terms(const LinearMap& coordinates, std::span<const SharedPriorTerm> terms, const Vector& w, Quadratic& sum) {
  Vector gamma = coordinates * w;
  Eigen::Map<Vector> value(&sum.value, 1);
  for (const SharedPriorTerm& term : terms) {
    add_term(*term, gamma, value, [&](const auto& u) {
      if (sum.negative_hessian) term->add_negative_hessian(u, coordinates, *sum.negative_hessian);
    });
  }
  sum.gradient += coordinates.transpose() * gamma;
}

void add_terms(const LinearMap& coordinates, std::span<const SharedPriorTerm> terms, const Matrix& weights,
               LogDensities& sums) {
  Matrix gamma = coordinates * weights;
  for (const SharedPriorTerm& term : terms) add_term(*term, gamma, sums.values, [](const auto&) {});
  if (sums.gradients.size() > 0) sums.gradients.noalias() += coordinates.transpose() * gamma;
}

}  // namespace

LinearMap threshold_gaps(Index size, Index count) {
  LinearMap gaps(count, size);
  for (Index k = 0; k < count; ++k) {
    if (k > 0) gaps.insert(k, size - count + k - 1) = -1;
    gaps.insert(k, size - count + k) = 1;
  }
  return gaps;
}

Prior Prior::keeping_order(const Gaussian& earlier, double kept, std::span<const double> grade_trials) const {
  const Index count = std::ssize(grade_trials) - 2;
  if (count < 1) return *this;
  const LinearMap earlier_gaps = threshold_gaps(earlier.size(), count);
  const Vector means = earlier_gaps * earlier.mean;
  Vector cases = kept * means.cwiseQuotient(earlier.covariance->sds(earlier_gaps, Context::serial())).cwiseAbs2();
  // Only a case keeps a mode off the boundary. With one, the mode is where the mean is with none.
  for (Index k = 0; k < count; ++k) cases[k] = std::max(cases[k], grade_trials[k + 1] > 0 ? 0.0 : 1.0);
  Prior ordered = *this;
  ordered.gaps_ = threshold_gaps(coordinates_.cols(), count);
  ordered.gap_term_ = gap_term(means, std::move(cases));
  return ordered;
}

bool Prior::is_normal() const { return is_proper() && std::ranges::all_of(terms_, &PriorTerm::is_normal); }

Prior Prior::as_normal() const {
  Prior normal = *this;
  for (SharedPriorTerm& term : normal.terms_) {
    if (!term->is_normal()) term = normal_term(term->scale());
  }
  return normal;
}

void Prior::add_to(Quadratic& sum, const Vector& w) const {
  if (!is_proper()) return;
  sum.value += log_constant_;
  add_terms(coordinates_, terms_, w, sum);
  if (gap_term_) add_terms(gaps_, {&gap_term_, 1}, w, sum);
}

void Prior::add_to_each(LogDensities& sums, const Matrix& weights) const {
  if (!is_proper()) return;
  sums.values.array() += log_constant_;
  add_terms(coordinates_, terms_, weights, sums);
  if (gap_term_) add_terms(gaps_, {&gap_term_, 1}, weights, sums);
}

double Prior::log_density(const Vector& w) const {
  Quadratic sum{0, Vector::Zero(w.size())};
  add_to(sum, w);
  return sum.value;
}

Matrix Prior::standardise(const Matrix& columns) const {
  Matrix u = coordinates_ * columns;
  for (const SharedPriorTerm& term : terms_)
    term->scale().whiten(u.middleRows(term->scale().start, term->scale().size));
  return u;
}

}  // namespace bayeslogit
