#include "bayeslogit/data/design/groups/features.hpp"

namespace bayeslogit {

void GroupBlock::append_features(std::span<const LevelRange> ranges, std::ptrdiff_t shift, FeatureBlock& block) {
  features_.resize(std::accumulate(ranges.begin(), ranges.end(), std::ptrdiff_t{0},
                                   [](std::ptrdiff_t sum, const LevelRange& range) { return sum + range.effects; }));
  auto feature = features_.begin();
  for (std::size_t t = 0; t < terms.size(); ++t) {
    for (std::ptrdiff_t e = 0; e < ranges[t].effects; ++e) {
      auto& [index, value] = *feature++;
      for (std::size_t n = 0; n < rows; ++n) {
        const std::int32_t level = terms[t].level[n];
        index[n] = static_cast<std::int32_t>(shift + ranges[t].first_of(std::max(level, 0)) + e);
        value[n] = level == unseen ? 0 : terms[t].values[e][n];
      }
      block.coded.push_back({index.data(), value.data()});
    }
  }
}

void GroupBlock::add_unseen_variances(const Covariances& covariances, RowValues& variances) const {
  for (std::size_t t = 0; t < terms.size(); ++t) {
    const auto& [level, values] = terms[t];
    for (Index i = 0; i < std::ssize(values); ++i) {
      for (Index j = 0; j < std::ssize(values); ++j) {
        const double covariance = covariances[t](i, j);
        for (std::size_t n = 0; n < rows; ++n)
          variances[n] += level[n] == unseen ? covariance * values[i][n] * values[j][n] : 0;
      }
    }
  }
}

namespace {

// A level that training did not see counts as the mean of those that it saw.
void multiply_by_part(const Encoding& encoding, const GroupSlope::Part& part, bool is_centred,
                      std::span<const Binding> bindings, const TableBlock& block, RowValues& product) {
  const Variable& variable = encoding.variables[part.variable];
  const Binding& binding = bindings[variable.column];
  if (!encoding.is_categorical(part.variable)) {
    RowValues room;
    const double* const values = variable_values(encoding, variable, binding, block, 0, room.data());
    const double centre = is_centred ? variable.spread.mean : 0;
    const double unit = variable.spread.scale();
    for (std::size_t n = 0; n < block.rows; ++n) product[n] *= (values[n] - centre) / unit;
    return;
  }
  const std::vector<double>& shares = encoding.columns[variable.column].frequencies;
  const double share = shares[part.level];
  for (std::size_t n = 0; n < block.rows; ++n) {
    const std::int32_t level = binding.level(block.codes(binding.position)[n]);
    const bool is_unseen = level >= std::ssize(shares) || shares[level] == 0;
    product[n] *= (is_unseen ? share : level == part.level ? 1 : 0) - (is_centred ? share : 0);
  }
}

}  // namespace

GroupCell group_cell(const GroupTerm& term, std::span<const Binding> bindings, const TableBlock& block,
                     std::size_t row) {
  GroupCell cell;
  for (const std::size_t c : term.columns)
    cell += static_cast<char32_t>(bindings[c].level(block.codes(bindings[c].position)[row]));
  return cell;
}

GroupEncoder::GroupEncoder(const Encoding& encoding, bool all_unseen) : encoding_(encoding), all_unseen_(all_unseen) {
  for (const GroupTerm& term : encoding.groups) {
    auto& levels = level_of_cell_.emplace_back();
    for (auto first = term.cells.begin(); first != term.cells.end(); first += std::ssize(term.columns))
      levels.emplace(GroupCell(first, first + std::ssize(term.columns)), levels.size());
  }
}

void GroupEncoder::encode(const TableBlock& block, std::span<const Binding> bindings, GroupBlock& out) const {
  out.rows = block.rows;
  out.terms.resize(encoding_.groups.size());
  for (std::size_t t = 0; t < out.terms.size(); ++t) {
    const GroupTerm& term = encoding_.groups[t];
    auto& [level, values] = out.terms[t];
    level.fill(GroupBlock::unseen);
    const Binding& binding = bindings[term.columns.front()];
    for (std::size_t n = 0; n < block.rows && !all_unseen_; ++n) {
      if (term.columns.size() == 1) {
        const std::int32_t own = binding.level(block.codes(binding.position)[n]);
        if (own < term.levels()) level[n] = own;
      } else if (const auto found = level_of_cell_[t].find(group_cell(term, bindings, block, n));
                 found != level_of_cell_[t].end()) {
        level[n] = found->second;
      }
    }
    values.resize(term.effects());
    auto next = values.begin();
    if (term.has_intercept) next++->fill(1);
    for (const GroupSlope& slope : term.slopes) {
      next->fill(1);
      for (const GroupSlope::Part& part : slope.parts)
        multiply_by_part(encoding_, part, term.is_centred, bindings, block, *next);
      ++next;
    }
  }
}

}  // namespace bayeslogit
