// Row n has kn events in mn trials. With an = wᵀφn + on and yn = F(an),
//
//   ln p(data | w) = Σ kn ln yn + (mn − kn) ln(1 − yn)
//
// A link function is a subclass that supplies F. Both F and 1 − F must be log-concave. Arrays are padded.
#pragma once

#include <cmath>
#include <numbers>
#include <string_view>

#include "bayeslogit/inference/likelihood/classes.hpp"
#include "bayeslogit/inference/likelihood/row_terms.hpp"
#include "bayeslogit/inference/likelihood/tilting.hpp"

namespace bayeslogit {

// A concave logarithm l at one point.
struct LogTerm {
  double value = 0;
  double score = 0;   // l′
  double weight = 0;  // −l″
  double third = 0;   // −l‴
};

// Rows of an ordinal outcome, whose probability is F(upper) − F(lower).
struct GradeIntervals {
  static constexpr double open = 1e150;  // the last grade's upper end, and minus the first grade's lower end

  RowValues upper;
  RowValues lower;
  std::array<std::int32_t, block_rows> grades;
  std::span<const double> widths;  // upper − lower, by grade
  const double* trials = nullptr;
  std::size_t rows = 0;
};

// The derivatives of each row's log likelihood. Its negative Hessian is the quadratic form
// upper_weight·(Δupper)² + lower_weight·(Δlower)² + width_weight·(Δupper − Δlower)², and none of the three is negative.
struct IntervalTerms {
  RowValues upper_score;
  RowValues lower_score;
  RowValues upper_weight;
  RowValues lower_weight;
  RowValues width_weight;
  double* values = nullptr;  // if not null, gets each row's log likelihood
};

class BinomialLikelihood : public ClassLikelihood, public RowTermModel, public Tilting {
 public:
  void add(const RowBlock& block, const Vector& w, RowSum& sum) const final;
  void add_each(const RowBlock& block, const Matrix& weights, LogDensities& sums) const final;
  const Tilting* tilting() const final { return this; }

  using Tilting::expected_probabilities;
  using Tilting::probabilities;
  void terms(const RowBlock& block, const Vector& w, PredictorTerms& out) const final;
  Vector bare_weights(std::span<const double> counts) const final;
  void probabilities(const Matrix& eta, Matrix& p) const final;
  void expected_probabilities(const PredictorMoments& moments, std::size_t rows, Averaging averaging,
                              Matrix& p) const final;
  double log_probability(const Vector& eta, Index own_class) const final;
  PredictorCovariances covariances(const Covariance& covariance, const Shape& shape, const Context& context,
                                   const LinearMap* extension) const final;

  const RowTermModel* row_term_model() const final { return this; }
  Index term_count() const final { return 3; }
  double predictor_unit() const final { return prior_factor(); }
  void add_terms(const RowBlock& block, const Eigen::Ref<const Matrix>& terms, Index distances,
                 RowSum& sum) const final;

  // As the model file has it.
  virtual std::string_view link_name() const = 0;
  // The variance of the distribution F, against which a group term's variance is measured.
  virtual double latent_variance() const = 0;
  // What the default prior's sds are multiplied by, so that they say about the same under every link.
  double prior_factor() const { return std::sqrt(latent_variance() / (std::numbers::pi * std::numbers::pi / 3)); }

  // For ordinal outcomes: ln F′(a), and the rows' log likelihood, with its derivatives unless `terms` is null.
  virtual LogTerm log_density(double a) const = 0;
  virtual double interval_log_likelihood(const GradeIntervals& intervals, IntervalTerms* terms) const = 0;
};

}  // namespace bayeslogit
