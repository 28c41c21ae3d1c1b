#include "bayeslogit/data/design/checks/missing_codes.hpp"
#include "bayeslogit/data/design/checks/predictors.hpp"
#include "bayeslogit/data/design/checks/survey_weights.hpp"
#include "bayeslogit/data/design/fingerprint.hpp"
#include "bayeslogit/data/design/outcomes/classes.hpp"
#include "bayeslogit/data/design/outcomes/counts.hpp"
#include "bayeslogit/data/design/outcomes/strata.hpp"
#include "bayeslogit/data/design/training/selection.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

void note_on_values(const Dataset& data, Notes& notes) {
  for (std::size_t c = 0; c < data.encoding.read_columns(); ++c) {
    const InputColumn& column = data.encoding.columns[c];
    if (!column.is_categorical()) note_missing_codes(data.table, data.bindings[c].position, column.spread, notes);
  }
}

// Labels may be people's names, so the model keeps only those of the columns and the groups that it uses.
void trim_codebook(Dataset& data, const Selection& selection) {
  const std::vector<InputColumn>& columns = data.encoding.columns;
  std::vector<CodebookEntry>& codebook = data.table.reading.codebook;
  std::erase_if(codebook, [&](const CodebookEntry& entry) {
    return data.response.names_sets(entry.name) ||
           !(selection.has_role(entry.name) || selection.named.contains(entry.name) ||
             contains(columns, entry.name, &InputColumn::name) ||
             (data.subset && contains(data.subset->columns, entry.name)));
  });
  for (CodebookEntry& entry : codebook) {
    const auto column = std::ranges::find(columns, entry.name, &InputColumn::name);
    if (column == columns.end() || !column->is_grouping) continue;
    const std::set<std::string_view> levels(column->levels.begin(), column->levels.end());
    std::erase_if(entry.values, [&](const auto& value) { return !levels.contains(value.second); });
  }
}

class TrainingReader : public DatasetReader {
 public:
  TrainingReader(const ModelSpec& spec, Notes& notes, const Context& context)
      : DatasetReader(nullptr, spec.missing, notes, context), spec_(spec) {}

 private:
  const ColumnPlan& plan(const Schema& schema) override { return selection_.emplace(spec_, schema, notes_); }

  std::size_t find_target() const {
    if (selection_->target) return index_of(table_.columns, *selection_->target, &TableColumn::name);
    std::vector<std::size_t> candidates;
    for (std::size_t i = 0; i < table_.columns.size(); ++i) {
      const TableColumn& column = table_.columns[i];
      if (selection_->is_free(column) && !contains(selection_->formula.named, column.name)) candidates.push_back(i);
    }
    return response_.has_classes() ? guess_class_target(table_, candidates, notes_)
                                   : guess_target(table_, candidates, response_.trials.has_value(), notes_);
  }

  void resolve_response() {
    const std::size_t target = find_target();
    selection_->target = response_.target = table_.columns[target].name;
    if (response_.has_classes()) {
      if (spec_.order.empty() && !selection_->categorical.contains(response_.target))
        refuse_codes_among_classes(table_, target, response_.family);
      return choose_classes(table_, target, spec_.order, selection_->references, response_);
    }
    if (response_.trials && spec_.positive)
      fail(Fault::usage, "{} has no use with {}, where the target counts the events.", Option{"positive"},
           Option{"trials"});
    choose_event(table_, target, spec_.positive, response_, notes_);
  }

  ScreenedColumns check_columns() override {
    resolve_response();
    const OutcomeReader& outcomes = data_.outcomes = OutcomeReader(table_, response_);
    const Formula& formula = selection_->formula;
    if (response_.strata) require_single_sets(table_, outcomes, formula.named);
    response_.holds_proportions = has_proportions(table_, outcomes);
    if (response_.holds_proportions) count_events(table_, outcomes, notes_);
    terms_ = choose_terms(data_, *selection_, notes_);
    if (response_.strata) matched_on_ = drop_constant_terms(table_, outcomes, terms_);

    const auto validate = [&](std::size_t position, bool is_auxiliary) {
      const bool type_is_given = is_auxiliary || selection_->categorical.contains(table_.columns[position].name);
      if (!table_.columns[position].is_computed()) validate_predictor(table_, position, type_is_given, notes_);
    };
    ScreenedColumns screened{.suggests_imputing = !response_.study.imputations && !why_no_imputing(formula, response_)};
    for (const auto& [position, is_auxiliary] : columns_used(data_, terms_, formula)) {
      validate(position, is_auxiliary);
      if (!is_auxiliary) screened.predictors.push_back(position);
    }
    for (const std::size_t position : data_.auxiliary) validate(position, false);
    return screened;
  }

  void encode() override {
    const Totals& totals = data_.totals;
    if (response_.has_classes()) {
      drop_empty_classes(!spec_.order.empty(), response_, data_.class_trials, notes_);
      data_.outcomes = OutcomeReader(table_, response_);
    } else if (totals.events == 0 || totals.events == totals.trials) {
      notes_.push_back(message("{} row used has the event {} = {}, so the data cannot show what affects it.",
                               totals.events == 0 ? "no" : "every", quote(response_.target),
                               quote(response_.positive)));
    }
    data_.subset = selection_->subset;
    data_.encoding.imputes = missing_ == MissingPolicy::impute;
    data_.encoding.outcome = response_;
    build_encoding(data_, terms_, *selection_, notes_, context_);
    if (response_.strata) absorb_constant_terms(data_, matched_on_, notes_);
    take_fingerprints(data_, context_);
    with_open_gaps(table_, data_.gaps, [&] {
      data_.stack.tables > 1 ? note_on_values(completed_table(data_, 0), notes_) : note_on_values(data_, notes_);
    });
    check_frequency_weights(data_, spec_.allows_fractions, notes_);
    trim_codebook(data_, *selection_);
    if (const auto file = data_.repeated_file()) {
      notes_.push_back(message(
          "the rows of {} are given twice, and count twice. If they are the same cases, that makes the model too sure.",
          printable(*file)));
    }
  }

  const ModelSpec& spec_;
  std::optional<Selection> selection_;
  std::vector<Product> terms_;
  std::vector<std::string> matched_on_;  // the terms that are constant within every matched set
};

}  // namespace

Dataset read_training_data(const DataSource& source, const ModelSpec& spec, Notes& notes, const Context& context) {
  return TrainingReader(spec, notes, context).read(source);
}

}  // namespace bayeslogit
