#include "bayeslogit/inference/diagnostics/outcomes_left_out.hpp"

#include "bayeslogit/inference/rows/fold.hpp"
#include "bayeslogit/support/linalg/cholesky.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {
namespace {

ScoreSums trials_left_out(const RowSource& rows, const ClassLikelihood& likelihood, const Gaussian& q,
                          const Vector& mode, const Context& context, ScoreSums::Keep keep) {
  const PredictorCovariances covariances = likelihood.covariances(*q.covariance, rows.shape(), context);
  const auto add = [&](ScoreSums& sums, const RowBlock& block, std::size_t) {
    thread_local PredictorMoments moments;
    thread_local PredictorTerms terms;
    thread_local Matrix p;
    likelihood.predictors(block, q.mean, moments.mean);
    covariances(block, moments);
    const Eigen::ArrayXd removed = Eigen::ArrayXd::Map(block.trials, moments.mean.rows()).min(1);
    RowBlock one_trial = block;
    one_trial.trials = removed.data();
    likelihood.terms(one_trial, mode, terms);
    take_out_terms(terms, moments);
    likelihood.expected_probabilities(moments, block.rows, Averaging::rough, p);
    score_classes(likelihood, block, p, moments.mean, sums);
  };
  return fold(rows, context, 2 * hessian_cost(rows.shape()), ScoreSums(keep), add);
}

}  // namespace

// V ← V + Vr·rᵀV / (1 − rᵀVr) for each root r, and then μ ← μ − Vg, for all rows at once.
void take_out_terms(const PredictorTerms& terms, PredictorMoments& moments) {
  Eigen::ArrayXXd image(moments.mean.rows(), moments.size());
  Eigen::ArrayXd factor;
  for (const Matrix& root : terms.roots) {
    moments.apply_covariance(root, image);
    // Under a flat prior one row may be all that fixes a weight, and then nothing is left.
    factor = (1 - (image * root.array()).rowwise().sum()).max(1e-12).inverse();
    for (Index i = 0; i < moments.size(); ++i) {
      for (Index j = 0; j <= i; ++j) moments.between(i, j) += factor * image.col(i) * image.col(j);
    }
  }
  moments.apply_covariance(terms.score, image);
  moments.mean -= image.matrix();
}

// Where the posterior is standard and H = RRᵀ, (I − H)⁻¹ = I + R(I − RᵀR)⁻¹Rᵀ, and RᵀR is small.
std::vector<UnitRemoval> take_out_units(const UnitTerms& terms, const Covariance& covariance) {
  std::vector<UnitRemoval> removals(terms.log_p.size());
  if (terms.scores.size() == 0) return removals;
  const Matrix scores = covariance.whiten_each_gradient(terms.scores.transpose(), Context::serial());
  const Matrix roots = covariance.whiten_each_gradient(terms.roots.transpose(), Context::serial());
  for (Index unit = 0; unit < scores.cols(); ++unit) {
    const auto own = roots.middleCols(terms.first_roots[unit], terms.roots_of(unit).rows());
    Matrix kept = -own.transpose().lazyProduct(own);
    kept.diagonal().array() += 1 + 1e-9;  // as above, nothing may be left
    const std::optional<Cholesky> factor = Cholesky::of(std::move(kept));
    removals[unit] = {-HUGE_VAL, HUGE_VAL};
    if (!factor) continue;
    const Vector step =
        scores.col(unit) + own.lazyProduct(factor->solve(own.transpose().lazyProduct(scores.col(unit))));
    removals[unit] = {(factor->log_determinant() - step.dot(scores.col(unit))) / 2, step.norm()};
  }
  return removals;
}

void score_classes(const ClassLikelihood& likelihood, const RowBlock& block, const Matrix& p, const Matrix& eta,
                   ScoreSums& sums) {
  RowValues own;
  own.fill(1);
  for (std::size_t n = 0; n < block.rows; ++n) own[n] = p(static_cast<Index>(n), static_cast<Index>(block.classes[n]));
  RowValues logs;
  kernels::logarithms(own.data(), block.rows, logs.data());
  for (Index n = 0; n < static_cast<Index>(block.rows); ++n) {
    if (std::isnan(own[n])) continue;
    const auto c = static_cast<Index>(block.classes[n]);
    if (own[n] < 1e-290) logs[n] = likelihood.log_probability(eta.row(n), c);
    sums.add_outcome(logs[n], squared_miss(p.row(n), c), block.trials[n], block.events[n] > 0);
  }
}

ScoreSums leave_one_out(const RowSource& rows, const Likelihood& likelihood, const Posterior& posterior,
                        const Vector& mode, const Context& context, ScoreSums::Keep keep) {
  if (posterior.has_draws()) return left_out_from_draws(rows, likelihood, posterior.draws, context, keep);
  if (const ClassLikelihood* classes = likelihood.by_row())
    return trials_left_out(rows, *classes, posterior.gaussian, mode, context, keep);
  // This is a ratio of two Laplace evidences, whose corrections cancel.
  const auto add = [&](ScoreSums& sums, const RowBlock& block, std::size_t) {
    const UnitTerms terms = likelihood.pointwise(block, mode, UnitTerms::Upto::roots);
    const std::vector<UnitRemoval> removals = take_out_units(terms, *posterior.gaussian.covariance);
    for (Index unit = 0; unit < terms.log_p.size(); ++unit)
      sums.add_outcome(terms.log_p[unit] + removals[unit].log_p, NAN, 1);
  };
  return fold(rows, context, 4 * hessian_cost(rows.shape()), ScoreSums(keep), add);
}

}  // namespace bayeslogit
