#include "bayeslogit/analysis/studies/imputer.hpp"

#include <algorithm>
#include <cmath>

#include "bayeslogit/data/design/derived.hpp"
#include "bayeslogit/data/design/levels.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

constexpr Index most_imputing_weights = 2'000;  // of one column's model
constexpr std::size_t most_compared_values = 12;

double kish_design_effect(const Dataset& data) {
  if (!data.outcomes.weights()) return 1;
  double sum = 0;
  double squares = 0;
  data.table.scan_numbers(*data.outcomes.weights(), [&](double raw) {
    const double weight = raw * data.response.study.weight_scale;
    sum += weight;
    squares += weight * weight;
    return true;
  });
  return static_cast<double>(data.totals.rows_used) * squares / (sum * sum);
}

void copy_rows(const Table& table, const TableBlock& from, const TableBlock& to, std::span<const std::uint16_t> rows) {
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    const auto gather = [&](const auto* cells, auto* out) {
      std::ranges::transform(rows, out, [&](std::size_t n) { return cells[n]; });
    };
    table.columns[c].type == ColumnType::text ? gather(from.codes(c), to.codes(c))
                                              : gather(from.numbers(c), to.numbers(c));
  }
}

}  // namespace

struct Imputer::Scratch {
  std::vector<double> stored;
  std::vector<double> gathered;
  BlockScratch encoded;
};

Imputer::Imputer(Dataset& data, Vector start, std::uint64_t seed, const Context& context)
    : data_(data),
      rows_(data, data.encoding),
      table_{data, data.bindings, kish_design_effect(data)},
      mode_(std::move(start)),
      stream_(Stream{seed} / 0x1A),
      context_(context) {
  prepare_derived();
  Encoding columns = data.encoding;
  add_auxiliary_columns(columns);
  add_models(columns);
}

// Training may have joined empty bins, so every derived cell is computed again under the cuts that it kept.
void Imputer::prepare_derived() {
  const Encoding& encoding = data_.encoding;
  for (std::size_t c = encoding.read_columns(); c < encoding.columns.size(); ++c) {
    const InputColumn& column = encoding.columns[c];
    derived_.adopt(data_.bindings[c].position, *column.derivation);
    if (column.is_categorical()) data_.bindings[c].level_of_code = levels_of_bins(column);
  }
  for (BlockScan block(data_.table); block.next(); block.save()) derived_.compute(block);
}

void Imputer::add_auxiliary_columns(Encoding& columns) {
  for (const std::size_t position : data_.auxiliary) {
    Binding& binding = table_.bindings.emplace_back(Binding{position});
    const ColumnSummary summary = summarise_columns(data_, {&binding, 1}, context_).front();
    InputColumn& column = columns.columns.emplace_back(InputColumn{data_.table.columns[position].name, summary.spread});
    Notes unused;
    if (!summary.by_code.empty()) assign_levels(data_.table, summary.by_code, std::nullopt, column, binding, unused);
  }
}

// An expression may compare a number with its own values, as in I(x == 2), which a continuous draw would never meet.
std::vector<double> Imputer::support_of(const Encoding& columns, std::size_t c) const {
  const InputColumn& column = columns.columns[c];
  const Binding& binding = table_.bindings[c];
  if (column.is_categorical()) {
    std::vector<double> support(column.levels.size());
    for (BlockScan block(data_.table, {binding.position}); block.next();) {
      for (const std::int32_t code : std::span(block.codes(binding.position), block.rows))
        support[binding.level(code)] = code;
    }
    return support;
  }
  const auto is_fed = [&](const InputColumn& derived) { return contains(derived.sources, c); };
  const std::size_t most = std::ranges::any_of(columns.columns, is_fed) ? most_compared_values : 2;
  const std::map<double, std::uint64_t> counts = data_.table.count_numbers(binding.position, most);
  return counts.size() <= most ? mapped(counts, [](const auto& entry) { return entry.first; }) : std::vector<double>();
}

void Imputer::add_models(const Encoding& columns) {
  const std::size_t in_model = data_.encoding.columns.size();
  const std::vector<Covariate> all = covariates_of(columns, SIZE_MAX);
  for (const Covariate& target : all) {
    const std::size_t c = target.column();
    const bool is_auxiliary = c >= in_model;
    if (!is_auxiliary && !contains(data_.gaps, table_.bindings[c].position, &ColumnGaps::position)) continue;
    std::vector<Covariate> predictors;
    std::ranges::copy_if(all, std::back_inserter(predictors), [&](const Covariate& other) {
      const InputColumn& column = columns.columns[other.column()];
      // The levels of a column that only feeds an expression may be dates, each with a row or two.
      return other.column() != c && other.column() < std::max(c, in_model) &&
             !(column.is_auxiliary && column.levels.size() > most_classes);
    });
    std::vector<double> support = support_of(columns, c);
    const Index size = total_width(predictors) * std::max<Index>(std::ssize(support) - 1, 1);
    if (support.size() > most_classes || size > most_imputing_weights) {
      fail(Fault::data,
           "to impute with {} takes a model of {} and {}, past the limits of {} and {}. Join rare levels, or leave "
           "columns out.",
           quote(columns.columns[c].name), counted(std::max<std::size_t>(support.size(), 1), "level"),
           counted(size, "coefficient"), with_commas(most_classes), with_commas(most_imputing_weights));
    }
    models_.emplace_back(table_, target, std::move(support), std::move(predictors), is_auxiliary);
    if (!is_auxiliary) first_auxiliary_ = models_.size();
  }
}

// Past a row's last known auxiliary column, the others say nothing. They are left out of its product, and then drawn
// afresh. Otherwise a value and its close proxy, both missing, would hold each other still.
std::vector<std::size_t> Imputer::telling_models(std::size_t block, std::span<const std::uint16_t> rows) const {
  std::vector<std::size_t> ends(rows.size(), first_auxiliary_);
  for (std::size_t m = first_auxiliary_; m < models_.size(); ++m) {
    const ColumnGaps* gaps = gaps_of(models_[m]);
    for (std::size_t n = 0; n < rows.size(); ++n) {
      if (!gaps || !std::ranges::binary_search(gaps->rows[block], rows[n])) ends[n] = m + 1;
    }
  }
  return ends;
}

const ColumnGaps* Imputer::gaps_of(const ColumnModel& model) const {
  const auto found =
      std::ranges::find(data_.gaps, table_.bindings[model.target().column()].position, &ColumnGaps::position);
  return found == data_.gaps.end() ? nullptr : &*found;
}

Vector Imputer::log_weights(const ColumnModel& model, const TableBlock& block, std::span<const std::size_t> telling,
                            BlockScratch& scratch) const {
  const std::size_t c = model.target().column();
  Vector sum = Vector::Zero(static_cast<Index>(block.rows));
  for (const std::size_t n : derived_.compute(block, table_.bindings[c].position))
    sum[static_cast<Index>(n)] = -HUGE_VAL;
  if (c < data_.bindings.size()) {
    Vector log_p =
        data_.response.likelihood().pointwise(rows_.encode(block, scratch), weights_, UnitTerms::Upto::log_p).log_p;
    // A row's sampling weight says how many it stands for, and not how sure its own outcome is.
    if (const auto& weights = data_.outcomes.weights())
      log_p.array() /= data_.response.study.weight_scale * Eigen::ArrayXd::Map(block.numbers(*weights), log_p.size());
    sum += log_p;
  }
  for (std::size_t m = first_auxiliary_; m < models_.size(); ++m) {
    if (!models_[m].depends_on(c)) continue;
    const Vector own = models_[m].log_densities(block);
    for (Index n = 0; n < sum.size(); ++n) sum[n] += m < telling[n] ? own[n] : 0;
  }
  if (!model.support().empty()) sum += model.log_densities(block);
  return sum;
}

// The candidate with the largest log weight plus Gumbel noise is a draw in proportion to the weights.
void Imputer::redraw(std::size_t m, const ColumnGaps& gaps, std::size_t b, Stream stream, Scratch& scratch) const {
  Random random(stream);
  const ColumnModel& model = models_[m];
  const Table& table = data_.table;
  const std::span<const std::uint16_t> rows = gaps.rows[b];
  const TableBlock whole = table.load(b, scratch.stored);
  scratch.gathered.assign(table.layout.doubles(padded(rows.size())), 0);
  const TableBlock block{&table.layout, scratch.gathered.data(), rows.size(), padded(rows.size())};
  copy_rows(table, whole, block, rows);

  const Covariate& target = model.target();
  const std::vector<double>& support = model.support();
  const Vector means = support.empty() ? model.means(block) : Vector();
  // An auxiliary column can pin a value down far more than the outcome does, so fewer proposals are of use.
  const std::size_t candidates = !support.empty() ? support.size() : first_auxiliary_ < models_.size() ? 16 : 6;
  const std::vector<std::size_t> telling = telling_models(b, rows);
  RowValues best;
  best.fill(-HUGE_VAL);
  for (std::size_t k = 0; k < candidates; ++k) {
    for (std::size_t n = 0; n < rows.size() && (k > 0 || !support.empty()); ++n) {
      set_cell(
          block, gaps.position, target.is_text(), n,
          support.empty() ? target.number_at(means[static_cast<Index>(n)] + model.sd() * random.normal()) : support[k]);
    }
    const Vector weights = log_weights(model, block, telling, scratch.encoded);
    for (std::size_t n = 0; n < rows.size(); ++n) {
      const double score = weights[static_cast<Index>(n)] - std::log(-std::log(random.uniform()));
      const bool is_stale = k == 0 && support.empty() && m >= telling[n];
      if (is_stale || !(score > best[n])) continue;
      best[n] = score;
      set_cell(whole, gaps.position, target.is_text(), rows[n], cell_of(block, gaps.position, target.is_text(), n));
    }
  }
  derived_.compute(whole, gaps.position);
  table.store->save(table.blocks[b].handle, whole.data);
}

void Imputer::sweep(const Prior& prior) {
  const Stream stream = stream_ / sweeps_++;
  context_.report("", 0);
  Random random(stream / 0);
  weights_ = draw_weights({rows_, data_.response.likelihood(), prior}, mode_, std::sqrt(table_.design_effect), random,
                          context_);
  for (ColumnModel& model : std::span(models_).subspan(first_auxiliary_)) model.draw_parameters(random, context_);
  const std::size_t blocks = data_.table.blocks.size();
  const int workers = blocks < 8 ? 1 : context_.workers();
  std::vector<Scratch> scratch(workers);
  for (std::size_t m = 0; m < models_.size(); ++m) {
    const ColumnGaps* gaps = gaps_of(models_[m]);
    if (!gaps) continue;
    if (m < first_auxiliary_) models_[m].draw_parameters(random, context_);
    for_each_index(workers, blocks, [&](std::size_t b, int worker) {
      if (!gaps->rows[b].empty()) redraw(m, *gaps, b, stream / (m + 1) / b, scratch[worker]);
    });
  }
}

void Imputer::require_defined() const {
  for (BlockScan block(data_.table); block.next();) {
    const std::vector<std::size_t> undefined = derived_.compute(block);
    if (undefined.empty()) continue;
    fail(Fault::data,
         "{}: no likely value of the missing cells leaves the formula's expressions defined. Correct the row, or leave "
         "it out with {}.",
         block.place_of(std::ranges::min(undefined)), Option{"subset"});
  }
}

// The sampler keeps about the share of missing information from one sweep to the next, and a little more since a cell
// may stay as it is. It goes on until a twentieth is left, and at first until a thousandth of that is.
void Imputer::next(const PriorSettings& settings, double missing_information) {
  double share = missing_information;
  for (const ColumnGaps& gaps : data_.gaps)
    share = std::max(share, static_cast<double>(gaps.count) / static_cast<double>(data_.totals.rows_used));
  const double kept = std::min(0.2 + 0.8 * share, 0.95);
  const bool is_first = sweeps_ == 0;
  const double sweeps = std::ceil(std::log(is_first ? 5e-5 : 0.05) / std::log(kept));
  // Under a flat prior one unlucky table could be separated, and would throw the sampler far off.
  const PriorSettings weak{.scale = 100, .terms = std::vector<TermPrior>(settings.terms.size())};
  const Prior prior = make_prior(settings.is_flat() ? weak : settings, data_.encoding, rows_.layout());
  for (int i = 0; i < sweeps; ++i) sweep(prior);
  if (is_first) require_defined();
}

Context counting_tables(const Context& context, std::string_view stage, const std::size_t& done,
                        const std::size_t& wanted) {
  Context inner{context.threads};
  inner.on_progress = [&context, stage, &done, &wanted](const Progress&) {
    context.report(stage, static_cast<double>(done), static_cast<double>(wanted));
  };
  return inner;
}

Matrix covariate_moments(const Dataset& data, const Context& context) {
  const std::vector<Covariate> covariates = covariates_of(data.encoding, most_classes);
  const Matrix gram = weighted_gram(
      {data, data.bindings}, total_width(covariates),
      [&](const TableBlock& block, Matrix& z) { write_covariates(covariates, block, data.bindings, 0, z); }, context);
  return gram / gram(0, 0);
}

}  // namespace bayeslogit
