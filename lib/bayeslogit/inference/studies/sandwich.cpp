#include "bayeslogit/inference/studies/sandwich.hpp"

#include <algorithm>

#include "bayeslogit/inference/studies/whitened.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/math/symmetric.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

// Below this, the variance along some direction is only what rounding and the mode's tolerance leave.
constexpr double least_design_effect = 1e-10;

// √(n_h / (n_h − 1)) for each stratum. It is 0 for one with a single cluster, which is added apart.
std::vector<double> stratum_factors(const SampleDesign& design) {
  return mapped(design.clusters_in, [](std::uint64_t count) {
    return count > 1 ? std::sqrt(static_cast<double>(count) / static_cast<double>(count - 1)) : 0;
  });
}

// Σ n_h / (n_h − 1)·s sᵀ over the clusters, and Σ s in each stratum.
class ClusterSums {
 public:
  ClusterSums(const SampleDesign& design, Index size, std::vector<std::uint64_t> rows_of_cluster)
      : design_(design),
        factors_(stratum_factors(design)),
        rows_left_(std::move(rows_of_cluster)),
        open_(rows_left_.size()),
        closed_(size, block_rows),
        squares_(zero_matrix(size, size)),
        totals_(Matrix::Zero(size, std::ssize(design.clusters_in))) {}

  const std::vector<double>& factors() const { return factors_; }

  // The scores have a column for each row.
  void add_to_clusters(const Matrix& scores, std::span<const std::int32_t> clusters) {
    Index closed = 0;
    for (Index n = 0; n < scores.cols(); ++n) {
      const std::int32_t cluster = clusters[n];
      Vector& sum = open_[cluster];
      if (sum.size() == 0) sum.setZero(scores.rows());
      sum += scores.col(n);
      if (--rows_left_[cluster] > 0) continue;
      const std::int32_t stratum = design_.stratum_of[cluster];
      totals_.col(stratum) += sum;
      closed_.col(closed++) = factors_[stratum] * sum;
      sum.resize(0);
    }
    if (closed > 0) add_product(squares_, 1, closed_.leftCols(closed), closed_.leftCols(closed).transpose());
  }

  // Where each row is a cluster, its square is at hand.
  void add_to_strata(const Matrix& scores, std::span<const std::int32_t> strata, const Matrix& squares) {
    for (Index n = 0; n < scores.cols(); ++n) totals_.col(strata[n]) += scores.col(n);
    squares_ += squares;
  }

  Matrix centred() && {
    const Vector overall = totals_.rowwise().sum() / static_cast<double>(design_.clusters());
    Matrix lonely = Matrix::Zero(totals_.rows(), std::ranges::count(design_.clusters_in, 1));
    for (Index h = 0, next = 0; h < totals_.cols(); ++h) {
      if (design_.clusters_in[h] == 1) lonely.col(next++) = totals_.col(h) - overall;
      totals_.col(h) *= factors_[h] / std::sqrt(static_cast<double>(design_.clusters_in[h]));
    }
    add_product(squares_, -1, totals_, totals_.transpose());
    if (lonely.cols() > 0) add_product(squares_, 1, lonely, lonely.transpose());
    return std::move(squares_);
  }

 private:
  const SampleDesign& design_;
  std::vector<double> factors_;
  std::vector<std::uint64_t> rows_left_;
  std::vector<Vector> open_;  // each cluster's sum, from its first row to its last
  Matrix closed_;
  Matrix squares_;
  Matrix totals_;
};

std::vector<std::uint64_t> count_cluster_rows(const RowSource& rows, const SampleDesign& design,
                                              const RowClusters& clusters_of) {
  std::vector<std::uint64_t> counts(design.stratum_of.size());
  std::array<std::int32_t, block_rows> clusters;
  for (std::size_t b = 0; b < rows.block_count() && !counts.empty(); ++b) {
    clusters.fill(-1);
    clusters_of(b, clusters);
    for (std::size_t n = 0; n < block_rows && clusters[n] >= 0; ++n) ++counts[clusters[n]];
  }
  return counts;
}

Matrix whitened(const Covariance& frame, const Matrix& symmetric, const Context& context) {
  return frame.whiten_each_gradient(frame.whiten_each_gradient(symmetric, context).transpose(), context);
}

}  // namespace

Matrix score_covariance(const RowSource& rows, const Likelihood& likelihood, const Vector& w,
                        const SampleDesign& design, const RowClusters& clusters_of, const Context& context) {
  struct Slot {
    BlockScratch scratch;
    std::array<std::int32_t, block_rows> clusters;
    Matrix scores;
    Matrix squares;
  };
  const bool has_clusters = !design.stratum_of.empty();
  ClusterSums sums(design, w.size(), count_cluster_rows(rows, design, clusters_of));
  constexpr int slots_each = 2;
  std::vector<Slot> slots(static_cast<std::size_t>(context.workers()) * slots_each);
  for_each_in_order(
      context.workers(), rows.block_count(),
      [&](std::size_t b, int slot) {
        if (slot == 0) context.report("", static_cast<double>(b), static_cast<double>(rows.block_count()));
        Slot& own = slots[slot];
        clusters_of(b, own.clusters);
        UnitTerms terms = likelihood.pointwise(rows.block(b, own.scratch), w, UnitTerms::Upto::scores);
        own.scores = terms.scores.transpose();
        if (has_clusters) return;
        Vector factors(own.scores.cols());
        for (Index n = 0; n < factors.size(); ++n) factors[n] = sums.factors()[own.clusters[n]];
        terms.scores.array().colwise() *= factors.array();
        own.squares = product(terms.scores.transpose(), terms.scores);
      },
      [&](std::size_t, int slot) {
        const Slot& own = slots[slot];
        has_clusters ? sums.add_to_clusters(own.scores, own.clusters)
                     : sums.add_to_strata(own.scores, own.clusters, own.squares);
      },
      slots_each);
  return std::move(sums).centred();
}

Sandwich sandwich(const Problem& problem, const Gaussian& laplace, const SampleDesign& design,
                  const RowClusters& clusters_of, const Context& context) {
  const Index size = laplace.size();
  Quadratic prior{0, Vector::Zero(size), dense_precision(zero_matrix(size, size))};
  problem.prior.add_to(prior, laplace.mean);
  Matrix curvature = std::move(*prior.negative_hessian).dense().selfadjointView<Eigen::Lower>();
  // In its tails a Student-t curves upwards, which must not take variance away.
  if (problem.prior.is_proper() && !problem.prior.is_normal())
    curvature = map_eigenvalues(curvature, [](double value) { return std::max(value, 0.0); });
  const Matrix filling =
      curvature + score_covariance(problem.rows, problem.likelihood, laplace.mean, design, clusters_of, context);

  const Cholesky& frame = laplace.covariance->dense();
  const Matrix ratio = whitened(*dense_covariance(frame), filling, context);
  Sandwich result;
  result.score_ratios = filling.diagonal().cwiseQuotient(frame.diagonal());
  result.posterior.gaussian.mean = laplace.mean;
  result.posterior.degrees_of_freedom = static_cast<double>(design.degrees_of_freedom());
  if (Cholesky::of(ratio - least_design_effect * Matrix::Identity(size, size), context))
    result.posterior.gaussian.covariance = from_whitened(frame, ratio, context);
  return result;
}

}  // namespace bayeslogit
