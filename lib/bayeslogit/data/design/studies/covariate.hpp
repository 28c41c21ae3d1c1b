// A column as the models that impute see it: one number near unit scale, or indicators of its levels but the first.
#pragma once

#include "bayeslogit/data/design/encoder.hpp"
#include "bayeslogit/support/math/matrix.hpp"

namespace bayeslogit {

class Covariate {
 public:
  // A number is taken on the log or root scale if the formula takes a log or a root of it. That keeps what is imputed
  // inside the function's domain.
  Covariate(const Encoding& encoding, std::size_t column);

  std::size_t column() const { return column_; }
  bool is_text() const { return levels_ > 0; }
  Index width() const { return is_text() ? levels_ - 1 : 1; }

  double score_of(double number) const;
  double number_at(double score) const;
  // Fills the block's rows of `width()` columns. A level that training did not see counts as the first.
  void write(const TableBlock& block, const Binding& binding, Eigen::Ref<Matrix> out) const;

 private:
  std::size_t column_;
  Index levels_;
  Transform scale_ = Transform::none;
  double centre_ = 0;
  double unit_ = 1;
};

// Whether the column is read, varies, names no groups, and has at most so many levels.
bool is_covariate(const InputColumn& column, std::size_t most_levels);
std::vector<Covariate> covariates_of(const Encoding& encoding, std::size_t most_levels);

// With 1 for an intercept.
Index total_width(std::span<const Covariate> covariates);

// A padded row for each of the block's: the intercept, each covariate, and room for `spare` further columns.
void write_covariates(std::span<const Covariate> covariates, const TableBlock& block, std::span<const Binding> bindings,
                      Index spare, Matrix& out);

}  // namespace bayeslogit
