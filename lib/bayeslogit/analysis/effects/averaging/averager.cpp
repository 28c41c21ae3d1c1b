#include "bayeslogit/analysis/effects/averaging/averager.hpp"

#include <algorithm>

#include "bayeslogit/analysis/studies/design_totals.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

// The first row's linear predictor under each column of `weights`.
Vector first_predictors(const RowBlock& block, const Matrix& weights) {
  Vector predictors = Vector::Constant(weights.cols(), block.offset ? block.offset[0] : 0);
  for (const CodedFeature& feature : block.coded) predictors += feature.value[0] * weights.row(feature.index[0]);
  for (Index j = 0; j < std::ssize(block.dense); ++j)
    predictors += (block.dense[j].values[0] - block.dense[j].centre) * weights.row(block.first_dense + j);
  return predictors;
}

}  // namespace

struct Averager::Scratch {
  RiskSums sums;
  TableBlock table;
  AveragedRows rows;
  BlockScratch encoded;
  ColumnEditor::Scratch editing;
  BatchPredictors whole;
  BatchPredictors rest;  // without the terms that a question's edits change
  BatchPredictors edited;
};

Averager::Averager(const Dataset& data, const Subgroups& subgroups, const WeightDraws& draws, bool population,
                   std::vector<const RiskQuestion*> questions)
    : data_(data),
      subgroups_(subgroups),
      encoder_(data.encoding),
      group_encoder_(data.encoding, population),
      table_(*data.response.link),
      draws_(draws),
      population_(population),
      questions_(std::move(questions)) {
  for (const RiskQuestion* question : questions_) {
    const Scenario& pattern = question->front();
    editors_.push_back(pattern.empty() ? nullptr
                                       : std::make_unique<ColumnEditor>(data, encoder_.layout(), pattern, population));
    scenarios_ += std::ssize(*question);
  }
}

// Shows `collect` each block's sums under each batch of the draws, in order, and returns the weight of each subgroup.
template <class Collect>
Vector Averager::sum_blocks(const RowSample* sample, Index start, Index count, bool by_row, const Context& context,
                            const Collect& collect) const {
  const std::size_t batches = (count + batch_draws - 1) / batch_draws;
  const std::size_t jobs = batches * (sample ? sample->blocks().size() : data_.table.blocks.size());
  const auto first_draw = [&](std::size_t job) { return static_cast<Index>(job % batches) * batch_draws; };
  const RiskSums empty(data_.response, std::ssize(subgroups_), draws_, table_, population_, by_row);
  std::vector<Scratch> scratch(context.workers(), Scratch{empty});
  Vector totals = Vector::Zero(std::ssize(subgroups_));
  for_each_in_order(
      context.workers(), jobs,
      [&](std::size_t job, int worker) {
        Scratch& own = scratch[worker];
        own.table = sample ? sample->blocks()[job / batches] : data_.table.load(job / batches, own.encoded.stored);
        own.rows.count = own.table.rows;
        if (sample) {
          own.rows.weights = sample->weights(job / batches);
        } else {
          RowValues events;
          data_.outcomes.read(own.table, events.data(), own.rows.weights.data());
        }
        subgroups_.assign(own.table, own.rows.subgroup);
        sum_block(start + first_draw(job), std::min(batch_draws, count - first_draw(job)), own);
        if (worker == 0) context.report("", static_cast<double>(job), static_cast<double>(jobs));
      },
      [&](std::size_t job, int worker) {
        const AveragedRows& rows = scratch[worker].rows;
        collect(scratch[worker], first_draw(job));
        for (std::size_t n = 0; first_draw(job) == 0 && n < rows.count; ++n)
          totals[rows.subgroup[n]] += rows.weights[n];
      });
  return totals;
}

Matrix Averager::operator()(const RowSample* sample, Index start, Index count, const Context& context) const {
  const Index cells = scenarios_ * std::ssize(risk_classes(data_.response));
  Matrix sums = Matrix::Zero(cells * std::ssize(subgroups_), count);
  const Vector totals = sum_blocks(sample, start, count, false, context, [&](const Scratch& own, Index first) {
    sums.middleCols(first, own.sums.sums().cols()) += own.sums.sums();
  });
  sums.array().colwise() /= Vector(totals.replicate(cells, 1)).array();
  return sums;
}

// To first order, the error is the total of mn (pn − R) / Σ mn.
Matrix Averager::sampling_errors(const Vector& centre, Stream stream, const Context& context) const {
  const Index subgroups = std::ssize(subgroups_);
  const Index cells = centre.size() / subgroups;
  const auto& clusters = data_.survey->position;
  DesignTotals errors(data_.survey->design, data_.stack.tables, centre.size());
  const Vector totals = sum_blocks(nullptr, draws_.count(), 1, true, context, [&](const Scratch& own, Index) {
    const auto p = Matrix::Map(own.sums.sums().data(), static_cast<Index>(own.rows.count), cells);
    for (Index n = 0; n < p.rows(); ++n) {
      errors.next_row(clusters ? own.table.codes(*clusters)[n] : 0);
      for (Index j = 0, row = own.rows.subgroup[n]; j < cells; ++j, row += subgroups)
        errors.add(row, own.rows.weights[n] * (p(n, j) - centre[row]));
    }
  });
  Matrix drawn = std::move(errors).draw_errors(draws_.count(), stream);
  drawn.array().colwise() /= Vector(totals.replicate(cells, 1)).array();
  return drawn;
}

// A model with group terms has one predictor for each draw.
void Averager::add_levels(GroupBlock& groups, Index first, double sign, BatchPredictors& predictors) const {
  if (population_ || draws_.ranges.empty()) return;
  FeatureBlock features{groups.rows};
  groups.append_features(draws_.ranges, 0, features);
  RowValues effects;
  for (Index d = 0; d < std::ssize(predictors.values); ++d) {
    multiply(features, draws_.weights.col(first + d).data(), effects);
    for (std::size_t n = 0; n < groups.rows; ++n) predictors.values[d][n] += sign * effects[n];
  }
}

void Averager::sum_block(Index first, Index draws, Scratch& scratch) const {
  auto& [sums, table, rows, encoded, editing, whole, rest, edited] = scratch;
  const Shape& shape = encoder_.layout().shape;
  const Index each = shape.predictors;
  Matrix weights(shape.features(), draws * each);  // a column for each predictor of each draw
  for (Index i = 0; i < weights.cols(); ++i)
    weights.col(i) =
        draws_.weights.col(first + i / each)(Eigen::seqN(draws_.first_fixed + i % each, shape.features(), each));
  encoder_.encode(table, data_.bindings, encoded);
  encoded.block.offset = data_.outcomes.offset() ? table.numbers(*data_.outcomes.offset()) : nullptr;
  group_encoder_.encode(table, data_.bindings, rows.groups);
  whole.set(encoded.block, weights);
  add_levels(rows.groups, first, 1, whole);

  sums.begin(rows, scenarios_, first, draws);
  const Vector no_shifts = Vector::Zero(weights.cols());
  for (std::size_t q = 0; q < questions_.size(); ++q) {
    if (!editors_[q]) {
      sums.add(whole, no_shifts);
      continue;
    }
    const ColumnEditor& editor = *editors_[q];
    const Matrix own = weights(editor.weights(), Eigen::seqN(0, weights.cols()));
    if (editor.raises_along_line()) {
      for (const Scenario& scenario : *questions_[q]) sums.add(whole, scenario.front().value * own.row(0));
      continue;
    }
    rest.set(editor.edit(table, {}, editing), own, &whole, -1);
    if (editor.makes_rows_alike()) {
      TableBlock one_row = table;
      one_row.rows = 1;
      for (const Scenario& scenario : *questions_[q])
        sums.add(rest, first_predictors(editor.edit(one_row, scenario, editing), own));
      continue;
    }
    if (editor.changes_groups()) add_levels(rows.groups, first, -1, rest);
    for (const Scenario& scenario : *questions_[q]) {
      edited.set(editor.edit(table, scenario, editing), own, &rest);
      editor.regroup(editing, rows.groups);
      if (editor.changes_groups()) add_levels(rows.groups, first, 1, edited);
      sums.add(edited, no_shifts);
    }
    if (editor.changes_groups()) group_encoder_.encode(table, data_.bindings, rows.groups);
  }
}

}  // namespace bayeslogit
