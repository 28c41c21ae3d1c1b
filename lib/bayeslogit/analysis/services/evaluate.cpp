#include "bayeslogit/analysis/services/evaluate.hpp"

#include <algorithm>
#include <deque>

#include "bayeslogit/analysis/predict/block_scorer.hpp"
#include "bayeslogit/analysis/services/evaluate_strata.hpp"
#include "bayeslogit/data/design/advice.hpp"
#include "bayeslogit/data/design/levels.hpp"
#include "bayeslogit/inference/diagnostics/outcomes_left_out.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

class BlockEvaluator {
 public:
  BlockEvaluator(const ScoringModel& shared, const Dataset& data, std::span<const Binding> bindings, Predictive method)
      : scorer_(shared, method, std::nullopt), data_(data), bindings_(bindings), method_(method) {}

  Evaluation score(std::size_t index, std::optional<double> threshold) {
    const TableBlock block = data_.table.load(index, stored_);
    RowValues offset{};
    if (const auto& position = data_.outcomes.offset())
      std::copy_n(block.numbers(*position), block.rows, offset.begin());
    scorer_.begin(block, bindings_);
    scorer_.score(offset);
    scorer_.average_over_gaps(gaps_in_block(data_.gaps, bindings_, index), offset);
    RowValues events;
    RowValues trials;
    data_.outcomes.read(block, events.data(), trials.data());
    if (data_.response.has_classes()) return score_class_block(block, events, trials);
    const BlockPredictions& predictions = scorer_.predictions();
    Evaluation part;
    if (threshold) part.at_threshold = {*threshold};
    for (std::size_t n = 0; n < block.rows; ++n) {
      if (std::isnan(predictions.p[n])) continue;
      part.totals += {.rows_used = 1, .events = events[n], .trials = trials[n]};
      part.expected_events += trials[n] * predictions.p[n];
      if (threshold) part.at_threshold->add(predictions.p[n], events[n], trials[n]);
      const double log_p =
          logarithm(true, predictions.p[n], predictions.log_odds.mean[n], predictions.log_odds.variance[n]);
      const double log_complement =
          logarithm(false, predictions.complement[n], predictions.log_odds.mean[n], predictions.log_odds.variance[n]);
      if (events[n] > 0) part.score_sums.add({log_p, log_complement, predictions.complement[n], events[n], true});
      if (events[n] < trials[n])
        part.score_sums.add({log_p, log_complement, predictions.p[n], trials[n] - events[n], false});
    }
    return part;
  }

 private:
  Evaluation score_class_block(const TableBlock& table, const RowValues& events, const RowValues& trials) const {
    RowValues classes;
    data_.outcomes.read_classes(table, classes.data());
    RowBlock block = scorer_.features();
    block.events = events.data();
    block.trials = trials.data();
    block.classes = classes.data();
    const ClassPredictions& predictions = scorer_.class_predictions();
    Evaluation part{.confusion = Matrix::Zero(predictions.p.cols(), predictions.p.cols())};
    score_classes(*data_.response.likelihood().by_row(), block, predictions.p, predictions.moments.mean,
                  part.score_sums);
    for (Index n = 0; n < static_cast<Index>(block.rows); ++n) {
      if (std::isnan(predictions.p(n, 0))) continue;
      part.totals += {.rows_used = 1, .trials = block.trials[n]};
      Index likeliest = 0;
      predictions.p.row(n).maxCoeff(&likeliest);
      part.confusion(static_cast<Index>(classes[n]), likeliest) += block.trials[n];
    }
    return part;
  }

  // A probability too small for a double still has a logarithm.
  double logarithm(bool event, double p, double mean, double variance) const {
    if (p > 1e-290) return std::log(p);
    const BinomialLikelihood& likelihood = *data_.response.link;
    if (method_ == Predictive::probit) mean /= std::sqrt(1 + likelihood.probit_variance_factor() * variance);
    return likelihood.log_expected_probability(event, mean, method_ == Predictive::exact ? variance : 0);
  }

  BlockScorer scorer_;
  const Dataset& data_;
  std::span<const Binding> bindings_;
  std::vector<double> stored_;
  Predictive method_;
};

}  // namespace

void Evaluation::operator+=(const Evaluation& other) {
  totals += other.totals;
  expected_events += other.expected_events;
  score_sums += other.score_sums;
  if (at_threshold && other.at_threshold) *at_threshold += *other.at_threshold;
  if (other.confusion.size() > 0)
    confusion = confusion.size() > 0 ? (confusion + other.confusion).eval() : other.confusion;
}

Evaluation score_predictions(const Model& model, const Dataset& data, Predictive method, const Context& context,
                             std::optional<double> threshold) {
  if (model.response.strata) return score_strata(model, data, method, context);
  const ScoringModel shared(model, context);
  std::vector<Binding> bindings = data.bindings;  // with all new levels of a column as one
  for (std::size_t c = 0; c < bindings.size(); ++c) {
    const auto unseen = static_cast<std::int32_t>(model.encoding.columns[c].levels.size());
    for (std::int32_t& level : bindings[c].level_of_code) level = std::min(level, unseen);
  }
  std::deque<BlockEvaluator> evaluators;
  while (std::ssize(evaluators) < context.workers()) evaluators.emplace_back(shared, data, bindings, method);
  std::vector<Evaluation> parts(context.workers());
  Evaluation total;
  if (threshold) total.at_threshold = {*threshold};
  total.totals.rows_read = data.totals.rows_read;
  const std::size_t blocks = data.table.blocks.size();
  for_each_in_order(
      context.workers(), blocks,
      [&](std::size_t index, int worker) {
        if (worker == 0) context.report("scoring", static_cast<double>(index), static_cast<double>(blocks));
        parts[worker] = evaluators[worker].score(index, threshold);
      },
      [&](std::size_t, int worker) { total += parts[worker]; });
  return total;
}

std::vector<std::string> describe_new_levels(const Encoding& trained, const Encoding& wider) {
  std::vector<std::string> items;
  for (std::size_t c = 0; c < trained.columns.size(); ++c) {
    const std::vector<std::string>& known = trained.columns[c].levels;
    const auto added = std::span(wider.columns[c].levels).subspan(known.size());
    if (added.empty()) continue;
    items.push_back(fmt::format(
        "{}{} in {} ({}{})",
        !wider.columns[c].is_grouping && wider.columns[c].levels.size() >= TableColumn::most_levels ? "at least " : "",
        with_commas(added.size()), quote(trained.columns[c].name), added.size() > 1 ? "such as " : "",
        describe_new_level(added.front(), trained.columns[c])));
  }
  return items;
}

void note_far_values(const Encoding& trained, const Encoding& wider, Notes& notes) {
  constexpr double far = 10;  // times the range so far
  std::vector<std::string> items;
  for (std::size_t c = 0; c < trained.columns.size(); ++c) {
    const ColumnStats& before = trained.columns[c].spread;
    const ColumnStats& now = wider.columns[c].spread;
    const double above = now.greatest - before.greatest;
    const double below = before.least - now.least;
    if (std::max(above, below) <= far * (before.greatest - before.least)) continue;
    items.push_back(fmt::format("{} reaches {}, after {} to {} so far", quote(trained.columns[c].name),
                                number_text(above > below ? now.greatest : now.least), number_text(before.least),
                                number_text(before.greatest)));
  }
  if (items.empty()) return;
  notes.push_back(
      message("{}. Such a value can outweigh all the others. Check its unit, and {} if it stands for a missing one.",
              listed(items, 3), mark_it_missing()));
}

Evaluation evaluate(const Model& model, const DataSource& source, NewDataRules rules, Predictive method, Notes& notes,
                    const Context& context, std::optional<double> threshold) {
  require_predictive(model, method);
  rules.only_scores = true;
  if (threshold) require_binary(model, message("{}", Option{"threshold"}));
  if (model.training.subset && !rules.subset) {
    notes.push_back(
        message("the model was trained on the rows where {}, and every row is scored here. {} chooses among them.",
                quote(model.training.subset->text), Option{"subset"}));
  }
  const Dataset data = read_new_data(source, model.response, model.encoding, rules, notes, context);
  Evaluation evaluation = score_predictions(model, data, method, context, threshold);
  if (const auto unseen = describe_new_levels(model.encoding, data.encoding); !unseen.empty()) {
    notes.push_back(message("levels that training did not see {}: {}.",
                            model.prior.is_flat() ? "have no prediction under a flat prior, so their rows are left out"
                                                  : "are scored from the prior",
                            listed(unseen)));
  }
  if (model.response.study.is_survey())
    notes.emplace_back(
        "the scores use any sampling weights, but their standard errors suppose a simple random sample.");
  note_far_values(model.encoding, data.encoding, notes);
  evaluation.totals.outcome_hash = data.totals.outcome_hash;
  if (evaluation.totals.rows_used == 0) fail(Fault::data, "no row has a prediction.");
  if (std::ranges::any_of(data.file_fingerprints, [&](std::uint64_t hash) { return model.training.has_seen(hash); })) {
    notes.emplace_back(
        "the model has learned from these rows, so the scores flatter it. Use rows that it has not seen, or train's "
        "leave-one-out figures.");
  }
  return evaluation;
}

}  // namespace bayeslogit
