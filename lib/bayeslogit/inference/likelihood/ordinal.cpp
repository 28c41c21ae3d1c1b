#include <algorithm>
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/inference/likelihood/classes.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/inference/rows/batch_products.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {

// An outcome of K ordered grades: P(y ≤ k) = F(ηk), with ηk = dk − a and a = wᵀφ + o.
//
// The intercept stays among the features, where it is minus the first threshold. So d0 = 0, and the last K − 2 weights
// are d1 < d2 < …, the other thresholds' distances from the first. That map from the thresholds is linear and has
// determinant ±1, so the Laplace approximation is the same as in the thresholds themselves.

namespace {

// The ends of every grade, under one vector of weights.
class GradeEnds {
 public:
  explicit GradeEnds(const Eigen::Ref<const Vector>& distances) : ends_{-GradeIntervals::open, 0} {
    ends_.insert(ends_.end(), distances.begin(), distances.end());
    ends_.push_back(GradeIntervals::open);
    for (std::size_t k = 1; k < ends_.size(); ++k) widths_.push_back(ends_[k] - ends_[k - 1]);
  }

  bool are_ordered() const {
    return std::ranges::all_of(widths_, [](double width) { return width > 0; });
  }

  void place(const RowBlock& block, const double* a, GradeIntervals& out) const {
    out.widths = widths_;
    out.trials = block.trials;
    out.rows = block.rows;
    for (std::size_t n = 0; n < padded(block.rows); ++n) {
      const std::int32_t grade = out.grades[n] = static_cast<std::int32_t>(block.classes[n]);
      out.lower[n] = ends_[grade] - a[n];
      out.upper[n] = ends_[grade + 1] - a[n];
    }
  }

 private:
  std::vector<double> ends_;
  std::vector<double> widths_;
};

// Writes each row's derivative in a, and returns the sum of those in the distances.
Vector grade_scores(const GradeIntervals& intervals, const IntervalTerms& terms, double* scores) {
  Vector by_end = Vector::Zero(std::ssize(intervals.widths) + 1);
  for (std::size_t n = 0; n < intervals.rows; ++n) {
    by_end[intervals.grades[n]] += terms.lower_score[n];
    by_end[intervals.grades[n] + 1] += terms.upper_score[n];
  }
  for (std::size_t n = 0; n < padded(intervals.rows); ++n)
    scores[n] = n < intervals.rows ? -(terms.upper_score[n] + terms.lower_score[n]) : 0;
  return by_end.segment(2, by_end.size() - 3);
}

// With U and L the weights of a row's two ends,
//
//   U(Δupper)² + L(Δlower)² = (U + L)(ρΔupper + (1 − ρ)Δlower)² + ρL(Δupper − Δlower)²,   where ρ = U / (U + L)
//
// The first term is that of a binary row with a few more features. The second does not involve φ, so it is summed by
// grade. Both are sums of squares, which every kind of Precision takes.
void add_grade_curvature(const RowBlock& block, const GradeIntervals& intervals, const IntervalTerms& terms,
                         RowSum& sum) {
  const Index grades = std::ssize(intervals.widths);
  thread_local Matrix by_end;
  by_end.setZero(static_cast<Index>(padded(block.rows)), grades + 1);
  RowValues weights{};
  RowValues of_widths{};
  for (Index n = 0; n < static_cast<Index>(block.rows); ++n) {
    const Index grade = intervals.grades[n];
    weights[n] = terms.upper_weight[n] + terms.lower_weight[n];
    const double share = weights[n] > 0 ? terms.upper_weight[n] / weights[n] : 0;
    by_end(n, grade) = share - 1;
    by_end(n, grade + 1) = -share;
    of_widths[grade] += terms.width_weight[n] + share * terms.lower_weight[n];
  }
  FeatureBlock wider = block;
  for (Index end = 2; end < grades; ++end) wider.dense.push_back({by_end.col(end).data()});
  sum.add_curvature(wider, weights);
  if (grades == 2) return;

  FeatureBlock widths{static_cast<std::size_t>(grades), {}, {}, block.shape().size()};
  by_end.setZero(static_cast<Index>(padded(grades)), grades + 1);
  for (Index grade = 1; grade + 1 < grades; ++grade) by_end.row(grade).segment<2>(grade) << -1, 1;
  for (Index end = 2; end < grades; ++end) widths.dense.push_back({by_end.col(end).data()});
  sum.add_curvature(widths, of_widths);
}

class OrdinalLikelihood : public ClassLikelihood, public RowTermModel {
 public:
  explicit OrdinalLikelihood(const BinomialLikelihood& link) : link_(link) {}

  Shape shape_for(Shape features, Index classes) const override {
    features.thresholds = classes - 2;
    features.outcome_cycles = &link_ == &logit_likelihood() ? 30 : 200;
    return features;
  }
  bool is_cumulative() const override { return true; }

  void add(const RowBlock& block, const Vector& w, RowSum& sum) const override {
    const Index features = block.shape().size();
    const GradeEnds ends(w.tail(w.size() - features));
    if (!ends.are_ordered()) return sum.add_value(-HUGE_VAL);
    RowValues a;
    linear_predictors(block, w.data(), a);
    GradeIntervals intervals;
    ends.place(block, a.data(), intervals);
    IntervalTerms terms;
    sum.add_value(link_.interval_log_likelihood(intervals, &terms));
    sum.add_gradient(features, grade_scores(intervals, terms, a.data()));
    sum.add_scores(block, a);
    if (sum.wants_curvature()) add_grade_curvature(block, intervals, terms, sum);
  }

  void add_each(const RowBlock& block, const Matrix& weights, LogDensities& sums) const override {
    const Index features = block.shape().size();
    const Index distances = weights.rows() - features;
    const bool with_gradients = sums.gradients.size() > 0;
    thread_local Matrix a;
    a.resize(static_cast<Index>(padded(block.rows)), weights.cols());
    const BatchProducts products(block);
    products.linear_predictors(weights.topRows(features), a);
    GradeIntervals intervals;
    IntervalTerms terms;
    for (Index j = 0; j < weights.cols(); ++j) {
      const GradeEnds ends(weights.col(j).tail(distances));
      if (!ends.are_ordered()) {
        sums.values[j] = -HUGE_VAL;
        a.col(j).setZero();
        continue;
      }
      ends.place(block, a.col(j).data(), intervals);
      sums.values[j] += link_.interval_log_likelihood(intervals, with_gradients ? &terms : nullptr);
      if (with_gradients) sums.gradients.col(j).tail(distances) += grade_scores(intervals, terms, a.col(j).data());
    }
    if (with_gradients) products.add_transposed(a, sums.gradients.topRows(features));
  }

  const RowTermModel* row_term_model() const override { return this; }
  Index term_count() const override { return 6; }
  double predictor_unit() const override { return link_.predictor_unit(); }

  void row_terms(const RowBlock& rows, const double* a, const Eigen::Ref<const Vector>& distances,
                 Eigen::Ref<Matrix> out) const override {
    GradeIntervals intervals;
    const GradeEnds ends(distances);
    ends.place(rows, a, intervals);
    IntervalTerms terms;
    terms.values = &out(0, RowTerm::value);
    link_.interval_log_likelihood(intervals, &terms);
    for (Index n = 0; n < static_cast<Index>(rows.rows); ++n) {
      out(n, RowTerm::score) = -(terms.upper_score[n] + terms.lower_score[n]);
      out(n, RowTerm::weight) = terms.upper_weight[n] + terms.lower_weight[n];
      out(n, RowTerm::upper_score) = -terms.upper_score[n];
      out(n, RowTerm::upper_weight) = terms.upper_weight[n];
      out(n, RowTerm::width_weight) = terms.width_weight[n];
    }
  }

  void add_terms(const RowBlock& block, const Eigen::Ref<const Matrix>& in, Index distances,
                 RowSum& sum) const override {
    const GradeEnds any(Vector::Zero(distances));  // only the grades are read
    RowValues scores{};
    GradeIntervals intervals;
    any.place(block, scores.data(), intervals);
    IntervalTerms terms;
    for (Index n = 0; n < in.rows(); ++n) {
      terms.upper_score[n] = -in(n, RowTerm::upper_score);
      terms.lower_score[n] = in(n, RowTerm::upper_score) - in(n, RowTerm::score);
      terms.upper_weight[n] = in(n, RowTerm::upper_weight);
      terms.lower_weight[n] = std::max(in(n, RowTerm::weight) - in(n, RowTerm::upper_weight), 0.0);
      terms.width_weight[n] = in(n, RowTerm::width_weight);
    }
    sum.add_gradient(block.shape().size(), grade_scores(intervals, terms, scores.data()));
    sum.add_scores(block, scores);
    if (sum.wants_curvature()) add_grade_curvature(block, intervals, terms, sum);
  }

  void predictors(const RowBlock& block, const Vector& w, Matrix& eta) const override {
    const Index features = block.shape().size();
    RowValues a;
    linear_predictors(block, w.data(), a);
    eta.resize(static_cast<Index>(padded(block.rows)), w.size() - features + 1);
    eta.col(0) = -Vector::Map(a.data(), eta.rows());
    for (Index k = 1; k < eta.cols(); ++k) eta.col(k) = eta.col(0).array() + w[features + k - 1];
  }

  void drawn_predictors(const RowBlock& block, std::size_t row, const Matrix& draws, Matrix& eta) const override {
    const Index distances = draws.cols() - block.shape().size();
    eta.resize(draws.rows(), distances + 1);
    drawn_predictor(block, row, draws.data(), draws.rows(), draws.rows(), eta.data());
    eta.col(0) *= -1;
    eta.rightCols(distances) = draws.rightCols(distances).colwise() + eta.col(0);
  }

  Matrix in_weights(const Matrix& features, const Matrix& in_eta) const override {
    const auto own = in_eta.topRows(features.rows());
    const Vector in_a = -own.rowwise().sum();
    Matrix out(own.rows(), features.cols() + own.cols() - 1);
    out.leftCols(features.cols()) = in_a.asDiagonal() * features;
    out.rightCols(own.cols() - 1) = own.rightCols(own.cols() - 1);
    return out;
  }

  // Half a row is added to every grade, which keeps the thresholds apart.
  Vector bare_weights(std::span<const double> counts) const override {
    const Eigen::ArrayXd smoothed = Eigen::ArrayXd::Map(counts.data(), std::ssize(counts)) + 0.5;
    Vector thresholds(smoothed.size() - 1);
    for (Index k = 0; k < thresholds.size(); ++k)
      thresholds[k] = link_.predictor_at_odds(smoothed.head(k + 1).sum() / smoothed.tail(thresholds.size() - k).sum());
    Vector weights = thresholds.array() - thresholds[0];
    weights[0] = -thresholds[0];
    return weights;
  }

  void probabilities(const Matrix& eta, Matrix& p) const override {
    differences(eta.rows(), eta.cols(), p, [&](Index k, double* below, double* above) {
      link_.probabilities(eta.col(k).data(), eta.rows(), below, above);
    });
  }

  // Each P(y ≤ k) is an integral in one dimension. A Gaussian gives some mass to thresholds that have crossed, so where
  // that could take much from a grade, the grade keeps half of what it would have if its ends moved together.
  void expected_probabilities(const PredictorMoments& moments, std::size_t rows, Averaging /*averaging*/,
                              Matrix& p) const override {
    const Matrix& mean = moments.mean;
    differences(mean.rows(), mean.cols(), p, [&](Index k, double* below, double* above) {
      link_.expected_probabilities(mean.col(k).data(), moments.between(k, k).data(), mean.rows(), below, above);
    });
    for (Index k = 1; k < mean.cols(); ++k) {
      const auto lower = moments.between(k - 1, k - 1);
      const auto upper = moments.between(k, k);
      for (Index n = 0; n < static_cast<Index>(rows); ++n) {
        if (p(n, k) > 0 && std::abs(upper[n] - lower[n]) < (mean(n, k) - mean(n, k - 1)) / 2) continue;
        const bool is_low = mean(n, k) < 0;
        const auto tail = [&](Index end) {
          return std::exp(link_.log_expected_probability(is_low, mean(n, end), (lower[n] + upper[n]) / 2));
        };
        p(n, k) = std::max(p(n, k), std::abs(tail(k) - tail(k - 1)) / 2);
        p.row(n) /= p.row(n).sum();
      }
    }
  }

  double log_probability(const Vector& eta, Index own_class) const override {
    const std::array<double, padded(1)> one{1};
    GradeIntervals interval{.trials = one.data(), .rows = 1};
    interval.lower[0] = own_class > 0 ? eta[own_class - 1] : -GradeIntervals::open;
    interval.upper[0] = own_class < eta.size() ? eta[own_class] : GradeIntervals::open;
    const double width = std::max(interval.upper[0] - interval.lower[0], 1e-9);
    interval.lower[0] = std::min(interval.lower[0], interval.upper[0] - 1e-9);
    interval.widths = {&width, 1};
    return link_.interval_log_likelihood(interval, nullptr);
  }

  // cov(ηj, ηk) = var(a) − cov(a, dj) − cov(a, dk) + cov(dj, dk)
  PredictorCovariances covariances(const Covariance& covariance, const Shape& shape, const Context& context,
                                   const LinearMap* extension) const override {
    const Index count = shape.thresholds;
    const Index size = extension ? extension->cols() : shape.size();
    Matrix columns = Matrix::Zero(size, count + 1);
    for (Index k = 1; k <= count; ++k) columns.col(k) = covariance.solve(Vector::Unit(size, size - count + k - 1));
    if (extension) columns = (*extension * columns).eval();
    const std::shared_ptr<const RowVariances> variances = covariance.row_variances(
        {shape.coded_size, shape.dense_size + count, shape.coded_features}, context, extension);

    return [count, columns, variances](const FeatureBlock& block, PredictorMoments& moments) {
      static const RowValues zeros{};
      const Index rows = moments.mean.rows();
      FeatureBlock wider = block;
      wider.dense.resize(block.dense.size() + count, {zeros.data()});
      RowValues values;
      (*variances)(wider, values);
      moments.covariance.resize(rows, (count + 1) * (count + 2) / 2);
      moments.between(0, 0) = Eigen::ArrayXd::Map(values.data(), rows);
      for (Index k = 1; k <= count; ++k) {
        multiply(block, columns.col(k).data(), values);
        const auto with_a = Eigen::ArrayXd::Map(values.data(), rows);
        moments.between(k, 0) = moments.between(0, 0) - with_a;
        for (Index j = 1; j <= k; ++j)
          moments.between(k, j) = moments.between(j, 0) - with_a + columns(columns.rows() - count + j - 1, k);
        moments.between(k, k) = moments.between(k, k).max(0);
      }
    };
  }

  // The two squares of add_grade_curvature.
  void terms(const RowBlock& block, const Vector& w, PredictorTerms& out) const override {
    const Index thresholds = w.size() - block.shape().size() + 1;
    const GradeEnds ends(w.tail(thresholds - 1));
    RowValues a;
    linear_predictors(block, w.data(), a);
    GradeIntervals intervals;
    ends.place(block, a.data(), intervals);
    out.log_p.resize(static_cast<Index>(padded(block.rows)));
    IntervalTerms terms;
    terms.values = out.log_p.data();
    link_.interval_log_likelihood(intervals, &terms);

    out.roots.resize(2);
    for (Matrix* part : {&out.score, &out.roots.front(), &out.roots.back()})
      part->setZero(static_cast<Index>(padded(block.rows)), thresholds);
    for (Index n = 0; n < static_cast<Index>(block.rows); ++n) {
      const double weight = terms.upper_weight[n] + terms.lower_weight[n];
      const double share = weight > 0 ? terms.upper_weight[n] / weight : 0;
      const double together = std::sqrt(weight);
      const double apart = std::sqrt(terms.width_weight[n] + share * terms.lower_weight[n]);
      const auto set = [&](Index k, double score, double first, double second) {
        if (k < 0 || k == thresholds) return;
        out.score(n, k) = score;
        out.roots[0](n, k) = first;
        out.roots[1](n, k) = second;
      };
      set(intervals.grades[n], terms.upper_score[n], share * together, apart);
      set(intervals.grades[n] - 1, terms.lower_score[n], (1 - share) * together, -apart);
    }
  }

 private:
  // `cumulative` gives P(y ≤ k) and its complement. The smaller of the two keeps its digits.
  template <class Cumulative>
  static void differences(Index rows, Index thresholds, Matrix& p, const Cumulative& cumulative) {
    p.resize(rows, thresholds + 1);
    Eigen::ArrayXXd last(rows, 2);
    Eigen::ArrayXXd next(rows, 2);
    cumulative(0, &last(0, 0), &last(0, 1));
    p.col(0) = last.col(0);
    for (Index k = 1; k < thresholds; ++k) {
      cumulative(k, &next(0, 0), &next(0, 1));
      for (Index n = 0; n < rows; ++n)
        p(n, k) = std::max(last(n, 0) < 0.5 ? next(n, 0) - last(n, 0) : last(n, 1) - next(n, 1), 0.0);
      last.swap(next);
    }
    p.col(thresholds) = last.col(1);
  }

  const BinomialLikelihood& link_;
};

}  // namespace

const Likelihood& ordinal_likelihood(const BinomialLikelihood& link) {
  static const auto all = [] {
    std::vector<OrdinalLikelihood> each;
    for (const BinomialLikelihood* known : all_links()) each.emplace_back(*known);
    return each;
  }();
  const auto links = all_links();
  return all.at(std::ranges::find(links, &link) - links.begin());
}

}  // namespace bayeslogit
