#include "bayeslogit/analysis/predict/remark_counts.hpp"

#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

void RemarkCounts::add(const RowRemark& remark) {
  ++rows[{remark.kind, remark.input}];
  if (remark.kind == Remark::new_level) first_new_level.try_emplace(remark.input, remark.level);
  if (!first_fault) first_fault = remark.fault;
}

void RemarkCounts::operator+=(const RemarkCounts& other) {
  for (const auto& [key, count] : other.rows) rows[key] += count;
  first_new_level.insert(other.first_new_level.begin(), other.first_new_level.end());
  if (!first_fault) first_fault = other.first_fault;
  if (!format_note) format_note = other.format_note;
  guarded_cells += other.guarded_cells;
}

void RemarkCounts::describe(const ScoringModel& shared, Notes& notes) const {
  if (format_note) notes.push_back(*format_note);
  const std::array<Message, remark_names.size()> meanings{
      message("missing values, so no prediction (a model trained with {} gives one)", Option{"missing", "impute"}),
      shared.model.prior.is_flat() ? "new levels, so no prediction under a flat prior"
                                   : "new levels, scored from their prior",
      "values out of the training range",
      "imputed values",
      "values that cannot be used, so no prediction",
      "the totals of the rows above, so no prediction"};
  for (std::size_t kind = 0; kind < meanings.size(); ++kind) {
    std::vector<std::string> items;
    for (const auto& [key, count] : rows) {
      const auto [remark, input] = key;
      if (remark != static_cast<Remark>(kind)) continue;
      const std::string example =
          remark == Remark::new_level
              ? ", such as " + describe_new_level(first_new_level.at(input), shared.model.encoding.columns[input])
              : "";
      items.push_back(fmt::format("{} ({}{})", quote(shared.name_of(input)), counted(count, "row"), example));
    }
    if (!items.empty()) notes.push_back(message("{}: {}.", meanings[kind], listed(items, 8)));
  }
  if (first_fault) notes.push_back(message("the first such fault: {}", *first_fault));
  if (guarded_cells == 0) return;
  notes.push_back(message("put ' before {} that a spreadsheet would run as a formula; {} leaves text as it is.",
                          counted(guarded_cells, "cell"), Option{"raw-text"}));
}

}  // namespace bayeslogit
