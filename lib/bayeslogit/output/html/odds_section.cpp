// The odds ratios, of one model and of several side by side.
#include <fmt/format.h>
#include "bayeslogit/analysis/report/new_groups.hpp"
#include "bayeslogit/output/html/sections.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/output/results/odds_ratios.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::html {

namespace {

double clarity(const OddsRatio& row) { return std::abs(row.contrast->estimate.mean) / row.contrast->estimate.sd; }

// Every figure of a table gets the same decimals: two, or more if its narrowest interval needs them.
class RatioFormat {
 public:
  RatioFormat(const Response& response, std::span<const OddsRatio> rows)
      : is_ratio_(!outcome_words(response).ratio.empty()) {
    for (const OddsRatio& row : rows) {
      const double width = (row.contrast->estimate.upper - row.contrast->estimate.lower) * row.step;
      decimals_ = std::max(decimals_, width < 0.005 ? 4 : width < 0.05 ? 3 : 2);
    }
  }

  bool is_ratio() const { return is_ratio_; }
  std::string operator()(double log_ratio) const {
    if (!is_ratio_) return fixed(log_ratio, decimals_);
    const double ratio = std::exp(log_ratio);
    return ratio < std::pow(10.0, -decimals_) || ratio >= 1e4 ? typeset(ratio_text(log_ratio))
                                                              : fixed(ratio, decimals_);
  }

  // The interval is the contrast's own, unless another is given.
  ForestRow row(const OddsRatio& ratio, const std::optional<NewGroupRange>& range = {}) const {
    const Estimate& estimate = ratio.contrast->estimate;
    const double mean = estimate.mean * ratio.step;
    const double lower = (range ? range->lower : estimate.lower) * ratio.step;
    const double upper = (range ? range->upper : estimate.upper) * ratio.step;
    return {shortened(ratio.name, label_width),
            shortened(ratio.change_and_where(), label_width),
            mean,
            lower,
            upper,
            (*this)(mean),
            range_text((*this)(lower), (*this)(upper))};
  }

 private:
  bool is_ratio_;
  int decimals_ = 2;
};

// A main effect of levels has a row for its reference too, and each level has the counts of the rows that it is about.
ResultTable odds_table(const Draft& draft, std::span<const OddsRatio* const> ratios, const RatioFormat& format) {
  const Response response = draft.model.response.without_sampling_weights();
  const OutcomeWords words = outcome_words(response);
  ResultTable table(
      {{"term", "Term", Holds::heading},
       {"change", "Level or change", Holds::words},
       {"trials", response.trials || response.weights ? (response.has_classes() ? "Cases" : "Trials") : "Rows"},
       {"events", "Events"},
       {"ratio", format.is_ratio() ? capitalised(words.ratio) : "Coefficient", format},
       {"lower", draft.level_text() + " " + draft.interval_name(), format},
       {"upper", Holds::upper},
       {"p_positive", format.is_ratio() ? "P(> 1)" : "P(> 0)", probability_text}});
  bool has_counts = false;
  for (const OddsRatio* ratio : ratios) {
    const Contrast& contrast = *ratio->contrast;
    const Change& change = contrast.changes.front();
    const Variable& variable = draft.encoding.variables[change.variable];
    const InputColumn& column = draft.encoding.columns[variable.column];
    const std::vector<LevelCount>& counts = draft.findings.term_counts[contrast.term];
    std::vector<ResultValue> row{ratio->name, ratio->change_and_where(), {}, {}};
    if (contrast.changes.size() == 1 && variable.transform == Transform::none &&
        !draft.findings.counts[variable.column].empty()) {
      has_counts = has_counts || !counts.empty();
      const auto start_row = [&](std::size_t k) -> std::vector<ResultValue> {
        const double value = column.is_categorical() ? static_cast<double>(k)
                             : k == 0                ? column.spread.least
                                                     : column.spread.greatest;
        return {ratio->name,
                draft.value_name(variable.column, value) + (ratio->where.empty() ? "" : ", " + ratio->where),
                counts.empty() ? NAN : counts[k].trials, counts.empty() ? NAN : counts[k].events};
      };
      if (table.rows() == 0 || table.column("term").text(table.rows() - 1) != ratio->name) {
        row = start_row(0);
        row.insert(row.end(), {0.0, "reference"});
        table.add(std::move(row));
      }
      row = start_row(column.is_categorical() ? static_cast<std::size_t>(change.to) : 1);
    }
    const Estimate& estimate = contrast.estimate;
    row.insert(row.end(), {estimate.mean * ratio->step, estimate.lower * ratio->step, estimate.upper * ratio->step,
                           estimate.p_positive});
    table.add(std::move(row));
  }
  if (draft.model.prior.is_flat()) table.drop("p_positive");
  if (!has_counts || response.has_classes()) table.drop("events");
  if (!has_counts) table.drop("trials");
  return table;
}

// One wild interval is not allowed to squeeze the others out of sight.
Axis odds_axis(std::span<const ForestRow> rows, bool is_ratio) {
  std::vector<double> reaches(rows.size());
  std::ranges::transform(rows, reaches.begin(), [](const ForestRow& row) { return std::max(-row.lower, row.upper); });
  std::ranges::sort(reaches);
  const double limit = std::max(std::log(100), 2 * reaches[reaches.size() / 2]);
  const auto [least, most] = extent(rows, 0);
  const double left = std::max(std::min(least, -most / 4), -limit);
  const double right = std::min(std::max(most, -least / 4), limit);
  return is_ratio ? ratio_axis(left, right) : linear_axis(1.05 * left, 1.05 * right);
}

Forest odds_forest(const Draft& draft, const std::vector<OddsRatio>& ratios, std::size_t most) {
  const RatioFormat format(draft.model.response, ratios);
  std::vector<ForestRow> rows;
  for (const OddsRatio* ratio : greatest(ratios, most, clarity)) {
    rows.push_back(format.row(*ratio));
    if (const auto range = range_in_new_group(draft.model, *ratio->contrast, draft.level))
      rows.emplace_back(format.row(*ratio, range)).detail +=
          ", in a new " + shortened(group_names(draft, range->groups), 40);
  }
  const Axis axis = odds_axis(rows, format.is_ratio());
  return {std::move(rows), axis, 0,
          format.is_ratio() ? capitalised(outcome_words(draft.model.response).ratio) + " (log scale)" : "Coefficient",
          draft.estimate_title()};
}

}  // namespace

View odds_figure(Draft& draft, const std::string& name, std::size_t most) {
  const Forest forest =
      odds_forest(draft, typical_odds_ratios(draft.model, draft.findings.contrasts, draft.labels), most);
  const auto [least, highest] = extent(forest.rows, 0);
  return draft.figure(name, forest.title, forest)
      .set("clipped", least < forest.axis.least || highest > forest.axis.greatest)
      .set("shown", std::to_string(most))
      .set("of", total_if_cut(most, draft.findings.contrasts.size()));
}

View odds_view(Draft& draft) {
  const std::vector<Contrast>& contrasts = draft.findings.contrasts;
  const std::vector<OddsRatio> ratios = typical_odds_ratios(draft.model, contrasts, draft.labels);
  if (ratios.empty()) return {};
  const RatioFormat format(draft.model.response, ratios);
  std::vector<Estimate> estimates(contrasts.size());
  std::ranges::transform(contrasts, estimates.begin(), &Contrast::estimate);
  const auto table_of = [&](const std::string& name, std::size_t most) {
    std::vector<const OddsRatio*> rows;
    for (const std::size_t row : rows_of_long_table(draft.encoding, estimates, most)) rows.push_back(&ratios[row]);
    return draft.table(name, odds_table(draft, rows, format), SIZE_MAX);
  };
  const std::size_t shown = rows_of_long_table(draft.encoding, estimates, most_rows).size();
  const auto is_curved = [](const Contrast& contrast) {
    return contrast.changes.front().kind == Change::Kind::interval;
  };
  return {{"plot", odds_figure(draft, "odds-ratios", most_rows)},
          {"curved", std::ranges::any_of(contrasts, is_curved)},
          {"table", table_of("odds-ratios", most_rows)},
          {"shown", std::to_string(shown)},
          {"of", total_if_cut(shown, ratios.size())},
          {"all", shown == ratios.size() ? View() : table_of("all-odds-ratios", ratios.size())}};
}

View side_by_side_view(Draft& draft) {
  constexpr std::size_t most_models = 4;
  const Findings& findings = draft.findings;
  std::vector<ResultField> fields{{"", "Term", Holds::heading}, {"", "Change", Holds::words}};
  // By the term's place among the names, and then the change's: the figures of each model in turn.
  std::map<std::string, std::size_t> places;
  std::map<std::pair<std::size_t, std::size_t>, std::vector<ResultValue>> rows;
  const auto place_of = [&](const std::string& name) { return places.try_emplace(name, places.size()).first->second; };
  std::size_t shown = 0;
  for (const auto& [name, model, curve] : findings.models) {
    if (shown == most_models || outcome_words(model.response).model != outcome_words(draft.model.response).model)
      continue;
    const std::vector<Contrast> contrasts =
        estimate_term_contrasts(model.encoding, model.posterior, findings.level, Context::serial());
    const std::vector<OddsRatio> ratios = typical_odds_ratios(model, contrasts, draft.labels);
    for (const OddsRatio& ratio : ratios) {
      std::vector<ResultValue>& row =
          rows[{place_of(ratio.name), place_of(ratio.name + '\n' + ratio.change_and_where())}];
      if (row.empty()) row = {ratio.name, ratio.change_and_where()};
      const Estimate& estimate = ratio.contrast->estimate;
      row.resize(fields.size());
      row.insert(row.end(), {estimate.mean * ratio.step, estimate.lower * ratio.step, estimate.upper * ratio.step});
    }
    fields.insert(fields.end(), {{"", draft.without_folders(name), RatioFormat(model.response, ratios)},
                                 {"", Holds::lower},
                                 {"", Holds::upper}});
    ++shown;
  }
  ResultTable table(std::move(fields));
  for (auto& [place, row] : rows) table.add(std::move(row));
  return rows.empty() ? View() : draft.table("odds-ratios-by-model", table).set("cut", shown < findings.models.size());
}

}  // namespace bayeslogit::html
