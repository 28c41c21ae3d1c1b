#include "bayeslogit/prior/prior.hpp"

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

}  // namespace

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
  Vector gamma = coordinates_ * w;
  Eigen::Map<Vector> value(&sum.value, 1);
  for (const SharedPriorTerm& term : terms_) {
    add_term(*term, gamma, value, [&](const auto& u) {
      if (sum.negative_hessian) term->add_negative_hessian(u, coordinates_, *sum.negative_hessian);
    });
  }
  sum.gradient += coordinates_.transpose() * gamma;
}

void Prior::add_to_each(LogDensities& sums, const Matrix& weights) const {
  if (!is_proper()) return;
  Matrix gamma = coordinates_ * weights;
  for (const SharedPriorTerm& term : terms_) add_term(*term, gamma, sums.values, [](const auto&) {});
  if (sums.gradients.size() > 0) sums.gradients.noalias() += coordinates_.transpose() * gamma;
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
