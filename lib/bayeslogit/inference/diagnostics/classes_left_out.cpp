#include "bayeslogit/inference/diagnostics/outcomes_left_out.hpp"
#include "bayeslogit/inference/rows/fold.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {

namespace {

// V ← V + Vr·rᵀV / (1 − rᵀVr) for each root r, and then μ ← μ − Vg, for all rows at once.
void remove_trials(const RowBlock& block, const TrialSites& sites, PredictorMoments& moments) {
  const Eigen::ArrayXd removed = Eigen::ArrayXd::Map(block.trials, moments.mean.rows()).min(1);
  Eigen::ArrayXXd image(moments.mean.rows(), moments.size());
  const auto apply_covariance = [&](const Matrix& x) {
    image.setZero();
    for (Index i = 0; i < moments.size(); ++i) {
      for (Index j = 0; j < moments.size(); ++j) image.col(i) += moments.between(i, j) * x.col(j).array();
    }
  };
  Eigen::ArrayXd factor;
  for (const Matrix& root : sites.roots) {
    apply_covariance(root);
    factor.setZero(removed.size());
    for (Index i = 0; i < moments.size(); ++i) factor += image.col(i) * root.col(i).array();
    // Under a flat prior one row may be all that fixes a weight, and then nothing is left.
    factor = removed / (1 - removed * factor).max(1e-12);
    for (Index i = 0; i < moments.size(); ++i) {
      for (Index j = 0; j <= i; ++j) moments.between(i, j) += factor * image.col(i) * image.col(j);
    }
  }
  apply_covariance(sites.score);
  for (Index i = 0; i < moments.size(); ++i) moments.mean.col(i).array() -= removed * image.col(i);
}

Matrix reweighted_probabilities(const ClassLikelihood& likelihood, const RowBlock& block, const Matrix& draws) {
  Eigen::ArrayXd caps = Eigen::ArrayXd::Constant(static_cast<Index>(padded(block.rows)), HUGE_VAL);
  Eigen::ArrayXd ratios = Eigen::ArrayXd::Ones(caps.size());
  Matrix eta;
  Matrix p;
  Eigen::ArrayXXd sums;
  for (int sweep = 0; sweep < 2; ++sweep) {
    Eigen::ArrayXd totals = Eigen::ArrayXd::Zero(caps.size());
    for (Index s = 0; s < draws.cols(); ++s) {
      likelihood.predictors(block, draws.col(s), eta);
      likelihood.probabilities(eta, p);
      for (Index n = 0; n < static_cast<Index>(block.rows); ++n) {
        const double own = std::max(p(n, static_cast<Index>(block.classes[n])), 1e-150);
        ratios[n] = std::min(block.trials[n] >= 1 ? 1 / own : std::pow(own, -block.trials[n]), caps[n]);
      }
      if (s == 0) sums.setZero(p.rows(), p.cols());
      sums += p.array().colwise() * ratios;
      totals += ratios;
    }
    sums.colwise() /= totals;
    caps = totals / std::sqrt(draws.cols());
  }
  return sums;
}

}  // namespace

void score_classes(const ClassLikelihood& likelihood, const RowBlock& block, const Matrix& p, const Matrix& eta,
                   ScoreSums& sums) {
  RowValues own;
  own.fill(1);
  for (std::size_t n = 0; n < block.rows; ++n) own[n] = p(static_cast<Index>(n), static_cast<Index>(block.classes[n]));
  RowValues logs;
  kernels::logarithms(own.data(), block.rows, logs.data());
  for (Index n = 0; n < static_cast<Index>(block.rows); ++n) {
    if (std::isnan(own[n])) continue;
    if (own[n] < 1e-290) logs[n] = likelihood.log_probability(eta.row(n), static_cast<Index>(block.classes[n]));
    sums.add_outcome(logs[n], std::max(p.row(n).squaredNorm() - 2 * own[n] + 1, 0.0), block.trials[n],
                     block.events[n] > 0);
  }
}

ScoreSums classes_left_out(const RowSource& rows, const ClassLikelihood& likelihood, const Posterior& posterior,
                           const Context& context, ScoreSums::Keep keep, const Vector* mode) {
  const Gaussian& q = posterior.gaussian;
  const PredictorCovariances covariances =
      posterior.has_draws() ? nullptr : likelihood.covariances(*q.covariance, rows.shape(), context);
  const auto add = [&](ScoreSums& sums, const RowBlock& block, std::size_t) {
    thread_local PredictorMoments moments;
    thread_local TrialSites sites;
    thread_local Matrix p;
    likelihood.predictors(block, q.mean, moments.mean);
    if (posterior.has_draws()) {
      p = reweighted_probabilities(likelihood, block, posterior.draws);
    } else {
      covariances(block, moments);
      likelihood.sites(block, mode ? *mode : q.mean, sites);
      remove_trials(block, sites, moments);
      likelihood.expected_probabilities(moments, block.rows, Averaging::rough, p);
    }
    score_classes(likelihood, block, p, moments.mean, sums);
  };
  const double cycles =
      2 * hessian_cost(rows.shape()) + 2 * gradient_cost(rows.shape()) * static_cast<double>(posterior.draws.cols());
  return fold(rows, context, cycles, ScoreSums(keep), add);
}

}  // namespace bayeslogit
