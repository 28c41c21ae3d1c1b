#include "bayeslogit/analysis/misfit/regressors.hpp"

#include <algorithm>

#include "bayeslogit/data/design/formula/scanner.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::misfit {
namespace {

constexpr std::size_t sampled_rows = 1024;
constexpr std::size_t sampled_blocks = 64;
constexpr double furthest_sds = 4;  // so that no single row decides a test of a product

std::string as_in_formula(const InputColumn& column) {
  return column.derivation || std::ranges::all_of(column.name, is_name_byte) ? column.name : '`' + column.name + '`';
}

Features values_of(const Dataset& data, const Variable& variable) {
  return {1, [&data, variable](const TableBlock& table, const RowBlock&, Eigen::Ref<Matrix> out) {
            RowValues room;
            out = Vector::Map(
                variable_values(data.encoding, variable, data.bindings[variable.column], table, 0, room.data()),
                out.rows());
          }};
}

// The one numeric column that a variable cuts into steps, if it does.
std::optional<std::size_t> column_cut_by(const Encoding& encoding, std::size_t v) {
  const InputColumn& own = encoding.column_of(v);
  if (own.sources.size() != 1 || !(own.is_categorical() || own.spread.two_valued)) return std::nullopt;
  const InputColumn& source = encoding.columns[own.sources.front()];
  if (source.is_categorical() || source.spread.two_valued || !source.varies()) return std::nullopt;
  return own.sources.front();
}

Regressor regressor_of(const Dataset& data, std::size_t v) {
  const Encoding& encoding = data.encoding;
  const Variable& variable = encoding.variables[v];
  const Binding& binding = data.bindings[variable.column];
  const InputColumn& own = encoding.column_of(v);
  const std::span inputs = encoding.inputs_of(v);
  const InputColumn& source = inputs.size() == 1 && !own.is_categorical() ? encoding.columns[inputs.front()] : own;
  Regressor regressor{encoding.variable_name(v), as_in_formula(source), v, own.levels, own.frequencies,
                      variable.spread.mean,      variable.spread.sd};
  if (own.is_categorical()) {
    regressor.raw.write = [&binding](const TableBlock& table, const RowBlock&, Eigen::Ref<Matrix> out) {
      const std::int32_t* codes = table.codes(binding.position);
      for (Index n = 0; n < out.rows(); ++n) out(n, 0) = binding.level(codes[n]);
    };
    return regressor;
  }
  regressor.raw = values_of(data, variable);
  return regressor;
}

// A column for each regressor and then the trials, of evenly spaced rows. Rows that were not filled have no trials.
Matrix sample_of(Examination examination, std::span<const Regressor> regressors) {
  const std::size_t all_blocks = examination.data.table.global_blocks.total;
  examination.stride = std::max(examination.stride, (all_blocks + sampled_blocks - 1) / sampled_blocks);
  std::vector<Features> raw(regressors.size());
  std::ranges::transform(regressors, raw.begin(), &Regressor::raw);
  const ExaminedRows rows(examination, std::move(raw));
  const auto [before, total] = rows.global_blocks();
  const std::size_t step = std::max<std::size_t>(rows.row_count() / sampled_rows, 1);
  const std::size_t each = (block_rows + step - 1) / step;
  const Index count = std::ssize(regressors);
  Matrix sample = Matrix::Zero(static_cast<Index>(total * each), count + 1);
  BlockScratch scratch;
  for (std::size_t b = 0; b < rows.block_count(); ++b) {
    const RowBlock& block = rows.block(b, scratch);
    const std::span<const kernels::Column> columns = std::span(block.dense).last(count);
    auto place = static_cast<Index>((before + b) * each);
    for (std::size_t n = b % step; n < block.rows; n += step, ++place) {
      for (Index j = 0; j < count; ++j) sample(place, j) = columns[j].values[n];
      sample(place, count) = block.trials[n];
    }
  }
  return rows.communicator().total(std::move(sample));
}

void take_sample(Regressor& regressor, const Vector& values, const Vector& trials) {
  std::vector<std::pair<double, double>> sorted;
  for (Index n = 0; n < values.size(); ++n) {
    if (trials[n] > 0) sorted.emplace_back(values[n], trials[n]);
  }
  std::ranges::sort(sorted);
  regressor.values.resize(std::ssize(sorted));
  regressor.weights.setZero(std::ssize(sorted));
  Index count = 0;
  for (const auto& [value, weight] : sorted) {
    if (count == 0 || value > regressor.values[count - 1]) regressor.values[count++] = value;
    regressor.weights[count - 1] += weight;
  }
  regressor.values.conservativeResize(count);
  regressor.weights.conservativeResize(count);
}

}  // namespace

std::vector<double> Regressor::cuts(int parts) const {
  const auto by = [&](const Vector& masses) {
    std::vector<double> found;
    const double part = masses.sum() / parts;
    double below = 0;
    for (Index i = 1; i < values.size(); ++i) {
      const double before = std::exchange(below, below + masses[i - 1]);
      if (values.size() <= parts || std::floor(below / part + 1e-9) > std::floor(before / part + 1e-9))
        found.push_back(values[i]);
    }
    return found;
  };
  const std::vector<double> by_trials = by(weights);
  return 2 * std::ssize(by_trials) >= parts ? by_trials : by(Vector::Ones(values.size()));
}

Features Regressor::centred() const {
  return {is_categorical() ? std::ssize(levels) - 1 : 1,
          [this](const TableBlock& table, const RowBlock& block, Eigen::Ref<Matrix> out) {
            raw.write(table, block, out.leftCols(1));
            if (!is_categorical()) out = ((out.array() - mean) * (1 / sd)).min(furthest_sds).max(-furthest_sds);
            for (auto level = std::ssize(levels) - 1; level > 0; --level)
              out.col(level - 1) = (out.col(0).array() == static_cast<double>(level)).cast<double>() - shares[level];
          }};
}

// Each |x − knot| is taken less its regression on x, so that a line which the prior holds back does not pass for a
// bend.
Features Regressor::bends() const {
  if (values.size() < 3) return {0};
  std::vector<double> eighths = cuts(8);
  std::erase(eighths, values[values.size() - 1]);
  std::vector<double> knots;
  for (std::size_t i = 0; i<eighths.size(); i += eighths.size()> 4 ? 2 : 1) knots.push_back(eighths[i]);
  const Eigen::ArrayXd share = weights / weights.sum();
  const double centre = (share * values.array()).sum();
  const Eigen::ArrayXd x = values.array() - centre;
  std::vector<std::array<double, 3>> lines;
  for (const double knot : knots) {
    const Eigen::ArrayXd kink = share * (values.array() - knot).abs();
    lines.push_back({knot, kink.sum(), (kink * x).sum() / (share * x.square()).sum()});
  }
  if (is_cut) lines.push_back({values[0], centre - values[0], 0});
  return {std::ssize(lines),
          [this, lines, centre](const TableBlock& table, const RowBlock& block, Eigen::Ref<Matrix> out) {
            raw.write(table, block, out.leftCols(1));
            for (Index j = out.cols(); j-- > 0;) {
              const auto [knot, height, slope] = lines[j];
              out.col(j) = (out.col(0).array() - knot).abs() - height - slope * (out.col(0).array() - centre);
            }
          }};
}

std::vector<Regressor> find_regressors(const Examination& examination) {
  const Encoding& encoding = examination.data.encoding;
  std::vector<Regressor> regressors;
  std::vector<bool> is_taken(encoding.columns.size());
  for (const Term& term : encoding.terms) {
    if (term.variables.size() != 1) continue;
    const Variable& variable = encoding.variables[term.variables.front()];
    if (variable.transform == Transform::missing || is_taken[variable.column]) continue;
    is_taken[variable.column] = true;
    regressors.push_back(regressor_of(examination.data, term.variables.front()));
  }
  for (std::size_t i = 0, count = regressors.size(); i < count; ++i) {
    const std::size_t v = *regressors[i].variable;
    const std::optional<std::size_t> cut = column_cut_by(encoding, v);
    if (!cut || is_taken[*cut]) continue;
    is_taken[*cut] = true;
    const InputColumn& column = encoding.columns[*cut];
    regressors.push_back({column.name, as_in_formula(column), v});
    regressors.back().raw = values_of(examination.data, {.column = *cut, .spread = column.spread});
    regressors.back().is_cut = true;
  }
  if (encoding.outcome.likelihood().row_term_model()) {
    regressors.push_back({"linear predictor"});
    regressors.back().raw.write = [&w = examination.fit.mean](const TableBlock&, const RowBlock& block,
                                                              Eigen::Ref<Matrix> out) {
      RowValues a;
      linear_predictors(block, w.data(), a);
      out = Vector::Map(a.data(), out.rows());
    };
  }
  const Matrix sample = sample_of(examination, regressors);
  for (Index j = 0; j < std::ssize(regressors); ++j) {
    if (!regressors[j].is_categorical()) take_sample(regressors[j], sample.col(j), sample.rightCols(1));
  }
  return regressors;
}

}  // namespace bayeslogit::misfit
