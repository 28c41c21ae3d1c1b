// ln p(data | w) + ln p(w): the density whose mode is the MAP and whose integral is the evidence.
// Under a prior N(m0, S0) its curvature is A = S0⁻¹ + Σ m y(1 − y) φφᵀ.
#pragma once

#include "bayeslogit/prior/prior.hpp"
#include "bayeslogit/rows/row_block.hpp"

namespace bayeslogit {

class LogPosterior : public LogDensity {
 public:
  // Each row counts `row_weight` times, so that a sample of the rows can stand for all of them.
  LogPosterior(const RowSource& rows, const Prior& prior, const Context& context, double row_weight = 1)
      : rows_(rows), prior_(prior), context_(context), row_weight_(row_weight) {}

  Quadratic at(const Vector& w, Derivatives derivatives) const override;
  std::optional<FactoredQuadratic> factored_at(const Vector& w) const override;
  bool is_negligible(const Vector& w, const Vector& step, double tolerance) const override;

 private:
  const RowSource& rows_;
  const Prior& prior_;
  const Context& context_;
  double row_weight_;
};

}  // namespace bayeslogit
