#include <algorithm>
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/inference/prior/prior_term.hpp"

namespace bayeslogit {

// p(c) = (K − 1)! Π F′(ck), on c1 < c2 < …. The scale is the sd of F, so that u is about standard.

namespace {

class ThresholdTerm : public PriorTerm {
 public:
  ThresholdTerm(TermScale scale, const BinomialLikelihood& link) : PriorTerm(std::move(scale)), link_(link) {
    for (Index k = 2; k <= this->scale().size; ++k) log_constant_ += std::log(static_cast<double>(k));
  }

  bool is_normal() const override { return true; }
  double standard_quantile(double p) const override { return link_.predictor_at_odds(p / (1 - p)) / scale().sd; }

  void add_log_densities(Eigen::Ref<Matrix> u, Eigen::Ref<Vector> values) const override {
    for (Index j = 0; j < u.cols(); ++j) {
      values[j] += std::ranges::is_sorted(std::span(&u(0, j), u.rows())) ? log_constant_ : -HUGE_VAL;
      for (Index k = 0; k < u.rows(); ++k) {
        const LogTerm term = link_.log_density(u(k, j) * scale().sd);
        values[j] += term.value;
        u(k, j) = term.score * scale().sd;
      }
    }
  }

  void add_negative_hessian(const Vector& u, const LinearMap& coordinates, Precision& sum) const override {
    const Vector roots = u.unaryExpr([&](double x) { return std::sqrt(link_.log_density(x * scale().sd).weight); });
    sum.add({coordinates, scale().start, scale().size, [&](Eigen::Ref<Vector> x) { x.array() *= roots.array(); }});
  }

 private:
  const BinomialLikelihood& link_;
  double log_constant_ = 0;
};

// With r = g / mean below 1, n [ln r − (r − 1) + (r − 1)²/2].
class GapTerm : public PriorTerm {
 public:
  GapTerm(Vector means, Vector cases)
      : PriorTerm({.size = means.size()}), means_(std::move(means)), cases_(std::move(cases)) {}

  double standard_quantile(double /*p*/) const override { return NAN; }  // it is a factor, and no density

  void add_log_densities(Eigen::Ref<Matrix> u, Eigen::Ref<Vector> values) const override {
    for (Index j = 0; j < u.cols(); ++j) {
      for (Index k = 0; k < u.rows(); ++k) {
        const double r = std::min(u(k, j) / means_[k], 1.0);
        values[j] += r > 0 ? cases_[k] * (std::log(r) + (r - 1) * (r - 3) / 2) : -HUGE_VAL;
        u(k, j) = r > 0 ? cases_[k] * (r - 1) * (r - 1) / r / means_[k] : 0;
      }
    }
  }

  void add_negative_hessian(const Vector& u, const LinearMap& coordinates, Precision& sum) const override {
    const Eigen::ArrayXd excess = u.array().square().inverse() - means_.array().square().inverse();
    const Eigen::ArrayXd roots = (u.array() > 0).select((cases_.array() * excess.max(0)).sqrt(), 0);
    sum.add({coordinates, 0, u.size(), [&](Eigen::Ref<Vector> x) { x.array() *= roots; }});
  }

 private:
  Vector means_;
  Vector cases_;
};

}  // namespace

SharedPriorTerm gap_term(Vector means, Vector cases) {
  return std::make_shared<GapTerm>(std::move(means), std::move(cases));
}

SharedPriorTerm threshold_term(Index start, Index count, double mean, const BinomialLikelihood& link) {
  return std::make_shared<ThresholdTerm>(TermScale{start, count, mean, std::sqrt(link.latent_variance())}, link);
}

}  // namespace bayeslogit
