// The odds ratios, of one model and of several side by side.
#include "bayeslogit/analysis/report/new_groups.hpp"
#include "bayeslogit/output/html/sections.hpp"

namespace bayeslogit::html {

namespace {

// Every figure of a table gets the same decimals: two, or more if its narrowest interval needs them.
ResultField::Format ratio_format(const Response& response, std::span<const OddsRatio> ratios) {
  double narrowest = HUGE_VAL;
  for (const OddsRatio& ratio : ratios) narrowest = std::min(narrowest, ratio.upper() - ratio.lower());
  const int decimals = narrowest < 0.005 ? 4 : narrowest < 0.05 ? 3 : 2;
  if (response.ratio_name().empty()) return [decimals](double x) { return fixed(x, decimals); };
  return [decimals](double log_ratio) {
    const double ratio = std::exp(log_ratio);
    return ratio < std::pow(10.0, -decimals) || ratio >= 1e4 ? typeset(ratio_text(log_ratio)) : fixed(ratio, decimals);
  };
}

// A main effect of levels has a row for its reference too, and each level has the counts of the rows that it is about.
ResultTable odds_table(const Draft& draft, std::span<const std::size_t> rows) {
  const Response response = draft.model.response.without_sampling_weights();
  const ResultField::Format format = ratio_format(response, draft.ratios);
  const bool is_ratio = !draft.ratio_name.empty();
  ResultTable table(
      {{"term", "Term", Holds::heading},
       {"change", "Level or change", Holds::words},
       {"trials", response.trials || response.weights ? (response.has_classes() ? "Cases" : "Trials") : "Rows"},
       {"events", "Events"},
       {"ratio", is_ratio ? capitalised(draft.ratio_name) : "Coefficient", format},
       {"lower", draft.interval_text(), format},
       {"upper", Holds::upper},
       {"p_positive", is_ratio ? "P(> 1)" : "P(> 0)", probability_text}});
  bool has_counts = false;
  for (const std::size_t row : rows) {
    const OddsRatio& ratio = draft.ratios[row];
    const std::vector<Change>& changes = ratio.contrast->changes;
    const Variable& variable = draft.encoding.variables[changes[0].variable];
    const std::vector<LevelCount>& counts = draft.findings.term_counts[ratio.contrast->term];
    const auto level = [&](std::size_t k) {
      return draft.level_name(variable.column, k) + (ratio.where.empty() ? "" : ", " + ratio.where);
    };
    const auto trials = [&](std::size_t k) { return counts.empty() ? NAN : counts[k].trials; };
    const auto events = [&](std::size_t k) { return counts.empty() ? NAN : counts[k].events; };
    const double p = ratio.contrast->estimate.p_positive;
    if (changes.size() > 1 || variable.transform != Transform::none || draft.findings.counts[variable.column].empty()) {
      table.add({ratio.name, ratio.change_and_where(), {}, {}, ratio.mean(), ratio.lower(), ratio.upper(), p});
      continue;
    }
    has_counts = has_counts || !counts.empty();
    if (table.rows() == 0 || table.column("term").text(table.rows() - 1) != ratio.name)
      table.add({ratio.name, level(0), trials(0), events(0), 0.0, "reference"});
    const std::size_t k =
        draft.encoding.is_categorical(changes[0].variable) ? static_cast<std::size_t>(changes[0].to) : 1;
    table.add({ratio.name, level(k), trials(k), events(k), ratio.mean(), ratio.lower(), ratio.upper(), p});
  }
  if (draft.model.prior.is_flat()) table.drop("p_positive");
  if (!has_counts || response.has_classes()) table.drop("events");
  if (!has_counts) table.drop("trials");
  return table;
}

// One wild interval is not allowed to squeeze the others out of sight.
Axis odds_axis(std::span<const ForestRow> rows, bool is_ratio) {
  std::vector<double> reaches = mapped(rows, [](const ForestRow& row) { return std::max(-row.lower, row.upper); });
  std::ranges::sort(reaches);
  const double limit = std::max(std::log(100), 2 * reaches[reaches.size() / 2]);
  const auto [least, most] = extent(rows, 0);
  const double left = std::max(std::min(least, -most / 4), -limit);
  const double right = std::min(std::max(most, -least / 4), limit);
  return is_ratio ? ratio_axis(left, right) : linear_axis(1.05 * left, 1.05 * right);
}

}  // namespace

View odds_figure(Draft& draft, const std::string& name, std::size_t most) {
  const ResultField::Format format = ratio_format(draft.model.response, draft.ratios);
  std::vector<ForestRow> rows;
  for (const OddsRatio& ratio : greatest(draft.ratios, &OddsRatio::clarity, most)) {
    const std::string term = shortened(ratio.name, label_width);
    const std::string change = shortened(ratio.change_and_where(), label_width);
    rows.push_back(forest_row(term, change, {ratio.mean(), ratio.lower(), ratio.upper()}, format));
    if (const auto range = range_in_new_group(draft.model, *ratio.contrast, draft.level))
      rows.push_back(forest_row(term, change + ", in a new " + shortened(draft.group_names(range->groups), 40),
                                {ratio.mean(), range->lower * ratio.step, range->upper * ratio.step}, format));
  }
  const bool is_ratio = !draft.ratio_name.empty();
  const std::string title = is_ratio ? capitalised(draft.ratio_name) + " (log scale)" : "Coefficient";
  return draft.figure(name, title, Forest{rows, odds_axis(rows, is_ratio), 0, title, draft.estimate_title()})
      .set("cut", cut_view(most, draft.ratios.size()));
}

View odds_view(Draft& draft) {
  const std::vector<Contrast>& contrasts = draft.findings.contrasts;
  if (contrasts.empty()) return {};
  const std::vector<std::size_t> all = indices(0, contrasts.size());
  const auto shown = rows_of_long_table(draft.encoding, mapped(contrasts, &Contrast::estimate), most_rows);
  const auto is_curved = [](const Contrast& each) { return each.changes.front().kind == Change::Kind::interval; };
  return {{"plot", odds_figure(draft, "odds-ratios", most_rows)},
          {"curved", std::ranges::any_of(contrasts, is_curved)},
          {"table", draft.table("odds-ratios", odds_table(draft, shown), SIZE_MAX)},
          {"cut", cut_view(shown.size(), all.size())},
          {"all", shown == all ? View() : draft.table("all-odds-ratios", odds_table(draft, all), SIZE_MAX)}};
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
    if (shown == most_models || regression_name(model.response) != regression_name(draft.model.response)) continue;
    const std::vector<Contrast> contrasts =
        estimate_term_contrasts(model.encoding, model.posterior, findings.level, Context::serial());
    const std::vector<OddsRatio> ratios = typical_odds_ratios(model, contrasts, draft.labels);
    for (const OddsRatio& ratio : ratios) {
      std::vector<ResultValue>& row =
          rows[{place_of(ratio.name), place_of(ratio.name + '\n' + ratio.change_and_where())}];
      if (row.empty()) row = {ratio.name, ratio.change_and_where()};
      row.resize(fields.size());
      row.insert(row.end(), {ratio.mean(), ratio.lower(), ratio.upper()});
    }
    fields.insert(fields.end(), {{"", draft.without_folders(name), ratio_format(model.response, ratios)},
                                 {"", Holds::lower},
                                 {"", Holds::upper}});
    ++shown;
  }
  ResultTable table(std::move(fields));
  for (auto& [place, row] : rows) table.add(std::move(row));
  return rows.empty() ? View() : draft.table("odds-ratios-by-model", table).set("cut", shown < findings.models.size());
}

}  // namespace bayeslogit::html
