// Imputations for a new row, whose outcome is not known.
//
// The model keeps the means and covariances of its columns over the completed tables, and no rows. They give each
// missing number a linear regression on what the row has, and each missing level a linear discriminant. A row's gaps
// are filled one after another, each given those before it.
#pragma once

#include <bitset>
#include <map>

#include "bayeslogit/data/design/derived.hpp"
#include "bayeslogit/data/design/studies/covariate.hpp"

namespace bayeslogit {

// Whether a model that made its own imputations can fill a gap in this column.
bool is_imputable(const Encoding& encoding, std::size_t column, const std::optional<std::string>& offset);

// It remembers each pattern of gaps that it has met, so it serves one thread.
class RowImputer {
 public:
  // They are evenly spread, and the same for every row, so that a prediction depends on its own row alone.
  static constexpr Index completions = 256;

  // `moments` is the mean of zzᵀ, for the covariates of at most `most_classes` levels. Both must outlive this.
  RowImputer(const Encoding& encoding, const Matrix& moments);
  RowImputer(const RowImputer&) = delete;
  RowImputer& operator=(const RowImputer&) = delete;

  // The completions of a row that lacks these columns, in ascending order. They are valid until the next call, and have
  // the encoding's columns, with a level's index as its code.
  const TableBlock& complete(const TableBlock& block, std::span<const Binding> bindings, std::size_t row,
                             const std::vector<std::size_t>& gaps);
  std::span<const Binding> bindings() const { return bindings_; }
  // Whether every derived column of this completion has a value.
  bool is_defined(std::size_t completion) const { return !undefined_[completion]; }

 private:
  struct Step {
    const Covariate* target;
    Index start;               // of its part of z
    std::vector<Index> known;  // the parts that it is given
    Matrix weights;            // one column for a number's mean, or one for each value's log probability
    double sd = 0;
  };

  Step make_step(const Covariate& target, Index start, std::vector<Index> known) const;
  const std::vector<Step>& steps_for(const std::vector<std::size_t>& gaps);
  void fill(const std::vector<std::size_t>& gaps);
  void rederive(const std::vector<std::size_t>& gaps);

  const Encoding& encoding_;
  const Matrix& moments_;
  std::vector<Covariate> covariates_;
  std::map<std::vector<std::size_t>, std::vector<Step>> steps_;
  BlockLayout layout_;
  std::vector<double> cells_;
  TableBlock block_;
  std::vector<Binding> bindings_;
  OperandValues values_;
  std::bitset<completions> undefined_;
};

}  // namespace bayeslogit
