// A fitted model, as the program trains and saves it. Include bayeslogit.hpp, and not this file.
#pragma once

#include <span>

#include "bayeslogit/v1/options.hpp"
#include "bayeslogit/v1/results.hpp"
#include "bayeslogit/v1/table.hpp"

#pragma GCC visibility push(default)
namespace bayeslogit::v1 {

// Scores one row after another, with the columns bound beforehand. Each thread needs its own.
class Scorer {
 public:
  Scorer(Scorer&& other) noexcept;
  Scorer& operator=(Scorer&& other) noexcept;
  ~Scorer();

  // A value for each bound column, in their order. The result is valid until the next call.
  const Prediction& operator()(std::span<const Value> row);
  const Prediction& operator()(std::span<const double> row);

 private:
  friend api::Access;
  explicit Scorer(std::unique_ptr<api::BoundScorer> state);

  std::unique_ptr<api::BoundScorer> state_;
};

struct Answer;

// It never changes, so threads may share it. Its copies share their data.
class Model {
 public:
  static Model load(const std::string& path);
  // Replaces an older model, and with `force` any file, in one step.
  void save(const std::string& path, bool force = false) const;

  // The posterior after these rows too.
  [[nodiscard]] Model update(const Table& rows, const UpdateOptions& options = {}) const;

  Family family() const;
  Link link() const;
  Method method() const;
  std::vector<std::string> columns() const;  // those that a new row needs
  std::vector<std::string> classes() const;  // the grades or classes, or else the non-event and the event
  std::string summary() const;               // as the program prints it
  std::vector<std::string> notes() const;    // from training or updating; a model file does not keep them

  // On the scale of the linear predictor, in the columns' own units.
  std::vector<Coefficient> coefficients(double level = 0.95) const;
  // These two give rows with an entry for each coefficient.
  std::vector<std::vector<double>> covariance() const;
  std::vector<std::vector<double>> draws(std::size_t count, std::uint64_t seed = 1) const;
  // The sds and correlations of the group terms, and the effects of one term's levels.
  std::vector<Estimate> groups(double level = 0.95) const;
  std::vector<Estimate> levels(const std::string& group, double level = 0.95) const;

  // Each is empty where training did not or could not find it.
  std::optional<double> log_evidence() const;
  std::optional<double> log_bayes_factor() const;  // over no predictors
  std::optional<Check> check() const;              // of the Laplace approximation, whatever the method
  std::optional<Check> ep_check() const;
  std::optional<Sampling> sampling() const;
  std::optional<Loo> loo() const;
  std::optional<Loo> loo_groups() const;  // leaving out whole groups

  // An absent column is an Error. A bad value is a remark on its row, which then has no prediction.
  Prediction predict(const Row& row, const ScoreOptions& options = {}) const;
  std::vector<Prediction> predict(const Table& rows, const ScoreOptions& options = {}) const;
  // `columns` may name more than the model needs.
  Scorer scorer(const std::vector<std::string>& columns, const ScoreOptions& options = {}) const;

  // These need all the rows that the model has learned from, unless the question is `over` other rows.
  Effects effects(const Table& rows, const Question& question = {}) const;
  Risks risks(const Table& rows, const Question& question = {}) const;
  BayesFactors bayes_factors(const Table& rows, const EvidenceOptions& options = {}) const;
  // Every subset of the terms. With {{"average", true}}, the answer's `model` is their average.
  Answer search(const Table& rows, Options options = {}) const;
  // The page is the answer's `html`, and is also saved at any `path`.
  Answer report(const Table& rows, const std::string& path = {}, Options options = {}) const;

  // How well the predictions match labelled rows.
  Answer evaluate(const Table& rows, const Options& options = {}) const;

  // Any of the program's commands, about this model. `operands` are the words that it takes beside its flags.
  Answer ask(const std::string& command, const std::optional<Table>& rows = {}, const Options& options = {},
             const std::vector<std::string>& operands = {}) const;

 private:
  friend api::Access;
  explicit Model(std::shared_ptr<const api::ModelState> state) : state_(std::move(state)) {}

  std::shared_ptr<const api::ModelState> state_;
};

Model train(const Table& rows, const TrainOptions& options = {});

// What a command answers. The maps have the keys of its JSON, such as "loo.elpd", but for those that are null there.
struct Answer {
  std::string summary;  // what the program would print
  std::string json;
  std::map<std::string, double> numbers;
  std::map<std::string, std::string> texts;
  std::map<std::string, std::vector<std::string>> lists;
  std::map<std::string, ResultTable> tables;
  ResultTable table;  // what the program would write as CSV, if anything
  std::vector<std::string> notes;
  std::optional<Model> model;  // if it made one
  std::string html;            // of a report
};

struct Request {
  std::optional<Table> rows{};
  Options options{};
  std::vector<std::pair<std::string, Model>> models{};  // each with the name that results give it
  std::vector<std::string> operands{};
};

// Any of the program's commands, as in run("evidence", {.rows = births, .models = {{"small", a}, {"large", b}}}).
// It saves nothing unless an option names a file.
Answer run(const std::string& command, const Request& request);

}  // namespace bayeslogit::v1
#pragma GCC visibility pop
