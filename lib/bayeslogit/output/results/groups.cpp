#include <fmt/format.h>

#include "bayeslogit/analysis/services/training.hpp"
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/output/results/shared.hpp"

namespace bayeslogit {

ResultTable spread_table(const Model& model, std::span<const SpreadEstimate> spreads, double level) {
  ResultTable table({{"name", "group", Holds::heading},
                     {"levels", "levels", Holds::count},
                     {"mean", "estimate"},
                     {"sd"},
                     {"lower", interval_title(level)},
                     {"upper", Holds::upper},
                     {"icc", "ICC", with_decimals(2)}});
  for (const SpreadEstimate& spread : spreads) {
    const Interval& value = spread.value;
    const auto number = [&](double x) {
      return shown_as(x, spread.is_sd && value.mean < 0.1 ? fmt::format("{:#.2g}", x) : fmt::format("{:.2f}", x));
    };
    const bool is_first = &spread == spreads.data() || (&spread - 1)->term != spread.term;
    const ResultValue levels = model.encoding.groups[spread.term].levels();
    table.add({spread.name, is_first ? levels : shown_as(levels, ""), number(value.mean), value.sd,
               value.sd == 0 ? shown_as(value.lower, "fixed") : number(value.lower),
               value.sd == 0 ? shown_as(value.upper, "") : number(value.upper), spread.icc});
  }
  return table;
}

Result describe_levels(const Model& model, std::size_t term, std::span<const Interval> estimates) {
  const GroupTerm& group = model.encoding.groups[term];
  std::vector<ResultField> fields{{"level", Holds::name}, {"rows", Holds::count}};
  for (const GroupEffect& effect : group_effects(model.encoding, group)) {
    for (const char* figure : {"mean", "sd", "lower", "upper"})
      fields.emplace_back((effect.name.empty() ? "" : effect.name + "_") + figure);
  }
  Result result;
  result.sheet = ResultTable(std::move(fields));
  result.sheet.csv_digits = 7;
  for (std::ptrdiff_t level = 0; level < group.levels(); ++level) {
    std::vector<ResultValue> row{group_level_name(model.encoding, group, level), group.rows[level]};
    for (const auto [mean, sd, lower, upper] : estimates.subspan(level * group.effects(), group.effects()))
      row.insert(row.end(), {mean, sd, lower, upper});
    result.sheet.add(std::move(row));
  }
  return result;
}

}  // namespace bayeslogit
