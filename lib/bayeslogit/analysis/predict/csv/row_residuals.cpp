#include "bayeslogit/analysis/predict/csv/row_residuals.hpp"

#include <algorithm>

#include "bayeslogit/data/design/outcomes/values.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

std::vector<std::string> RowResiduals::inputs_of(const Response& response) {
  if (response.is_matched()) {
    fail(Fault::usage, "{} does not go with matched sets, whose rows have no probability of their own. Use diagnose.",
         Option{"residuals"});
  }
  if (response.condition) return response.condition->expression.columns;
  return response.trials ? std::vector{response.target, *response.trials} : std::vector{response.target};
}

std::vector<std::string> RowResiduals::names_of(const Response& response) {
  if (!response.has_classes()) return {"residual", "pearson"};
  std::vector<std::string> names = response.shown_classes;
  for (std::string& name : names) name = fmt::format("residual[{}]", name);
  return names;
}

RowResiduals::RowResiduals(const Response& response, Columns columns)
    : response_(response),
      columns_(std::move(columns)),
      keys_(response.has_classes()       ? response.shown_classes
            : response.positives.empty() ? std::vector{response.positive}
                                         : response.positives) {
  for (std::string& key : keys_) key = key_of(key);
}

std::pair<double, double> RowResiduals::counts(const Cells& cells, std::size_t row) const {
  std::array<double, 2> numbers{};
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const auto& [position, reader] = columns_[i];
    Profile profile;
    numbers[i] = reader.read(cells.cell(row, position), cells.origin(), cells.line(row), profile);
    if (reader.is_missing(cells.cell(row, position))) return {NAN, 0};
  }
  const double trials = numbers[1] + (response_.trials_are_non_events ? numbers[0] : 0);
  const double events = numbers[0] * (response_.holds_proportions ? trials : 1);
  if (!(events >= 0 && events <= trials)) {
    fail(Fault::data,
         "{}: {} and {} give no count of events among trials. Correct the row, or leave its outcome empty.",
         cells.place_of(row), quote(response_.target), quote(*response_.trials));
  }
  return {events, trials};
}

std::pair<double, double> RowResiduals::observed(const Cells& cells, std::size_t row) const {
  if (response_.trials) return counts(cells, row);
  const auto text_of = [&](const std::pair<std::size_t, NumberReader>& column) {
    const std::string_view cell = cells.cell(row, column.first);
    return column.second.is_missing(cell) ? std::nullopt : std::optional(column.second.level(cell));
  };
  if (response_.condition) {
    static constexpr std::int32_t code = -1;
    std::vector<CellValue> values(columns_.size());
    std::vector<Operand> operands(columns_.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (const auto text = text_of(columns_[i])) values[i] = cell_value(*text, columns_[i].second.mark());
      operands[i] = {nullptr, &code, &values[i]};
    }
    double holds = NAN;
    response_.condition->expression.evaluate(operands, 1, &holds);
    return {std::isfinite(holds) ? holds : NAN, 1};
  }
  const std::optional<std::string> text = text_of(columns_.front());
  if (!text) return {NAN, 0};
  const std::string key = key_of(*text, columns_.front().second.mark());
  const auto found = std::ranges::find(keys_, key);
  if (found != keys_.end()) return {response_.has_classes() ? static_cast<double>(found - keys_.begin()) : 1, 1};
  if (response_.is_binary() && (response_.pooled || response_.negative.empty() || key == key_of(response_.negative)))
    return {0, 1};
  fail(Fault::data, "{}: the outcome {} is {}, which the model does not know. Write it as the training data did.",
       cells.place_of(row), quote(response_.target), quote(*text));
}

std::vector<double> RowResiduals::of(const Cells& cells, std::size_t row, const Scorer& scorer, std::size_t n) const {
  std::vector<double> residuals(response_.has_classes() ? keys_.size() : 2, NAN);
  const auto at = static_cast<Index>(n);
  const Predictions& predictions = scorer.predictions();
  if (std::isnan(predictions.p(at, 0))) return residuals;
  const auto [outcome, trials] = observed(cells, row);
  if (std::isnan(outcome) || trials == 0) return residuals;
  if (!response_.has_classes()) {
    const double p = predictions.p(at, 0);
    const double complement = predictions.complement[at];
    const double residual = (outcome * complement - (trials - outcome) * p) / trials;
    return {residual, residual / std::sqrt(std::max(p * complement / trials, 1e-300))};
  }
  for (std::size_t k = 0; k < residuals.size(); ++k) {
    const Index c = std::ranges::find(response_.classes, response_.shown_classes[k]) - response_.classes.begin();
    residuals[k] =
        (outcome == static_cast<double>(k) ? 1 : 0) - (c < std::ssize(response_.classes) ? predictions.p(at, c) : 0);
  }
  return residuals;
}

}  // namespace bayeslogit
