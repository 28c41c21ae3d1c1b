#include "bayeslogit/data/design/studies/row_imputer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/linalg/cholesky.hpp"
#include "bayeslogit/support/math/normal.hpp"
#include "bayeslogit/support/math/normal_points.hpp"

namespace bayeslogit {
namespace {

// The columns are near unit scale, so the ridge only decides among those that are collinear.
Matrix solve_moments(Matrix moments, Matrix sides) {
  moments.diagonal().array() += 1e-7;
  const std::optional<Cholesky> factor = Cholesky::of(std::move(moments));
  if (!factor) fail(Fault::data, "the model's covariances of its columns are damaged. Train it again.");
  for (auto side : sides.colwise()) side = factor->solve(side);
  return sides;
}

Index pick(const Vector& log_weights, double share) {
  const Vector weights = (log_weights.array() - log_weights.maxCoeff()).exp();
  double left = share * weights.sum();
  Index k = 0;
  while (k + 1 < weights.size() && (left -= weights[k]) > 0) ++k;
  return k;
}

}  // namespace

bool is_imputable(const Encoding& encoding, std::size_t column, const std::optional<std::string>& offset) {
  const InputColumn& own = encoding.columns[column];
  return is_covariate(own, most_classes) && own.name != offset;
}

RowImputer::RowImputer(const Encoding& encoding, const Matrix& moments)
    : encoding_(encoding), moments_(moments), covariates_(covariates_of(encoding, most_classes)) {
  for (const InputColumn& column : encoding.columns) {
    layout_.add(column.is_categorical() ? ColumnType::text : ColumnType::number);
    // The code after the last stands for any level that training did not see.
    Binding& binding = bindings_.emplace_back(Binding{bindings_.size()});
    binding.level_of_code.resize(column.levels.size() + 2);
    std::iota(binding.level_of_code.begin() + 1, binding.level_of_code.end(), 0);
    if (!column.is_categorical()) continue;
    std::vector<CellValue>& values = values_[binding.position] = {CellValue()};
    for (const std::string& level : column.levels) values.push_back(cell_value(level, '.'));
    values.push_back({not_a_value});
  }
  cells_.resize(layout_.doubles(completions));
  block_ = {&layout_, cells_.data(), completions, completions};
}

RowImputer::Step RowImputer::make_step(const Covariate& target, Index start, std::vector<Index> known) const {
  Step step{&target, start, std::move(known)};
  const Matrix given = moments_(step.known, step.known);
  Matrix cross = moments_(step.known, Eigen::seqN(start, target.width()));
  const ColumnStats& spread = encoding_.columns[target.column()].spread;
  if (!target.is_text() && !spread.two_valued) {
    step.weights = solve_moments(given, cross);
    step.sd = std::sqrt(std::max(moments_(start, start) - cross.col(0).dot(step.weights.col(0)), 0.0));
    return step;
  }
  if (!target.is_text()) {
    const double low = target.score_of(spread.least);
    cross = (cross - low * given.col(0)) / (target.score_of(spread.greatest) - low);
  }
  // Column k is the mean of z times the indicator of value k. Its first entry is thus that value's share.
  Matrix sums(cross.rows(), cross.cols() + 1);
  sums << given.col(0) - cross.rowwise().sum(), cross;
  const Vector shares = sums.row(0).cwiseMax(1e-12);
  Matrix means = sums * shares.cwiseInverse().asDiagonal();
  Matrix within = given - product(means, sums.transpose());
  means.row(0).setZero();
  within(0, 0) = 1;
  step.weights = solve_moments(std::move(within), means);
  step.weights.row(0) = shares.transpose().array().log() - means.cwiseProduct(step.weights).colwise().sum().array() / 2;
  return step;
}

const std::vector<RowImputer::Step>& RowImputer::steps_for(const std::vector<std::size_t>& gaps) {
  constexpr std::size_t most_patterns = 1024;
  if (steps_.size() == most_patterns) steps_.clear();
  std::vector<Step>& steps = steps_[gaps];
  if (!steps.empty()) return steps;
  std::vector<Index> known{0};
  for (const bool is_gap : {false, true}) {
    Index start = 1;
    for (const Covariate& covariate : covariates_) {
      if (std::ranges::binary_search(gaps, covariate.column()) == is_gap) {
        if (is_gap) steps.push_back(make_step(covariate, start, known));
        for (Index j = 0; j < covariate.width(); ++j) known.push_back(start + j);
      }
      start += covariate.width();
    }
  }
  return steps;
}

void RowImputer::fill(const std::vector<std::size_t>& gaps) {
  const std::vector<Step>& steps = steps_for(gaps);
  Matrix z;
  write_covariates(covariates_, {&layout_, block_.data, 1, completions}, bindings_, 0, z);
  z = z.row(0).replicate(completions, 1).eval();
  const Matrix& points = normal_points(completions, std::ssize(gaps));
  for (Index g = 0; g < points.cols(); ++g) {
    const auto& [target, start, known, weights, sd] = steps[g];
    const std::size_t c = target->column();
    const ColumnStats& spread = encoding_.columns[c].spread;
    const Matrix scores = product(Matrix(z(Eigen::seqN(0, completions), known)), weights);
    for (Index i = 0; i < completions; ++i) {
      if (weights.cols() == 1) {
        block_.numbers(c)[i] = target->number_at(scores(i, 0) + sd * points(i, g));
      } else if (const Index k = pick(scores.row(i), normal_cdf(points(i, g))); target->is_text()) {
        block_.codes(c)[i] = static_cast<std::int32_t>(k);
      } else {
        block_.numbers(c)[i] = k == 0 ? spread.least : spread.greatest;
      }
    }
    target->write(block_, bindings_[c], z.middleCols(start, target->width()));
  }
}

void RowImputer::rederive(const std::vector<std::size_t>& gaps) {
  undefined_.reset();
  for (std::size_t c = encoding_.read_columns(); c < encoding_.columns.size(); ++c) {
    const InputColumn& column = encoding_.columns[c];
    if (std::ranges::find_first_of(column.sources, gaps) == column.sources.end()) continue;
    const std::vector<Operand> operands = operands_of(block_, column.sources, values_);
    for (const std::size_t n : derive(*column.derivation, operands, block_, c)) undefined_.set(n);
    if (!column.is_categorical()) continue;
    const std::vector<std::int32_t> levels = levels_of_bins(column);
    for (std::int32_t& code : std::span(block_.codes(c), completions)) code = levels[code + 1];
  }
}

const TableBlock& RowImputer::complete(const TableBlock& block, std::span<const Binding> bindings, std::size_t row,
                                       const std::vector<std::size_t>& gaps) {
  for (std::size_t c = 0; c < encoding_.columns.size(); ++c) {
    const Binding& binding = bindings[c];
    if (const auto levels = static_cast<std::int32_t>(encoding_.columns[c].levels.size()); levels > 0) {
      std::fill_n(block_.codes(c), completions, std::min(binding.level(block.codes(binding.position)[row]), levels));
    } else {
      std::fill_n(block_.numbers(c), completions, block.numbers(binding.position)[row]);
    }
  }
  fill(gaps);
  rederive(gaps);
  return block_;
}

}  // namespace bayeslogit
