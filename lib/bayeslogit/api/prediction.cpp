#include <algorithm>
#include "bayeslogit/analysis/predict/plain_row_scorer.hpp"
#include "bayeslogit/analysis/services/predict.hpp"
#include "bayeslogit/api/arguments.hpp"
#include "bayeslogit/api/handles.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::api {

const ScoringModel& ModelState::scoring(bool population, const Context& context) const {
  const std::lock_guard lock(preparing_);
  std::optional<ScoringModel>& prepared = scoring_[population ? 1 : 0];
  if (!prepared) prepared.emplace(model, context, population);
  return *prepared;
}

namespace {

ScoringJob job_for(const ModelState& state, const v1::ScoreOptions& given) {
  const auto draws = static_cast<Index>(within(static_cast<double>(given.draws), 0, 10'000, "draws"));
  if (draws > 0) require_binary(state.model, message("{}", Option{"draws"}));
  return {state.scoring(given.population, context_with(given.threads)),
          {.predictive = valid_choice(given.predictive, Predictive::map, ".predictive"),
           .level = valid_level(given.level.value_or(0.95)),
           .notes_bad_rows = true,
           .draws = draws,
           .seed = given.seed}};
}

std::vector<v1::Prediction> predictions_of(const PredictionValues& values, const ScoringJob& job, bool with_interval) {
  const Response& response = job.shared.model.response;
  std::vector<v1::Prediction> all(values.rows);
  for (std::size_t row = 0; row < values.rows; ++row) {
    v1::Prediction& own = all[row];
    const auto probability = [&](std::size_t k, const std::string& outcome) -> v1::Probability {
      const std::size_t at = row * values.width + k;
      return {outcome, values.p[at], with_interval ? values.lower[at] : NAN, with_interval ? values.upper[at] : NAN};
    };
    v1::Probability& main = own;
    if (!response.has_classes()) main = probability(0, response.positive);
    for (std::size_t k = 0; response.has_classes() && k < values.width; ++k) {
      const v1::Probability& added = own.classes.emplace_back(probability(k, response.shown_classes[k]));
      if (!std::isnan(added.p) && !(added.p <= main.p)) main = added;
    }
    const auto first_draw = values.draws.begin() + static_cast<Index>(row) * job.draws;
    own.draws.assign(first_draw, first_draw + job.draws);
  }
  for (const ValueRemark& remark : values.remarks)
    all[remark.row].remarks.push_back({std::string(remark.kind), remark.column, remark.fault.render(as_field)});
  return all;
}

Scorer::File describe_row(const ScoringModel& shared, const std::vector<std::string>& columns) {
  if (shared.model.response.strata)
    fail(Fault::usage, "a matched model scores whole sets, and not single rows. Give predict() a Table.");
  Schema schema{{"the row", Origin::Unit::none}};
  for (const std::string& name : columns) schema.names.push_back(as_cell(name));
  Scorer::File row{schema.file, locate_columns(schema, shared.read_inputs())};
  for (const std::size_t position : row.positions) {
    if (std::ranges::count(schema.names, schema.names[position]) > 1)
      fail(Fault::usage, "the column {} is named more than once. Name it only once.", quote(schema.names[position]));
  }
  const ReadOptions reading = shared.model.training.reading.for_new_rows();
  const ColumnRules rules(reading, schema);
  for (const std::size_t position : row.positions) row.readers.emplace_back('.', rules.at(position));
  return row;
}

InputCell cell_of(double number) { return {number}; }
InputCell cell_of(const v1::Value& value) { return {value.number(), value.is_text() ? &value.text() : nullptr}; }

}  // namespace

class BoundScorer {
 public:
  BoundScorer(std::shared_ptr<const ModelState> model, const std::vector<std::string>& columns,
              const v1::ScoreOptions& options)
      : model_(std::move(model)),
        job_(job_for(*model_, options)),
        with_interval_(options.level),
        width_(columns.size()),
        row_(describe_row(job_.shared, columns)),
        general_(job_, row_) {}

  // Worth its cost only if many rows follow.
  void prepare_plain_rows() {
    if (!PlainRowScorer::suits(job_, with_interval_)) return;
    plain_.emplace(job_, row_.readers, with_interval_);
    plain_result_.outcome = model_->model.response.positive;
    plain_result_.remarks.reserve(row_.positions.size());
    std::size_t longest = 0;
    for (const std::string& name : job_.shared.inputs) longest = std::max(longest, name.size());
    spare_remarks_.resize(
        row_.positions.size(),
        {std::string(remark_names[static_cast<std::size_t>(Remark::out_of_range)]), std::string(longest, ' ')});
  }

  template <class Cell>
  const v1::Prediction& score(std::span<const Cell> row) {
    if (row.size() != width_)
      throw Error(Fault::usage, fmt::format("the row has {}, but the scorer was bound to {}.",
                                            counted(row.size(), "value"), counted(width_, "column")));
    if (plain_ && score_plain(row)) return plain_result_;
    std::vector<InputCell> cells;
    for (const std::size_t position : row_.positions) cells.push_back(cell_of(row[position]));
    general_.score(cells);
    ValueCollector collector(job_);
    collector.add_row(general_, 0);
    Notes unused;
    return general_result_ =
               std::move(predictions_of(std::move(collector).finish(unused), job_, with_interval_).front());
  }

 private:
  template <class Cell>
  bool score_plain(std::span<const Cell> row) {
    plain_->begin_row();
    for (std::size_t input = 0; input < row_.positions.size(); ++input) {
      const InputCell cell = cell_of(row[row_.positions[input]]);
      if (!(cell.text ? plain_->set(input, *cell.text) : plain_->set(input, cell.number))) return false;
    }
    const auto [p, lower, upper] = plain_->score();
    plain_result_.p = p;
    plain_result_.lower = lower;
    plain_result_.upper = upper;
    // Remarks move between the result and the spares, so their strings keep their room.
    std::vector<v1::Remark>& remarks = plain_result_.remarks;
    for (; !remarks.empty(); remarks.pop_back()) spare_remarks_.push_back(std::move(remarks.back()));
    for (const std::size_t input : plain_->out_of_range()) {
      remarks.emplace_back(std::move(spare_remarks_.back())).column = job_.shared.inputs[input];
      spare_remarks_.pop_back();
    }
    return !std::isnan(p);
  }

  std::shared_ptr<const ModelState> model_;
  ScoringJob job_;
  bool with_interval_;
  std::size_t width_;
  Scorer::File row_;
  Scorer general_;
  v1::Prediction general_result_;
  std::optional<PlainRowScorer> plain_;
  v1::Prediction plain_result_;
  std::vector<v1::Remark> spare_remarks_;
};

}  // namespace bayeslogit::api

namespace bayeslogit::v1 {

Scorer::Scorer(std::unique_ptr<api::BoundScorer> state) : state_(std::move(state)) {}
Scorer::Scorer(Scorer&& other) noexcept = default;
Scorer& Scorer::operator=(Scorer&& other) noexcept = default;
Scorer::~Scorer() = default;

const Prediction& Scorer::operator()(std::span<const Value> row) { return state_->score(row); }
const Prediction& Scorer::operator()(std::span<const double> row) { return state_->score(row); }

Scorer Model::scorer(const std::vector<std::string>& columns, const ScoreOptions& options) const {
  return api::reworded([&] {
    auto bound = std::make_unique<api::BoundScorer>(state_, columns, options);
    bound->prepare_plain_rows();
    return api::Access::handle<Scorer>(std::move(bound));
  });
}

Prediction Model::predict(const Row& row, const ScoreOptions& options) const {
  return api::reworded([&] {
    std::vector<std::string> columns;
    std::vector<Value> values;
    for (const auto& [name, value] : row) {
      columns.push_back(name);
      values.push_back(value);
    }
    return Prediction(std::make_unique<api::BoundScorer>(state_, columns, options)->score<Value>(values));
  });
}

std::vector<Prediction> Model::predict(const Table& rows, const ScoreOptions& options) const {
  return api::reworded([&] {
    const ScoringJob job = api::job_for(*state_, options);
    const api::TableSource source(rows, state_->model.training.reading.for_new_rows());
    const DataSource& data = source.data();
    const Context context = api::context_with(options.threads);
    Notes unused;  // they only count the rows' remarks
    return api::predictions_of(predict_values(job, data.tables.front(), data.options, unused, context), job,
                               options.level.has_value());
  });
}

}  // namespace bayeslogit::v1
