#include "bayeslogit/analysis/effects/other_rows.hpp"

#include <algorithm>
#include <utility>
#include "bayeslogit/data/design/levels.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

const std::string no_outcome = "(no outcome)";

// Derived columns need no cells in the file, so a constant one stands in for each column that is not read.
InputColumn constant_like(InputColumn column) {
  const double value = column.spread.mean;
  Expression constant{"constant", {}, {{Expression::Operation::constant, 0, {CellValue{value}}}}};
  column.derivation =
      Derivation{std::move(constant), column.is_categorical() ? std::vector{value} : std::vector<double>()};
  column.is_auxiliary = true;
  column.is_grouping = false;
  return column;
}

struct ReadingPlan {
  Encoding encoding;
  std::vector<std::size_t> place;  // of each trained column in that encoding
};

// The columns that are read come first, then the stand-ins, and then the columns that are derived from either.
ReadingPlan plan_reading(const Encoding& trained, const std::vector<bool>& is_unread) {
  ReadingPlan reading{trained, std::vector<std::size_t>(trained.columns.size())};
  Encoding& encoding = reading.encoding;
  encoding.columns.clear();
  encoding.constants.clear();
  encoding.outcome = {};
  for (const int stage : {0, 1, 2}) {
    for (std::size_t c = 0; c < trained.columns.size(); ++c) {
      const InputColumn& column = trained.columns[c];
      if (stage != (column.derivation ? 2 : is_unread[c] ? 1 : 0)) continue;
      reading.place[c] = encoding.columns.size();
      encoding.columns.push_back(stage == 1 ? constant_like(column) : column);
    }
  }
  const auto move = [&](std::size_t& c) { c = reading.place[c]; };
  for (InputColumn& column : encoding.columns) std::ranges::for_each(column.sources, move);
  for (Variable& variable : encoding.variables) move(variable.column);
  for (GroupTerm& term : encoding.groups) std::ranges::for_each(term.columns, move);
  encoding.columns.push_back(constant_like({no_outcome}));
  return reading;
}

}  // namespace

Dataset read_other_rows(const OtherRows& rows, const Response& response, const Encoding& trained, NewDataRules rules,
                        Notes& notes, const Context& context) {
  std::vector<bool> is_unread(trained.columns.size());
  for (const std::size_t c : rows.unread) is_unread[c] = true;
  const ReadingPlan reading = plan_reading(trained, is_unread);
  Response stand_in;
  stand_in.target = no_outcome;
  stand_in.positive = "1";
  stand_in.negative = "0";
  stand_in.weights = rows.weights;
  stand_in.offset = response.offset;
  if (const StudyDesign& study = response.study; rows.weights == study.sampling_weights)
    rules.sampling = {study.sampling_weights, study.cluster, study.strata};
  rules.subset.reset();
  rules.subset_columns.clear();
  Dataset data = read_new_data(rows.source, stand_in, reading.encoding, rules, notes, context);

  const Encoding found = std::exchange(data.encoding, trained);
  const std::vector<Binding> bindings = std::exchange(data.bindings, {});
  const std::vector<std::vector<LevelCount>> counts = std::exchange(data.level_counts, {});
  for (std::size_t c = 0; c < trained.columns.size(); ++c) {
    const InputColumn& known = trained.columns[c];
    const InputColumn& column = found.columns[reading.place[c]];
    data.level_counts.push_back(counts[reading.place[c]]);
    Binding& binding = data.bindings.emplace_back(bindings[reading.place[c]]);
    if (is_unread[c]) {
      std::ranges::fill(binding.level_of_code, 0);
    } else if (known.is_grouping || (known.is_auxiliary && known.is_categorical())) {
      data.encoding.columns[c] = column;
    } else if (column.levels.size() > known.levels.size()) {
      fail(Fault::data,
           "{}: {} has the level {}, which training did not see, so the model has no risk for it. The levels are {}.",
           printable(listed(data.table.files)), quote(known.name),
           describe_new_level(column.levels[known.levels.size()], known), quoted_list(known.levels));
    } else if (!known.is_categorical() && !known.derivation &&
               (column.spread.least < known.spread.least || column.spread.greatest > known.spread.greatest)) {
      notes.push_back(
          message("{} reaches {:g} in {}, outside its range in training, {:g} to {:g}.", quote(known.name),
                  column.spread.greatest > known.spread.greatest ? column.spread.greatest : column.spread.least,
                  printable(listed(data.table.files)), known.spread.least, known.spread.greatest));
    }
  }
  for (std::size_t t = 0; t < trained.groups.size(); ++t) {
    if (std::ranges::any_of(trained.groups[t].columns, [&](std::size_t c) { return is_unread[c]; })) continue;
    data.encoding.groups[t].rows = found.groups[t].rows;
    data.encoding.groups[t].cells = found.groups[t].cells;
  }
  data.response = response;
  return data;
}

}  // namespace bayeslogit
