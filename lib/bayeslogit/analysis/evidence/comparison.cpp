#include "bayeslogit/analysis/evidence/comparison.hpp"

#include <algorithm>

#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

std::string name_of(const RankedModel& model) { return printable(model.summary.name); }

std::string on_evidence(const RankedModel& best, const RankedModel& second) {
  const double factor = std::exp(-second.log_bf);
  const std::string size = factor < 9.95  ? fmt::format("{:.1f}", factor)
                           : factor < 1e6 ? with_commas(std::round(factor))
                                          : "over a million";
  const std::string_view label = bayes_factor_label(-second.log_bf);
  if (label == "inconclusive") {
    return fmt::format("The data do not decide between {} and {}: the Bayes factor is only {}.", name_of(best),
                       name_of(second), size);
  }
  return fmt::format("The data favour {}: its Bayes factor over {} is {}, which is {} evidence.", name_of(best),
                     name_of(second), size, label);
}

std::string on_prediction(const std::vector<RankedModel>& models) {
  const RankedModel& rival = *std::max_element(
      models.begin() + 1, models.end(), [](const RankedModel& a, const RankedModel& b) { return a.elpd < b.elpd; });
  const auto [gain, se] = rival.elpd_diff;
  const bool is_clear = std::abs(gain) > 2 * se;
  if (std::abs(gain) < 0.05) return fmt::format("By leave-one-out, {} predicts as well.", name_of(rival));
  if (gain < 0) {
    return fmt::format("Leave-one-out also puts {} first, {:.1f} (se {:.1f}) ahead of {}{}.", name_of(models.front()),
                       -gain, se, name_of(rival), is_clear ? "" : ", which is within its noise");
  }
  return fmt::format(
      "Evidence and leave-one-out disagree: {} predicts better, by {:.1f} (se {:.1f}){}. The evidence charges more for "
      "each coefficient, and depends on the prior; for prediction alone, {}.",
      name_of(rival), gain, se, is_clear ? "" : ", which is within its noise",
      is_clear ? "go by leave-one-out" : "either will do");
}

std::optional<Message> on_accuracy(const std::vector<RankedModel>& models, const Message& remedy) {
  const RefitSummary& best = models.front().summary;
  for (const RankedModel& rival : std::span(models).subspan(1)) {
    const double doubt = best.doubt() + rival.summary.doubt();
    if (doubt == 0 || -rival.log_bf > std::log(3) + doubt) continue;
    return message("The call is close, and unsafe: the log evidence of {} is not accurate enough. Repeat it with {}.",
                   printable((best.doubt() >= rival.summary.doubt() ? best : rival.summary).name), remedy);
  }
  return std::nullopt;
}

std::vector<Message> conclude(const std::vector<RankedModel>& models, const Message& remedy) {
  std::vector<Message> sentences{on_evidence(models[0], models[1]), on_prediction(models)};
  if (auto warning = on_accuracy(models, remedy)) sentences.push_back(std::move(*warning));
  std::vector<std::string> learned;
  for (const RankedModel& model : models) {
    if (model.summary.prior_is_learned) learned.push_back(name_of(model));
  }
  if (!learned.empty())
    sentences.emplace_back(
        fmt::format("The evidence of {} was maximised over prior scales, which flatters it.", listed(learned)));
  return sentences;
}

[[noreturn]] void refuse(const std::string& name, const Totals& totals, const std::string& other_name,
                         const Totals& other) {
  if (totals.strata != other.strata) {
    fail(Fault::data,
         "{} and {} do not have the same strata. A matched model's evidence is conditional on each stratum's number of "
         "events, so it compares only with models of the same {} and rows.",
         printable(name), printable(other_name), Option{"strata"});
  }
  const auto rows_of = [](const Totals& own) {
    return counted(own.rows_used, "row") + (own.events > 0 ? " with " + counted(own.events, "event") : "");
  };
  fail(Fault::data,
       "{} was fitted on {}, and {} on {}{}. Evidence compares models only on the same rows and "
       "outcomes. {}",
       printable(name), rows_of(totals), printable(other_name), rows_of(other),
       totals.rows_used == other.rows_used ? ", but not the same ones in the same order" : "",
       totals.rows_excluded != other.rows_excluded ? message("Train both with the same {}.", Option{"subset"})
       : totals.rows_read == other.rows_read && std::min(totals.rows_used, other.rows_used) < totals.rows_read
           ? message("If missing values dropped rows, train both with {}, or on the complete rows; or let {} test the "
                     "larger model's terms.",
                     Option{"missing", "impute"}, Option::command("evidence"))
           : if_offered(
                 Option{"target"},
                 message("Train both on one file, with the same {} and {}.", Option{"target"}, Option{"positive"}),
                 "Train both on the same rows, with the same event."));
}

}  // namespace

// Twice the estimate of the error, and never less than 1. A tail that the check could not see has cost up to 4.
double RefitSummary::doubt() const {
  if (checks.refined && checks.refined->relative_to(tolerated_errors(method)) >= 1)
    return std::max(2 * checks.refined->evidence_error, 1.0);
  if (method != Method::laplace || (checks.is_complete && checks.laplace.is_good())) return 0;
  return std::max(2 * checks.laplace.evidence_error, checks.is_complete ? 1.0 : 4.0);
}

void require_same_counts(const std::string& name, const Totals& totals, const std::string& other_name,
                         const Totals& other) {
  if (totals.rows_used != other.rows_used || std::abs(totals.events - other.events) > 1e-9 * totals.events)
    refuse(name, totals, other_name, other);
}

Comparison compare_models(std::vector<RefitSummary> summaries, const Message& remedy) {
  for (const RefitSummary& other : summaries) {
    const RefitSummary& first = summaries.front();
    require_same_counts(first.name, first.totals, other.name, other.totals);
    if (other.totals.outcome_hash != first.totals.outcome_hash)
      refuse(first.name, first.totals, other.name, other.totals);
  }
  std::ranges::stable_sort(summaries, std::greater(), &RefitSummary::log_evidence);
  Comparison comparison;
  for (RefitSummary& summary : summaries) comparison.models.push_back({std::move(summary)});
  const RefitSummary& best = comparison.models.front().summary;
  double total = 0;
  for (RankedModel& model : comparison.models) {
    model.log_bf = model.summary.log_evidence - best.log_evidence;
    model.elpd = model.summary.checks.left_out.log_score();
    model.elpd_diff = model.summary.checks.left_out.elpd_gain_over(best.checks.left_out);
    total += std::exp(model.log_bf);
  }
  for (RankedModel& model : comparison.models) model.probability = std::exp(model.log_bf) / total;
  comparison.conclusions = conclude(comparison.models, remedy);
  return comparison;
}

}  // namespace bayeslogit
