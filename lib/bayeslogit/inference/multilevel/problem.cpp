#include "bayeslogit/inference/multilevel/problem.hpp"

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/memory.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {
namespace {

constexpr Index greatest_core = 20'000;

// Σ is positive definite by its construction, unless θ is so extreme that it over- or underflows.
Cholesky root_of_covariance(const Matrix& covariance) {
  std::optional<Cholesky> root = Cholesky::of(covariance);
  if (!root) fail(Fault::fit, "the covariance of a group term is singular. Give its sds a narrower prior.");
  return std::move(*root);
}

Matrix inverse_of(const Cholesky& root) { return lower_gram(root.inverse_lower(), Context::serial()); }

}  // namespace

SummarisedRows::SummarisedRows(const GroupedRows& like, const RowSummary& summary)
    : rows(like, summary), map(identity_map(summary.shifts.rows()) + summary.shifts) {
  const Index first = like.shape().coded_size;
  for (Index j = 0; j < summary.direction.size(); ++j) {
    if (j == first || summary.direction[j] != 0) map.coeffRef(first, j) = summary.direction[j];
  }
}

void SummarisedRows::add(const Quadratic& part, double scale, Quadratic& sum) const {
  sum.value += scale * part.value;
  sum.gradient += scale * (map.transpose() * part.gradient);
  if (!sum.negative_hessian) return;
  auto& target = static_cast<BlockedPrecision&>(*sum.negative_hessian);
  static_cast<const BlockedPrecision&>(*part.negative_hessian)
      .for_each_entry([&](Index row, Index column, double value) {
        if (value == 0) return;
        // An entry off the diagonal stands for two.
        for (LinearMap::InnerIterator i(map, row); i; ++i) {
          for (LinearMap::InnerIterator j(map, column); j && (row != column || j.col() <= i.col()); ++j) {
            target.at(std::max(i.col(), j.col()), std::min(i.col(), j.col())) +=
                (row != column && i.col() == j.col() ? 2 : 1) * scale * value * i.value() * j.value();
          }
        }
      });
}

RowSum MultilevelProblem::empty_sum(Derivatives derivatives) const {
  return {pattern->size, derivatives == Derivatives::first ? nullptr : std::make_unique<BlockedPrecision>(pattern)};
}

double MultilevelProblem::gradient_cycles() const {
  return static_cast<double>(row_count()) * gradient_cost(rows.shape()) / 2 +
         8 * static_cast<double>(pattern->rows.size()) + 2 * std::pow(static_cast<double>(pattern->core_size()), 2) +
         5e3;
}

double MultilevelProblem::hessian_cycles() const {
  return static_cast<double>(row_count()) * 2 * hessian_cost(rows.shape()) + pattern->factor_cost() + 3e4;
}

double MultilevelProblem::quadrature_cycles() const {
  const double points = 3 * std::pow(3, static_cast<double>(rows.finest().effects));
  return static_cast<double>(row_count() + rows.finest().levels) * points * (rows.shape().thresholds > 0 ? 40 : 20);
}

Matrix precision_of(const Matrix& covariance) {
  if (covariance.size() == 1 && covariance(0, 0) > 0) return covariance.cwiseInverse();
  return inverse_of(root_of_covariance(covariance));
}

SharedPattern pattern_for(const GroupedRows& rows, std::span<const MatrixPlace> places) {
  std::vector<Index> term_ends;
  for (const std::size_t t : rows.order()) term_ends.push_back(rows.ranges()[t].end());
  SharedPattern pattern =
      analyse_pattern(places, term_ends, rows.shape().size(), rows.shape().dense_size + rows.shape().thresholds);
  const Index crossed = pattern->core_size() - rows.fixed_size();
  const double bytes = 6 * sizeof(double) * std::pow(static_cast<double>(pattern->core_size()), 2);
  if (crossed > greatest_core || (bytes > 1e8 && bytes > static_cast<double>(available_memory()))) {
    fail(Fault::data,
         "the group terms that are crossed with the largest one have {} effects in all, and would need {:.1f} GB. The "
         "limit is {} effects, or what "
         "memory holds. Pool their rare levels, or leave one of those terms out.",
         with_commas(crossed), bytes / 1e9, with_commas(greatest_core));
  }
  return pattern;
}

LinearMap lower_triangle_of(const BlockedPrecision& precision, Index size) {
  std::vector<Eigen::Triplet<double, Index>> entries;
  precision.for_each_entry([&](Index row, Index column, double value) {
    if (value != 0) entries.emplace_back(row, column, value);
  });
  LinearMap lower(size, size);
  lower.setFromTriplets(entries.begin(), entries.end());
  return lower;
}

void add_level_precisions(std::span<const LevelRange> ranges, const Covariances& covariances, double scale,
                          BlockedPrecision& sum) {
  for (std::size_t t = 0; t < ranges.size(); ++t)
    sum.add_diagonal_blocks(ranges[t].start, ranges[t].levels, scale * precision_of(covariances[t]));
}

ConditionalPosterior::ConditionalPosterior(const MultilevelProblem& problem, const Covariances& covariances)
    : problem_(problem) {
  for (std::size_t t = 0; t < covariances.size(); ++t) {
    const LevelRange& range = problem.rows.ranges()[t];
    const Cholesky root = root_of_covariance(covariances[t]);
    precisions_.push_back(inverse_of(root));
    log_constant_ -=
        (static_cast<double>(range.levels) * root.log_determinant() + static_cast<double>(range.size()) * log_two_pi) /
        2;
  }
}

Quadratic ConditionalPosterior::at(const Vector& w, Derivatives derivatives) const {
  const auto likelihood_of = [&](const GroupedRows& rows, const Vector& weights) {
    RowSum sum = problem_.empty_sum(derivatives);
    for (const RowBlock& block : rows.blocks()) problem_.likelihood.add(block, weights, sum);
    return std::move(sum).result();
  };
  Quadratic sum = likelihood_of(problem_.rows, w);
  if (const SummarisedRows* summary = problem_.summary())
    summary->add(likelihood_of(summary->rows, summary->map * w), 1, sum);
  add_priors(w, sum);
  return sum;
}

void ConditionalPosterior::add_priors(const Vector& w, Quadratic& sum) const {
  auto* const blocked = static_cast<BlockedPrecision*>(sum.negative_hessian.get());
  sum.value += log_constant_;
  for (std::size_t t = 0; t < precisions_.size(); ++t) {
    const LevelRange& range = problem_.rows.ranges()[t];
    const Matrix& precision = precisions_[t];
    double squares = 0;
    for (Index first = range.start; first < range.end(); first += range.effects) {
      for (Index i = 0; i < range.effects; ++i) {
        double pull = 0;
        for (Index j = 0; j < range.effects; ++j) pull += precision(j, i) * w[first + j];
        sum.gradient[first + i] -= pull;
        squares += pull * w[first + i];
      }
    }
    sum.value -= squares / 2;
    if (blocked) blocked->add_diagonal_blocks(range.start, range.levels, precision);
  }

  const Index size = problem_.rows.fixed_size();
  Quadratic fixed{0, Vector::Zero(size), blocked ? dense_precision(Matrix::Zero(size, size)) : nullptr};
  problem_.prior.add_to(fixed, w.tail(size));
  sum.value += fixed.value;
  sum.gradient.tail(size) += fixed.gradient;
  if (blocked) blocked->add_to_last(std::move(*fixed.negative_hessian).dense());

  if (!problem_.carried) return;
  const Vector pull = problem_.carried->negative_hessian * w;
  sum.value += w.dot(problem_.carried->gradient - pull / 2);
  sum.gradient += problem_.carried->gradient - pull;
  if (blocked) blocked->merge(problem_.carried->negative_hessian);
}

}  // namespace bayeslogit
