#include "bayeslogit/analysis/services/evaluate.hpp"

#include <algorithm>
#include <deque>

#include "bayeslogit/analysis/effects/subgroups.hpp"
#include "bayeslogit/analysis/predict/block_scorer.hpp"
#include "bayeslogit/data/design/advice.hpp"
#include "bayeslogit/data/design/levels.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/inference/diagnostics/outcomes_left_out.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/shell.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

struct PredictedRow {
  double log_p, log_complement, p, complement, events, trials;
};

void add_row(Evaluation& sums, const PredictedRow& row) {
  const auto [log_p, log_complement, p, complement, events, trials] = row;
  sums.expected_events += trials * p;
  if (sums.at_threshold) sums.at_threshold->add(p, events, trials);
  if (events > 0) sums.score_sums.add({log_p, log_complement, complement, events, true});
  if (events < trials) sums.score_sums.add({log_p, log_complement, p, trials - events, false});
}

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
    const Predictions& predictions = scorer_.predictions();
    Evaluation part;
    if (threshold) part.at_threshold = {*threshold};
    for (Index n = 0; n < static_cast<Index>(block.rows); ++n) {
      if (std::isnan(predictions.p(n))) continue;
      part.totals += {.rows_used = 1, .events = events[n], .trials = trials[n]};
      const double p = predictions.p(n);
      const double complement = predictions.complement[n];
      const double mean = predictions.moments.mean(n);
      const double variance = predictions.moments.covariance(n);
      add_row(part, {logarithm(true, p, mean, variance), logarithm(false, complement, mean, variance), p, complement,
                     events[n], trials[n]});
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
    const Predictions& predictions = scorer_.predictions();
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

Evaluation score_column(const Dataset& data, const std::string& name, std::optional<double> threshold, Notes& notes) {
  // A published risk is often rounded to 0 or 1, whose log loss could be infinite.
  constexpr double least_score = 1e-6;
  const Option score{"score"};
  const std::size_t position = position_of_column(data, name);
  const TableColumn& column = data.table.columns[position];
  if (column.type == ColumnType::text)
    fail(Fault::data, "{}: {} is categorical, and must hold probabilities.", score, quote(name));
  require_numbers(column.profile, column.name, "");
  Evaluation total{data.totals};
  if (threshold) total.at_threshold = {*threshold};
  std::uint64_t certain = 0;
  std::vector<double> scratch;
  RowValues events;
  RowValues trials;
  for (std::size_t b = 0; b < data.table.blocks.size(); ++b) {
    const TableBlock block = data.table.load(b, scratch);
    data.outcomes.read(block, events.data(), trials.data());
    for (Index n = 0; n < static_cast<Index>(block.rows); ++n) {
      const double given = block.numbers(position)[n];
      if (std::isnan(given))
        fail(Fault::data, "{}: the score {} is missing. To compare on the rows that have one, use {} {}.",
             data.table.place_of(b, n), quote(name), Option{"subset"}, printable(shell_word("!is.na(`" + name + "`)")));
      if (given < 0 || given > 1)
        fail(Fault::data, "{}: {} is {}, and {} takes probabilities from 0 to 1. Divide percentages by 100.",
             data.table.place_of(b, n), quote(name), number_text(given), score);
      certain += given == 0 || given == 1 ? 1 : 0;
      const double p = given == 0 ? least_score : given == 1 ? 1 - least_score : given;
      add_row(total, {std::log(p), std::log1p(-p), p, 1 - p, events[n], trials[n]});
    }
  }
  if (certain > 0) {
    notes.push_back(
        message("{} is exactly 0 or 1 in {}, which count as {:g} from it. Its log loss and its calibration slope and "
                "intercept depend on that.",
                quote(name), counted(static_cast<double>(certain), "row"), least_score));
  }
  return total;
}

}  // namespace bayeslogit
