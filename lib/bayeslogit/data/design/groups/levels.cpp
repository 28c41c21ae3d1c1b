#include "bayeslogit/data/design/groups/levels.hpp"

#include <algorithm>
#include "bayeslogit/data/design/groups/features.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

void count_cells(const Dataset& data, GroupTerm& term) {
  std::unordered_map<GroupCell, std::uint64_t> counts;
  for (BlockScan block(data.table); block.next();) {
    for (std::size_t n = 0; n < block.rows; ++n) ++counts[group_cell(term, data.bindings, block, n)];
  }
  const std::ptrdiff_t width = std::ssize(term.columns);
  for (std::ptrdiff_t level = 0; level < term.levels(); ++level) {
    const auto first = term.cells.begin() + level * width;
    if (const auto known = counts.extract(GroupCell(first, first + width))) term.rows[level] += known.mapped();
  }
  std::vector<std::pair<GroupCell, std::uint64_t>> added(counts.begin(), counts.end());
  std::ranges::sort(added);
  for (const auto& [cell, count] : added) {
    append(term.cells, cell);
    term.rows.push_back(count);
  }
}

void count_codes(const Dataset& data, GroupTerm& term) {
  term.rows.resize(data.encoding.columns[term.columns.front()].levels.size());
  const Binding& binding = data.bindings[term.columns.front()];
  for (BlockScan block(data.table, {binding.position}); block.next();) {
    for (std::size_t n = 0; n < block.rows; ++n) ++term.rows[binding.level(block.codes(binding.position)[n])];
  }
}

// As one more level, the rows without an id would be taken for one group.
void require_ids(const Encoding& encoding, const GroupTerm& term) {
  for (const std::size_t c : term.columns) {
    const InputColumn& column = encoding.columns[c];
    if (!encoding.imputes || !contains(column.levels, missing_level)) continue;
    fail(Fault::data,
         "some rows have no {}, and a group cannot be imputed. Give each of those rows an id of its own, or leave them "
         "out with {}.",
         quote(column.name), Option{"subset"});
  }
}

}  // namespace

void count_group_levels(Dataset& data) {
  for (GroupTerm& term : data.encoding.groups) (term.columns.size() == 1 ? count_codes : count_cells)(data, term);
}

void take_slope_moments(Dataset& data) {
  std::vector<GroupTerm>& terms = data.encoding.groups;
  if (std::ranges::all_of(terms, [](const GroupTerm& term) { return term.slopes.empty(); })) return;
  const GroupEncoder encoder(data.encoding, true);
  GroupBlock groups;
  for (OutcomeScan block(data.table, data.outcomes, mapped(data.bindings, &Binding::position)); block.next();) {
    encoder.encode(block, data.bindings, groups);
    for (std::size_t t = 0; t < terms.size(); ++t) {
      const std::vector<RowValues>& z = groups.terms[t].values;
      terms[t].moments.resize(terms[t].slopes.empty() ? 0 : z.size() * z.size());
      for (std::size_t i = 0; i < terms[t].moments.size(); ++i) {
        double sum = 0;
        for (std::size_t n = 0; n < block.rows; ++n) sum += block.trials[n] * z[i / z.size()][n] * z[i % z.size()][n];
        terms[t].moments[i] += sum / data.totals.trials;
      }
    }
  }
}

std::optional<GroupTerms> group_terms_of(const Dataset& data, const Encoding& encoding, const PriorSettings& prior) {
  if (encoding.groups.empty()) return std::nullopt;
  std::optional<GroupTerms> terms(GroupTerms{{}, prior.groups});
  for (const GroupTerm& term : encoding.groups) {
    require_ids(encoding, term);
    terms->columns.push_back(
        {term.levels(), {}, term.has_intercept, std::vector<std::vector<double>>(term.slopes.size())});
    terms->columns.back().level.reserve(data.totals.rows_used);
  }
  const GroupEncoder encoder(encoding);
  GroupBlock groups;
  for (BlockScan block(data.table); block.next();) {
    encoder.encode(block, data.bindings, groups);
    for (std::size_t t = 0; t < groups.terms.size(); ++t) {
      GroupColumn& column = terms->columns[t];
      append(column.level, std::span(groups.terms[t].level).first(block.rows));
      for (std::size_t s = 0; s < column.slopes.size(); ++s)
        append(column.slopes[s],
               std::span(groups.terms[t].values[s + (column.has_intercept ? 1 : 0)]).first(block.rows));
    }
  }
  return terms;
}

}  // namespace bayeslogit
