#pragma once

#include "bayeslogit/analysis/services/train.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

struct Evaluation;

struct SummaryStyle {
  bool log_odds = false;
  bool all_terms = false;
  bool colour = false;
};

// One screen, for a person.
std::string training_summary(const Training& training, const SummaryStyle& style);

// The part of it below the coefficients: the evidence and the checks.
std::string assessment_lines(const Training& training, bool colour);

// For a program: on the log-odds scale, at full precision. An update gives its predictions of the new `batch`.
std::string training_json(const Training& training, const Notes& notes, const Evaluation* batch = nullptr);

}  // namespace bayeslogit
