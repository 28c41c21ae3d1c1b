#include "bayeslogit/data/design/studies/covariate.hpp"

#include <algorithm>
#include <cmath>

#include "bayeslogit/support/base/lists.hpp"

namespace bayeslogit {
namespace {

bool is_under_log_or_root(const Encoding& encoding, std::size_t column) {
  using Operation = Expression::Operation;
  const auto bends = [](const Expression::Step& step) {
    return step.operation == Operation::log || step.operation == Operation::log2 ||
           step.operation == Operation::log10 || step.operation == Operation::sqrt;
  };
  const auto in_variable = [&](const Variable& variable) {
    return variable.column == column && (variable.transform == Transform::log || variable.transform == Transform::sqrt);
  };
  const auto in_derived = [&](const InputColumn& derived) {
    return contains(derived.sources, column) && std::ranges::any_of(derived.derivation->expression.steps, bends);
  };
  return std::ranges::any_of(encoding.variables, in_variable) || std::ranges::any_of(encoding.columns, in_derived);
}

double rescaled(Transform scale, double x) {
  return scale == Transform::log ? std::log(x) : scale == Transform::sqrt ? std::sqrt(x) : x;
}

}  // namespace

Covariate::Covariate(const Encoding& encoding, std::size_t column)
    : column_(column), levels_(std::ssize(encoding.columns[column].levels)) {
  if (is_text()) return;
  const ColumnStats& spread = encoding.columns[column].spread;
  if (spread.least >= 0 && !spread.two_valued && is_under_log_or_root(encoding, column))
    scale_ = spread.least > 0 ? Transform::log : Transform::sqrt;
  centre_ = rescaled(scale_, spread.mean);
  unit_ = scale_ == Transform::none ? spread.sd : rescaled(scale_, spread.mean + spread.sd) - centre_;
}

// A new row may lie outside the scale's domain, where the formula's own function may still be defined.
double Covariate::score_of(double number) const {
  if (scale_ == Transform::none) return (number - centre_) / unit_;
  return std::max((rescaled(scale_, std::max(number, 0.0)) - centre_) / unit_, -1e3);
}

double Covariate::number_at(double score) const {
  const double x = centre_ + unit_ * score;
  return scale_ == Transform::log ? std::exp(x) : scale_ == Transform::sqrt ? std::pow(std::max(x, 0.0), 2) : x;
}

void Covariate::write(const TableBlock& block, const Binding& binding, Eigen::Ref<Matrix> out) const {
  if (!is_text()) {
    const double* numbers = block.numbers(binding.position);
    std::transform(numbers, numbers + block.rows, out.data(), [&](double number) { return score_of(number); });
    return;
  }
  out.setZero();
  const std::int32_t* codes = block.codes(binding.position);
  for (std::size_t n = 0; n < block.rows; ++n) {
    if (const Index level = binding.level(codes[n]); level > 0 && level < levels_)
      out(static_cast<Index>(n), level - 1) = 1;
  }
}

bool is_covariate(const InputColumn& column, std::size_t most_levels) {
  return !column.derivation && !column.is_grouping && column.varies() && column.levels.size() <= most_levels;
}

std::vector<Covariate> covariates_of(const Encoding& encoding, std::size_t most_levels) {
  std::vector<Covariate> covariates;
  for (std::size_t c = 0; c < encoding.columns.size(); ++c) {
    if (is_covariate(encoding.columns[c], most_levels)) covariates.emplace_back(encoding, c);
  }
  return covariates;
}

Index total_width(std::span<const Covariate> covariates) {
  Index width = 1;
  for (const Covariate& covariate : covariates) width += covariate.width();
  return width;
}

void write_covariates(std::span<const Covariate> covariates, const TableBlock& block, std::span<const Binding> bindings,
                      Index spare, Matrix& out) {
  out.setZero(static_cast<Index>(padded(block.rows)), total_width(covariates) + spare);
  out.col(0).setOnes();
  Index next = 1;
  for (const Covariate& covariate : covariates) {
    covariate.write(block, bindings[covariate.column()], out.middleCols(next, covariate.width()));
    next += covariate.width();
  }
}

}  // namespace bayeslogit
