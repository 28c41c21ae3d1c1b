#pragma once

#include "bayeslogit/analysis/evidence/comparison.hpp"
#include "bayeslogit/analysis/services/advice.hpp"
#include "bayeslogit/analysis/services/study.hpp"

namespace bayeslogit {

// `command` is the evidence or the report that is running. These read its method, seed and refit, and notes quote it.

// The method for refits of a study: the one that was asked for, or the model's own. An automatic choice is made on the
// whole model, and allows it these cycles.
RefitMethod refit_method(const Study& study, const CommandLine& command, double cycles, Notes& notes,
                         const Context& context);
// The same, in time for the tests of all terms.
RefitMethod method_for_terms(const Study& study, const CommandLine& command, Notes& notes, const Context& context);

// Why refits of this model's rows would give no evidence for it, and what to do. Empty if they would.
std::optional<Message> why_no_evidence(const std::string& name, const Model& model);
void require_evidence(const std::string& name, const Model& model);

RefitSummary summarise_refit(const Study& study, const RefitMethod& how, Notes& notes, const Context& context);
RefitSummary summarise_refit(const Study& study, const CommandLine& command, Notes& notes, const Context& context);

// A column is tested with all the terms that hold it. Any slope that a group term has for it stays.
struct ColumnEvidence {
  std::size_t column = 0;
  std::size_t terms = 0;
  std::optional<double> log_bf;  // empty if its refit would take too long
};

struct ModelEvidence {
  RefitSummary summary;
  double log_likelihood = 0;
  double bic = 0;
  std::vector<TermEvidence> terms;
  std::vector<ColumnEvidence> columns;
  bool refitted = true;

  double log_occam_factor() const { return summary.log_evidence - log_likelihood; }
};

// Over the model without the terms that hold all of these columns. A single term has its Bayes factor already. Several
// need a refit, which takes one from `refits`, if any is left.
std::optional<double> joint_log_bf(const Study& study, const ModelEvidence& evidence,
                                   std::span<const std::size_t> columns, const RefitMethod& how, std::size_t& refits,
                                   const Context& context);

// `how` is the result of method_for_terms, if that is at hand.
ModelEvidence model_evidence(const Study& study, const CommandLine& command, Notes& notes, const Context& context,
                             std::optional<RefitMethod> how = std::nullopt);

}  // namespace bayeslogit
