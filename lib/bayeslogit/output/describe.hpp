// Each command's result, described once. Each function is in the file of results/ that has its subject's name.
#pragma once

#include "bayeslogit/output/flags.hpp"
#include "bayeslogit/output/result.hpp"

namespace bayeslogit {

struct AverageRisks;
struct Comparison;
struct Effects;
struct Evaluation;
struct FunctionEstimate;
struct Interval;
struct Model;
struct ModelDiagnosis;
struct ModelEvidence;
struct NamedDraws;
struct NamedEvaluation;
struct Response;
struct RiskRequest;
struct Search;
struct SearchOptions;
struct TermTest;
struct Training;
struct Update;

// How the summary is written. Nothing here changes a figure that programs get.
struct Display {
  bool summary = true;    // false spares the work of one that nobody will read
  bool all = false;       // every row of a long table
  bool log_odds = false;  // the weights, in place of odds ratios
  bool colour = false;
  Wording wording = as_flag;
};

Result describe_training(const Training& training, const Display& display);
Result describe_update(const Update& update, const Display& display);

// These two have only a sheet. `estimates` are those of estimate_levels.
Result describe_levels(const Model& model, std::size_t term, std::span<const Interval> estimates);
Result describe_draws(const NamedDraws& drawn);

Result describe_evaluation(const Model& model, const Evaluation& evaluation, double level);
// The first one's own result, with the table `models` of them all. `model` is the first.
Result describe_rivals(const Model& model, std::span<const NamedEvaluation> rivals, double level);

Result describe_diagnosis(const Model& model, const ModelDiagnosis& diagnosis, double level, const Display& display);
Result describe_estimates(std::span<const FunctionEstimate> estimates, double level);

Result describe_evidence(const Model& model, const ModelEvidence& evidence, const Display& display);
// In its place, after a survey design or pooling.
Result describe_term_tests(const Model& model, std::span<const TermTest> tests);
Result describe_comparison(const Response& response, const Comparison& comparison, const Display& display);
// `top` is the number of leading models to list.
Result describe_search(const Model& model, const SearchOptions& options, const Search& found, std::size_t top);

Result describe_effects(const Model& model, const RiskRequest& question, const Effects& effects,
                        const Display& display);
Result describe_risks(const Model& model, const RiskRequest& question, const AverageRisks& risks);

}  // namespace bayeslogit
