#pragma once

#include "bayeslogit/output/html/draft.hpp"

namespace bayeslogit::html {

// From the surest that the column matters to the surest that it does not.
enum class Verdict { strong, moderate, clear, suggestive, unclear, little };

std::string verdict_name(Verdict verdict);

// `excludes_none`: an interval of the column's effect excludes no effect. Without a Bayes factor, that alone decides.
Verdict reconcile(bool excludes_none, std::optional<double> log_bf);

// All that the summary says of one column.
struct ColumnFinding {
  std::size_t column = 0;
  Verdict verdict = Verdict::unclear;
  std::string reason;
  std::string sentence;
  double size = 0;                   // of the change that the sentence tells
  const Effect* effect = nullptr;    // that change, if it is an average effect
  const RiskCurve* curve = nullptr;  // or else the figure that shows it, if any does
  std::size_t outcome = 0;
};

// In the model's order.
std::vector<ColumnFinding> find_for_columns(const Draft& draft);

}  // namespace bayeslogit::html
