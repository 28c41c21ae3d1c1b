#pragma once

#include "bayeslogit/analysis/model/coefficients.hpp"
#include "bayeslogit/output/describe.hpp"

namespace bayeslogit {

// The design effect and the fraction of missing information, for any table of estimates. A plain model has neither.
class StudyColumns {
 public:
  // Gives the table's estimates under a posterior.
  using Estimator = std::function<std::vector<Estimate>(const Posterior&)>;
  StudyColumns(const Model& model, const Estimator& estimate);

  void add_fields(std::vector<ResultField>& fields) const;
  void add_values(std::size_t row, const Estimate& estimate, std::vector<ResultValue>& values) const;

 private:
  bool is_pooled_;
  std::vector<double> design_effects_;
};

// Both are empty for a plain model.
void set_study(Result& result, const Model& model);
std::string study_lines(const Model& model, bool explains_columns);

ResultTable term_test_table(std::span<const TermTest> tests);
// Why the model has no evidence, and how to read that table.
std::string term_test_explanation(const Model& model);

}  // namespace bayeslogit
