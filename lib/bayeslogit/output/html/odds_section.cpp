// The odds ratios, of one model and of several side by side.
#include <fmt/format.h>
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

  ForestRow row(const OddsRatio& ratio) const {
    const Estimate& estimate = ratio.contrast->estimate;
    const double mean = estimate.mean * ratio.step;
    const double lower = estimate.lower * ratio.step;
    const double upper = estimate.upper * ratio.step;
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

// A main effect of levels has a row for its reference too, and each level has its counts.
ResultTable odds_table(const Draft& draft, std::span<const OddsRatio* const> ratios, const RatioFormat& format) {
  const Response& response = draft.model.response;
  const OutcomeWords words = outcome_words(response);
  ResultTable table(
      {{"term", "Term", Holds::heading},
       {"change", "Level or change", Holds::words},
       {"trials", response.trials || response.weights ? (words.has_classes ? "Cases" : "Trials") : "Rows"},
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
    const std::vector<LevelCount>& counts = draft.findings.counts[variable.column];
    std::vector<ResultValue> row{ratio->name, ratio->change_and_where(), {}, {}};
    if (contrast.changes.size() == 1 && variable.transform == Transform::none && !counts.empty()) {
      has_counts = true;
      const auto start_row = [&](std::size_t k) -> std::vector<ResultValue> {
        const double value = column.is_categorical() ? static_cast<double>(k)
                             : k == 0                ? column.spread.least
                                                     : column.spread.greatest;
        return {ratio->name,
                draft.value_name(variable.column, value) + (k == 0 || ratio->where.empty() ? "" : ", " + ratio->where),
                counts[k].trials, counts[k].events};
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
  if (!has_counts || words.has_classes) table.drop("events");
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
  for (const OddsRatio* ratio : greatest(ratios, most, clarity)) rows.push_back(format.row(*ratio));
  const Axis axis = odds_axis(rows, format.is_ratio());
  return {std::move(rows), axis, 0,
          format.is_ratio() ? capitalised(outcome_words(draft.model.response).ratio) + " (log scale)" : "Coefficient"};
}

}  // namespace

View odds_figure(Draft& draft, const std::string& name, std::size_t most) {
  const Forest forest =
      odds_forest(draft, typical_odds_ratios(draft.model, draft.findings.contrasts, draft.labels), most);
  const auto [least, highest] = extent(forest.rows, 0);
  return draft.figure(name, forest.title, forest)
      .set("clipped", least < forest.axis.least || highest > forest.axis.greatest)
      .set("shown", std::to_string(forest.rows.size()))
      .set("of", total_if_cut(forest.rows.size(), draft.findings.contrasts.size()));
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
    return draft.table(name, odds_table(draft, rows, format));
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
  const auto models = std::span(findings.models).first(std::min(findings.models.size(), most_models));
  std::vector<ResultField> fields{{"", "Term", Holds::heading}, {"", "Change", Holds::words}};
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, model, curve] : models) {
    const OutcomeWords words = outcome_words(model.response);
    const OutcomeWords leading = outcome_words(draft.model.response);
    if (static_cast<std::size_t>(model.posterior.gaussian.size()) > most_rows || words.model != leading.model)
      return {};
    const std::vector<Contrast> contrasts =
        estimate_term_contrasts(model.encoding, model.posterior, findings.level, Context::serial());
    const std::vector<OddsRatio> ratios = typical_odds_ratios(model, contrasts, draft.labels);
    const RatioFormat format(model.response, ratios);
    for (const OddsRatio& ratio : ratios) {
      const auto is_named = [&](const std::vector<std::string>& row) { return row[0] == ratio.name; };
      auto row = std::ranges::find_if(
          rows, [&](const auto& each) { return is_named(each) && each[1] == ratio.change_and_where(); });
      if (row == rows.end()) {
        row = rows.insert(std::find_if_not(std::ranges::find_if(rows, is_named), rows.end(), is_named),
                          {ratio.name, ratio.change_and_where()});
        row->resize(2 + models.size(), "–");
      }
      const ForestRow texts = format.row(ratio);
      (*row)[fields.size()] = texts.estimate_text + " (" + texts.interval_text + ")";
    }
    fields.emplace_back("", draft.without_folders(name), Holds::words);
  }
  ResultTable table(std::move(fields));
  for (const std::vector<std::string>& row : rows) table.add({row.begin(), row.end()});
  return rows.empty() ? View()
                      : draft.table("odds-ratios-by-model", table).set("cut", models.size() < findings.models.size());
}

}  // namespace bayeslogit::html
