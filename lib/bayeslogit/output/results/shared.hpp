// The parts of results that more than one command, or a command and the report, have in common.
#pragma once

#include <array>

#include "bayeslogit/analysis/model/model.hpp"
#include "bayeslogit/output/choosing.hpp"
#include "bayeslogit/output/describe.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/output/render.hpp"
#include "bayeslogit/output/view.hpp"

namespace bayeslogit {

struct Accuracy;
struct Effect;
struct Estimate;
struct Risk;
struct SpreadEstimate;
struct TermEvidence;
enum class Scale;

// What the terminal's templates and the report's know of any model. The second includes the first.
View outcome_view(const Response& response);
View model_view(const Model& model);
View totals_view(const Totals& totals);
// Its `faults` are the errors that reach the limits.
View accuracy_view(const Accuracy& check, const Accuracy& limits);
// Fills templates/NAME.mustache from the result's own values, from `more`, and from the model's view under "model".
std::string summary_text(const std::string& name, const Result& result, const Model& model, View more);

// The prior in words, and the last of its clauses, which is about the sds of group terms.
std::vector<std::string> prior_clauses(const Model& model);
std::string sd_priors_text(const Model& model);
// Each sd's name and its prior, per original unit. With `all`, those that have the default prior too.
std::vector<std::pair<std::string, std::string>> named_sd_priors(const Model& model, bool all);

// Thresholds and weights on the scale of the link, and then their odds or hazard ratios if the link gives either.
ResultTable coefficient_table(const Training& training, bool with_ratios);
// For a reader: odds ratios, each for a step at which it can be read; or the `weights` themselves.
View estimates_view(const Training& training, const ResultTable& weights, const Display& display);
std::string training_summary(const Result& result, const Training& training, const Display& display, View batch = {});
// Adds the size of a survey's design and the number of imputations, if there are any.
void set_study(Result& result, const Model& model);

// A row for each sd and correlation of the group terms.
ResultTable spread_table(const Model& model, std::span<const SpreadEstimate> spreads, double level);
ResultTable bayes_factor_table(std::span<const TermEvidence> terms);
ResultTable term_test_table(std::span<const TermTest> tests);
ResultTable ranking_table(const Comparison& comparison);

// How well a term is supported, for ranking the terms.
double support_for(const TermEvidence& term);
bool label_is_sensitive(const TermEvidence& term);
double effect_size(const Effect& effect);
// The estimate and the ends of its interval: percentage points, or the median of a ratio.
std::array<std::string, 3> effect_texts(const Risk& change, Scale scale);
// "+10", or "1 to 2". Levels are cut to `width`.
std::string move_text(const Effect& effect, std::size_t width);

}  // namespace bayeslogit
