#include "bayeslogit/analysis/effects/averager.hpp"

#include <algorithm>
#include "bayeslogit/analysis/studies/design_totals.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/inference/likelihood/classes.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

// For each draw. Empty if some log-odds are too large for kernels::shifted_risk_sum.
std::vector<RowValues> odds_against(const std::vector<RowValues>& log_odds, std::size_t rows) {
  std::vector<RowValues> odds(log_odds.size());
  for (std::size_t d = 0; d < odds.size(); ++d) {
    if (!kernels::odds_against(log_odds[d].data(), rows, odds[d].data())) return {};
  }
  return odds;
}

// The first row's linear predictor under each column of `weights`.
Vector first_predictors(const RowBlock& block, const Matrix& weights) {
  Vector predictors(weights.cols());
  RowValues a;
  for (Index i = 0; i < weights.cols(); ++i) {
    linear_predictors(block, weights.col(i).data(), a);
    predictors[i] = a[0];
  }
  return predictors;
}

}  // namespace

struct Averager::Scratch {
  BlockScratch whole;
  ColumnEditor::Scratch edited;
  GroupBlock groups;
  FeatureBlock group_features;
  RowValues weights;
  Subgroups::Indices subgroup;
  std::size_t rows = 0;
  std::vector<RowValues> a;  // each linear predictor, for one draw
  PredictorMoments moments;
  Matrix probabilities;
  Matrix sums;
  Matrix by_row;  // unless empty, it takes one draw's probabilities, with a column for each scenario and class
  std::array<std::int32_t, block_rows> clusters{};
};

Averager::Averager(const Dataset& data, const Subgroups& subgroups, const WeightDraws& draws, bool population,
                   std::vector<const RiskQuestion*> questions)
    : data_(data),
      subgroups_(subgroups),
      encoder_(data.encoding),
      group_encoder_(data.encoding, population),
      draws_(draws),
      population_(population),
      questions_(std::move(questions)),
      cells_(std::ssize(risk_classes(data.response)) * std::ssize(subgroups)) {
  for (const RiskQuestion* question : questions_) {
    const Scenario& pattern = question->front();
    editors_.push_back(pattern.empty() ? nullptr
                                       : std::make_unique<ColumnEditor>(data, encoder_.layout(), pattern, population));
    scenarios_ += std::ssize(*question);
  }
}

Matrix Averager::operator()(const RowSample* sample, Index start, Index count, const Context& context) const {
  const std::size_t blocks = sample != nullptr ? sample->blocks().size() : data_.table.blocks.size();
  const std::size_t batches = (count + batch_draws - 1) / batch_draws;
  const auto first_draw = [&](std::size_t job) { return static_cast<Index>(job % batches) * batch_draws; };
  std::vector<Scratch> scratch(context.workers());
  Matrix sums = Matrix::Zero(scenarios_ * cells_, count);
  Vector totals = Vector::Zero(std::ssize(subgroups_));
  for_each_in_order(
      context.workers(), blocks * batches,
      [&](std::size_t job, int worker) {
        Scratch& own = scratch[worker];
        const std::size_t b = job / batches;
        const TableBlock table = sample != nullptr ? sample->blocks()[b] : data_.table.load(b, own.whole.stored);
        if (sample != nullptr) {
          own.weights = sample->weights(b);
        } else {
          RowValues events;
          data_.outcomes.read(table, events.data(), own.weights.data());
        }
        own.rows = table.rows;
        subgroups_.assign(table, own.subgroup);
        sum_block(table, start + first_draw(job), std::min(batch_draws, count - first_draw(job)), own);
        if (worker == 0) context.report("", static_cast<double>(job), static_cast<double>(blocks * batches));
      },
      [&](std::size_t job, int worker) {
        const Scratch& own = scratch[worker];
        sums.middleCols(first_draw(job), own.sums.cols()) += own.sums;
        for (std::size_t n = 0; first_draw(job) == 0 && n < own.rows; ++n) totals[own.subgroup[n]] += own.weights[n];
      });
  for (Index row = 0; row < sums.rows(); ++row) sums.row(row) /= totals[row % totals.size()];
  return sums;
}

// To first order, the error is the total of mn (pn − R) / Σ mn.
Matrix Averager::sampling_errors(const Vector& centre, Stream stream, const Context& context) const {
  const std::size_t blocks = data_.table.blocks.size();
  const Index subgroups = std::ssize(subgroups_);
  DesignTotals errors(data_.survey->design, data_.stack.tables, centre.size());
  Vector totals = Vector::Zero(subgroups);
  std::vector<Scratch> scratch(context.workers());
  for_each_in_order(
      context.workers(), blocks,
      [&](std::size_t b, int worker) {
        Scratch& own = scratch[worker];
        const TableBlock table = data_.table.load(b, own.whole.stored);
        RowValues events;
        data_.outcomes.read(table, events.data(), own.weights.data());
        if (const auto& position = data_.survey->position)
          std::copy_n(table.codes(*position), table.rows, own.clusters.begin());
        own.rows = table.rows;
        own.by_row.resize(static_cast<Index>(table.rows), centre.size() / subgroups);
        subgroups_.assign(table, own.subgroup);
        sum_block(table, draws_.count(), 1, own);
        if (worker == 0) context.report("", static_cast<double>(b), static_cast<double>(blocks));
      },
      [&](std::size_t, int worker) {
        const Scratch& own = scratch[worker];
        for (Index n = 0; n < own.by_row.rows(); ++n) {
          totals[own.subgroup[n]] += own.weights[n];
          errors.next_row(own.clusters[n]);
          for (Index j = 0, row = own.subgroup[n]; j < own.by_row.cols(); ++j, row += subgroups)
            errors.add(row, own.weights[n] * (own.by_row(n, j) - centre[row]));
        }
      });
  Matrix drawn = std::move(errors).draw_errors(draws_.count(), stream);
  for (Index row = 0; row < drawn.rows(); ++row) drawn.row(row) /= totals[row % subgroups];
  return drawn;
}

void Averager::add_weighted(const double* probabilities, Scratch& scratch, double* sums) const {
  if (scratch.by_row.size() > 0) {
    std::copy_n(probabilities, scratch.rows,
                scratch.by_row.col((sums - scratch.sums.data()) / std::ssize(subgroups_)).data());
    return;
  }
  if (subgroups_.size() == 1) {
    const kernels::Column column{probabilities, 0};
    return kernels::add_dots({&column, 1}, scratch.weights.data(), scratch.rows, sums);
  }
  for (std::size_t n = 0; n < scratch.rows; ++n) sums[scratch.subgroup[n]] += scratch.weights[n] * probabilities[n];
}

// A multinomial outcome's predictors are the a themselves. An ordinal one's are its thresholds less a, where the first
// threshold is 0 and the others are the last weights.
void Averager::add_class_probabilities(Index draw, const RowValues& variances, Scratch& scratch, double* sums) const {
  const ClassLikelihood& likelihood = *data_.response.likelihood().by_row();
  const auto rows = static_cast<Index>(padded(scratch.rows));
  const Index count = std::ssize(data_.response.classes) - 1;
  Matrix& eta = scratch.moments.mean;
  eta.resize(rows, count);
  for (Index k = 0; k < count; ++k) {
    if (data_.response.has_weights_by_class()) {
      eta.col(k) = Vector::Map(scratch.a[k].data(), rows);
    } else {
      const double threshold = k == 0 ? 0 : draws_.weights(draws_.weights.rows() - count + k, draw);
      eta.col(k) = threshold - Vector::Map(scratch.a[0].data(), rows).array();
    }
  }
  if (population_) {
    scratch.moments.covariance = Vector::Map(variances.data(), rows).replicate(1, count * (count + 1) / 2);
    likelihood.expected_probabilities(scratch.moments, scratch.rows, Averaging::rough, scratch.probabilities);
  } else {
    likelihood.probabilities(eta, scratch.probabilities);
  }
  for (Index k = 0; k <= count; ++k)
    add_weighted(scratch.probabilities.col(k).data(), scratch, sums + k * std::ssize(subgroups_));
}

void Averager::add_probabilities(Index draw, Scratch& scratch, double* sums) const {
  RowValues& a = scratch.a.front();
  RowValues other;
  if (population_) {
    other.fill(0);
    scratch.groups.add_unseen_variances(draws_.covariances[draw], other);
  }
  if (data_.response.has_classes()) return add_class_probabilities(draw, other, scratch, sums);
  RowValues p;
  RowValues complement;
  if (population_) {
    data_.response.link->expected_probabilities(a.data(), other.data(), scratch.rows, p.data(), complement.data());
    std::fill(p.begin() + static_cast<Index>(scratch.rows), p.end(), 0.0);
  } else {
    data_.response.link->probabilities(a.data(), scratch.rows, p.data(), complement.data());
  }
  add_weighted(p.data(), scratch, sums);
}

void Averager::sum_block(const TableBlock& table, Index first, Index draws, Scratch& scratch) const {
  const Shape& shape = encoder_.layout().shape;
  const Index each = shape.predictors;
  Matrix weights(shape.features(), draws * each);  // a column for each predictor of each draw
  for (Index i = 0; i < weights.cols(); ++i)
    weights.col(i) =
        draws_.weights.col(first + i / each)(Eigen::seqN(draws_.first_fixed + i % each, shape.features(), each));
  scratch.sums.setZero(scenarios_ * cells_, draws);
  scratch.a.resize(each);
  encoder_.encode(table, data_.bindings, scratch.whole);
  scratch.whole.block.offset = data_.outcomes.offset() ? table.numbers(*data_.outcomes.offset()) : nullptr;
  std::vector<RowValues> whole(weights.cols());
  for (Index i = 0; i < weights.cols(); ++i) linear_predictors(scratch.whole.block, weights.col(i).data(), whole[i]);

  // A model with group terms has one predictor for each draw. Few scenarios change what the levels add to it.
  const bool has_levels = !population_ && !draws_.ranges.empty();
  const auto find_levels = [&] {
    scratch.group_features = {table.rows};
    scratch.groups.append_features(draws_.ranges, 0, scratch.group_features);
  };
  const auto add_levels = [&](Index d, double sign, RowValues& a) {
    RowValues effects;
    multiply(scratch.group_features, draws_.weights.col(first + d).data(), effects);
    for (std::size_t n = 0; n < table.rows; ++n) a[n] += sign * effects[n];
  };
  const auto restore_groups = [&] {
    group_encoder_.encode(table, data_.bindings, scratch.groups);
    find_levels();
  };
  restore_groups();
  for (Index d = 0; has_levels && d < draws; ++d) add_levels(d, 1, whole[d]);

  Index row = 0;
  const auto add_scenario = [&](const auto& set_predictor) {
    for (Index d = 0; d < draws; ++d) {
      for (Index c = 0; c < each; ++c) set_predictor(d * each + c, scratch.a[c]);
      add_probabilities(first + d, scratch, &scratch.sums(row, d));
    }
    row += cells_;
  };
  // Where a scenario adds the same to every row's log-odds, the rows' exponentials serve all scenarios.
  const auto add_shifted = [&](const std::vector<RowValues>& before, const std::vector<RowValues>& odds,
                               const Vector& shifts) {
    if (odds.empty() || !(shifts.array().abs() <= kernels::greatest_shifted_log_odds).all()) {
      return add_scenario([&](Index i, RowValues& a) {
        for (std::size_t n = 0; n < padded(table.rows); ++n) a[n] = before[i][n] + shifts[i];
      });
    }
    for (Index d = 0; d < draws; ++d)
      scratch.sums(row, d) = kernels::shifted_risk_sum(odds[d].data(), shifts[d], scratch.weights.data(), table.rows);
    ++row;
  };
  const bool is_plain_logit =
      cells_ == 1 && data_.response.link == &logit_likelihood() && !population_ && scratch.by_row.size() == 0;
  const auto odds_of = [&](const std::vector<RowValues>& a) {
    return is_plain_logit ? odds_against(a, table.rows) : std::vector<RowValues>();
  };
  const std::vector<RowValues> whole_odds = odds_of(whole);
  std::vector<RowValues> rest(weights.cols());  // the predictors without the terms that the edits change
  for (std::size_t q = 0; q < questions_.size(); ++q) {
    if (!editors_[q]) {
      add_scenario([&](Index i, RowValues& a) { a = whole[i]; });
      continue;
    }
    const ColumnEditor& editor = *editors_[q];
    const Matrix own = weights(editor.weights(), Eigen::seqN(0, weights.cols()));
    if (editor.raises_along_line()) {
      for (const Scenario& scenario : *questions_[q])
        add_shifted(whole, whole_odds, scenario.front().value * own.row(0));
      continue;
    }
    const RowBlock& as_it_is = editor.edit(table, {}, scratch.edited);
    for (Index i = 0; i < weights.cols(); ++i) {
      linear_predictors(as_it_is, own.col(i).data(), rest[i]);
      for (std::size_t n = 0; n < padded(table.rows); ++n) rest[i][n] = whole[i][n] - rest[i][n];
    }
    if (editor.makes_rows_alike()) {
      const std::vector<RowValues> odds = odds_of(rest);
      TableBlock one_row = table;
      one_row.rows = 1;
      for (const Scenario& scenario : *questions_[q])
        add_shifted(rest, odds, first_predictors(editor.edit(one_row, scenario, scratch.edited), own));
      continue;
    }
    const bool moves_levels = has_levels && editor.changes_groups();
    for (Index d = 0; moves_levels && d < draws; ++d) add_levels(d, -1, rest[d]);
    for (const Scenario& scenario : *questions_[q]) {
      const RowBlock& edited = editor.edit(table, scenario, scratch.edited);
      editor.regroup(scratch.edited, scratch.groups);
      find_levels();
      add_scenario([&](Index i, RowValues& a) {
        linear_predictors(edited, own.col(i).data(), a);
        for (std::size_t n = 0; n < padded(table.rows); ++n) a[n] += rest[i][n];
        if (moves_levels) add_levels(i, 1, a);
      });
    }
    if (editor.changes_groups()) restore_groups();
  }
}

}  // namespace bayeslogit
