#include <algorithm>
#include "bayeslogit/likelihood/binomial.hpp"
#include "bayeslogit/prior/prior_term.hpp"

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

}  // namespace

SharedPriorTerm threshold_term(Index start, Index count, double mean, const BinomialLikelihood& link) {
  return std::make_shared<ThresholdTerm>(TermScale{start, count, mean, std::sqrt(link.latent_variance())}, link);
}

}  // namespace bayeslogit
