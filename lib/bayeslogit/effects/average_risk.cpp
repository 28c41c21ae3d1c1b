#include "bayeslogit/effects/average_risk.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "bayeslogit/effects/column_editor.hpp"
#include "bayeslogit/effects/row_sample.hpp"
#include "bayeslogit/effects/weight_draws.hpp"
#include "bayeslogit/likelihood/binomial.hpp"
#include "bayeslogit/linalg/products.hpp"
#include "bayeslogit/math/normal.hpp"
#include "bayeslogit/math/random.hpp"
#include "bayeslogit/parallel/loops.hpp"

namespace bayeslogit {
namespace {

constexpr double least_sample = 512;
constexpr double greatest_sample = 16'384;
constexpr std::size_t many_levels = 64;
constexpr std::size_t centre_sample = 65'536;

// R for some questions: a row for each of their values in turn, and a column for each w.
class Averager {
 public:
  Averager(const Dataset& data, const Encoder& encoder, const WeightDraws& draws, bool population,
           std::vector<const RiskQuestion*> questions)
      : data_(data),
        encoder_(encoder),
        group_encoder_(encoder.encoding(), population),
        draws_(draws),
        population_(population),
        questions_(std::move(questions)) {
    for (const RiskQuestion* question : questions_) {
      editors_.emplace_back(encoder.encoding(), encoder.layout(), data.bindings, question->column);
      values_ += std::ssize(question->values);
    }
  }

  // For `count` draws from `start` on, and over all rows if `sample` is null.
  Matrix operator()(const RowSample* sample, Index start, Index count, const Context& context) const {
    const std::size_t blocks = sample ? sample->blocks().size() : data_.table.blocks.size();
    const std::size_t batches = (count + batch_draws - 1) / batch_draws;
    const auto first_draw = [&](std::size_t job) { return static_cast<Index>(job % batches) * batch_draws; };
    std::vector<Scratch> scratch(context.workers());
    Matrix sums = Matrix::Zero(values_, count);
    double trials = 0;
    for_each_in_order(
        context.workers(), blocks * batches,
        [&](std::size_t job, int worker) {
          Scratch& own = scratch[worker];
          const TableBlock table =
              sample ? sample->blocks()[job / batches] : data_.table.load(job / batches, own.whole.stored);
          RowValues events;
          data_.outcomes.read(table, events.data(), own.trials.data());
          if (sample) std::fill_n(own.trials.begin(), table.rows, 1.0);
          sum_block(table, start + first_draw(job), std::min(batch_draws, count - first_draw(job)), own);
          if (worker == 0) context.report("", static_cast<double>(job), static_cast<double>(blocks * batches));
        },
        [&](std::size_t job, int worker) {
          sums.middleCols(first_draw(job), scratch[worker].sums.cols()) += scratch[worker].sums;
          if (first_draw(job) == 0) trials += scratch[worker].total_trials;
        });
    return sums / trials;
  }

 private:
  struct Scratch {
    BlockScratch whole;
    ColumnEditor::Scratch edited;
    GroupBlock groups;
    FeatureBlock group_features;
    RowValues trials;
    double total_trials = 0;
    Matrix sums;
  };

  // Turns the fixed part of the linear predictors into probabilities.
  void to_probabilities(Index draw, std::size_t rows, const Scratch& scratch, RowValues& a) const {
    const BinomialLikelihood& likelihood = *data_.response.link;
    RowValues other;
    if (population_) {
      RowValues variances{};
      scratch.groups.add_unseen_variances(draws_.covariances[draw], variances);
      const RowValues means = a;
      return likelihood.expected_probabilities(means.data(), variances.data(), rows, a.data(), other.data());
    }
    if (draws_.groups) {
      multiply(scratch.group_features, draws_.weights.col(draw).data(), other);
      for (std::size_t n = 0; n < rows; ++n) a[n] += other[n];
    }
    likelihood.probabilities(a.data(), rows, a.data(), other.data());
  }

  void sum_block(const TableBlock& table, Index first, Index draws, Scratch& scratch) const {
    const auto weights = draws_.weights.bottomRows(draws_.weights.rows() - draws_.first_fixed);
    scratch.sums.setZero(values_, draws);
    scratch.total_trials = Vector::Map(scratch.trials.data(), static_cast<Index>(table.rows)).sum();
    encoder_.encode(table, data_.bindings, scratch.whole);
    scratch.whole.block.offset = data_.outcomes.offset() ? table.numbers(*data_.outcomes.offset()) : nullptr;
    std::vector<RowValues> whole(draws);
    for (Index d = 0; d < draws; ++d) linear_predictors(scratch.whole.block, weights.col(first + d).data(), whole[d]);

    std::vector<RowValues> rest(draws);  // the log-odds without the terms that hold the column
    RowValues a;
    const kernels::Column probabilities{a.data(), 0};
    Index row = 0;
    for (std::size_t q = 0; q < questions_.size(); ++q) {
      const ColumnEditor& editor = editors_[q];
      const Matrix own = weights(editor.weights(), Eigen::seqN(first, draws));
      group_encoder_.encode(table, data_.bindings, scratch.groups);
      const RowBlock& as_it_is = editor.load(table, scratch.edited);
      for (Index d = 0; d < draws; ++d) {
        multiply(as_it_is, own.col(d).data(), a);
        for (std::size_t n = 0; n < padded(table.rows); ++n) rest[d][n] = whole[d][n] - a[n];
      }
      const bool are_steps = questions_[q]->are_steps;
      const bool one_row_serves = !are_steps && !editor.has_partners();
      TableBlock encoded = table;
      if (one_row_serves) encoded.rows = 1;
      for (const double value : questions_[q]->values) {
        const RowBlock& edited =
            are_steps ? editor.raised(encoded, value, scratch.edited) : editor.set(encoded, value, scratch.edited);
        editor.move_slopes(scratch.edited, scratch.groups);
        scratch.group_features = {table.rows};
        if (draws_.groups) scratch.groups.append_features(draws_.groups->ranges, 0, scratch.group_features);
        for (Index d = 0; d < draws; ++d) {
          multiply(edited, own.col(d).data(), a);
          const double shift = a[0];
          for (std::size_t n = 0; n < padded(table.rows); ++n) a[n] = rest[d][n] + (one_row_serves ? shift : a[n]);
          to_probabilities(first + d, table.rows, scratch, a);
          kernels::add_dots({&probabilities, 1}, scratch.trials.data(), table.rows, &scratch.sums(row, d));
        }
        ++row;
      }
    }
  }

  const Dataset& data_;
  const Encoder& encoder_;
  GroupEncoder group_encoder_;
  const WeightDraws& draws_;
  bool population_;
  std::vector<const RiskQuestion*> questions_;
  std::vector<ColumnEditor> editors_;
  Index values_ = 0;
};

// Sizes of samples; 0 stands for all rows.
struct Plan {
  std::size_t rows = 0;
  std::size_t centre_rows = 0;

  auto operator<=>(const Plan&) const = default;
};

Plan plan_for(std::size_t values, double work_per_draw, std::size_t all_rows) {
  const double affordable = std::clamp(work_per_draw / static_cast<double>(values), least_sample, greatest_sample);
  const std::size_t rows = std::bit_floor(static_cast<std::size_t>(affordable));
  if (all_rows <= 2 * rows) return {};
  return {rows, values > many_levels && all_rows > 2 * centre_sample ? centre_sample : 0};
}

struct DrawnRisks {
  Matrix values;
  Matrix noise;  // varies as the sample's error in `values` does; empty without a sample
};

DrawnRisks draw_risks(const Dataset& data, const Averager& average, Index draws, const Plan& plan, Stream stream,
                      const Context& context) {
  if (plan.rows == 0) return {average(nullptr, 0, draws, context)};
  const auto departures = [&](std::uint64_t half) -> Matrix {
    const RowSample sample(data, plan.rows / 2, (stream / half).key);
    const Matrix risks = average(&sample, 0, draws + 1, context);
    return risks.leftCols(draws).colwise() - risks.col(draws);
  };
  const Matrix a = departures(0);
  const Matrix b = departures(1);
  std::optional<RowSample> sample;
  if (plan.centre_rows > 0) sample.emplace(data, plan.centre_rows, (stream / 2).key);
  DrawnRisks risks{(a + b) / 2, (a - b) / 2};
  risks.values.colwise() += average(sample ? &*sample : nullptr, draws, 1, context).col(0);
  return risks;
}

double scatter(const Vector& x) { return (x.array() - x.mean()).square().sum(); }

Risk summarise(const DrawnRisks& risks, Index row, std::optional<Index> baseline, double level) {
  const auto series = [&](const Matrix& matrix) {
    Vector x = matrix.row(row);
    if (baseline) x -= matrix.row(*baseline);
    return x;
  };
  Vector x = series(risks.values);
  const double mean = x.mean();
  if (risks.noise.size() > 0 && scatter(x) > 0) {
    // The noise's mean is an error that all draws share, so that part is added to the interval.
    const Vector noise = series(risks.noise);
    const double excess = scatter(noise) - static_cast<double>(noise.size()) * noise.mean() * noise.mean();
    // If nearly all is noise, what is left cannot be measured; the interval then errs on the wide side.
    const double signal = std::max(1 - excess / scatter(x), 0.1);
    for (double& each : x) each = std::clamp(each + (std::sqrt(signal) - 1) * (each - mean), baseline ? -1. : 0., 1.);
  }
  const std::span<double> values(x.data(), x.size());
  const auto positive = static_cast<double>(std::ranges::count_if(values, [](double each) { return each > 1e-14; }));
  return {mean, quantile(values, (1 - level) / 2), quantile(values, (1 + level) / 2),
          positive / static_cast<double>(x.size())};
}

}  // namespace

void RiskEffort::operator+=(const RiskEffort& other) {
  for (const auto count : {&RiskEffort::draws, &RiskEffort::rows_sampled, &RiskEffort::rows_at_centre}) {
    if (this->*count == 0 || (other.*count > 0 && other.*count < this->*count)) this->*count = other.*count;
  }
}

std::optional<std::string> why_unanswerable(const Dataset& data, const Encoding& encoding,
                                            const RiskQuestion& question) {
  if (!feeds_derived(encoding, question.column)) return std::nullopt;
  const ColumnEditor editor(encoding, Layout(encoding), data.bindings, question.column);
  ColumnEditor::Scratch scratch;
  std::vector<double> stored;
  for (std::size_t b = 0; b < data.table.blocks.size() && scratch.undefined.empty(); ++b) {
    const TableBlock block = data.table.load(b, stored);
    editor.load(block, scratch);
    for (const double value : question.values) {
      if (question.are_steps) {
        editor.raised(block, value, scratch);
      } else {
        editor.set(block, value, scratch);
      }
    }
  }
  return scratch.undefined.empty() ? std::nullopt : std::optional(scratch.undefined);
}

RiskAnswers average_risks(const Dataset& data, const Encoding& encoding, const Posterior& posterior,
                          std::span<const RiskQuestion> questions, std::size_t columns, const RiskOptions& options,
                          const Context& context) {
  if (questions.empty()) return {};
  const Stream stream{options.seed};
  const WeightDraws draws(posterior, options.draws, stream / 0, context);
  RiskAnswers answers{std::vector<std::vector<Risk>>(questions.size())};
  RiskEffort& effort = answers.effort;
  effort.draws = draws.count();
  const double work_per_draw = options.work / static_cast<double>(columns * effort.draws);
  std::map<Plan, std::vector<const RiskQuestion*>> groups;
  for (const RiskQuestion& question : questions) {
    const std::size_t levels = encoding.columns[question.column].levels.size();
    groups[plan_for(std::max(levels, question.values.size()), work_per_draw, data.totals.rows_used)].push_back(
        &question);
  }
  const Encoder encoder(encoding);
  for (const auto& [plan, group] : groups) {
    effort += {0, plan.rows, plan.centre_rows};
    const DrawnRisks risks = draw_risks(data, Averager(data, encoder, draws, options.population, group), draws.count(),
                                        plan, stream / 1, context);
    Index first = 0;
    for (const RiskQuestion* question : group) {
      const auto baseline = question->against_first ? std::optional(first) : std::nullopt;
      for (Index i = baseline ? 1 : 0; i < std::ssize(question->values); ++i)
        answers.risks[question - questions.data()].push_back(summarise(risks, first + i, baseline, options.level));
      first += std::ssize(question->values);
    }
  }
  return answers;
}

}  // namespace bayeslogit
