#include "bayeslogit/data/design/groups/levels.hpp"

#include <algorithm>
#include "bayeslogit/data/design/groups/features.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

void count_cells(const Dataset& data, GroupTerm& term) {
  std::unordered_map<GroupCell, std::uint64_t> counts;
  std::vector<double> scratch;
  for (std::size_t b = 0; b < data.table.blocks.size(); ++b) {
    const TableBlock block = data.table.load(b, scratch);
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
    term.cells.insert(term.cells.end(), cell.begin(), cell.end());
    term.rows.push_back(count);
  }
}

void count_codes(const Dataset& data, GroupTerm& term) {
  term.rows.resize(data.encoding.columns[term.columns.front()].levels.size());
  const Binding& binding = data.bindings[term.columns.front()];
  std::vector<double> scratch;
  for (std::size_t b = 0; b < data.table.blocks.size(); ++b) {
    const TableBlock block = data.table.load(b, {&binding.position, 1}, scratch);
    for (const std::int32_t code : std::span(block.codes(binding.position), block.rows))
      ++term.rows[binding.level(code)];
  }
}

// As one more level, the rows without an id would be taken for one group.
void require_ids(const Encoding& encoding, const GroupTerm& term) {
  for (const std::size_t c : term.columns) {
    const InputColumn& column = encoding.columns[c];
    if (!encoding.imputes || std::ranges::count(column.levels, missing_level) == 0) continue;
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
  RowValues events;
  RowValues trials;
  std::vector<double> scratch;
  for (std::size_t b = 0; b < data.table.blocks.size(); ++b) {
    const TableBlock block = data.table.load(b, scratch);
    encoder.encode(block, data.bindings, groups);
    data.outcomes.read(block, events.data(), trials.data());
    for (std::size_t t = 0; t < terms.size(); ++t) {
      const std::vector<RowValues>& z = groups.terms[t].values;
      terms[t].moments.resize(terms[t].slopes.empty() ? 0 : z.size() * z.size());
      for (std::size_t i = 0; i < terms[t].moments.size(); ++i) {
        double sum = 0;
        for (std::size_t n = 0; n < block.rows; ++n) sum += trials[n] * z[i / z.size()][n] * z[i % z.size()][n];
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
  GroupBlock block;
  std::vector<double> scratch;
  for (std::size_t b = 0; b < data.table.blocks.size(); ++b) {
    encoder.encode(data.table.load(b, scratch), data.bindings, block);
    const auto append = [&](auto& all, const auto& part) {
      all.insert(all.end(), part.begin(), part.begin() + block.rows);
    };
    for (std::size_t t = 0; t < block.terms.size(); ++t) {
      GroupColumn& column = terms->columns[t];
      append(column.level, block.terms[t].level);
      for (std::size_t s = 0; s < column.slopes.size(); ++s)
        append(column.slopes[s], block.terms[t].values[s + (column.has_intercept ? 1 : 0)]);
    }
  }
  return terms;
}

}  // namespace bayeslogit
