#include "bayeslogit/analysis/services/study.hpp"

#include <algorithm>
#include <filesystem>

#include "bayeslogit/analysis/studies/completed_stacks.hpp"
#include "bayeslogit/data/design/fingerprint.hpp"
#include "bayeslogit/data/design/studies/case_counts.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

namespace fs = std::filesystem;

Message remedy(const Model& model) {
  const ReadOptions& reading = model.training.reading;
  if (model.training.is_updated()) {
    return message(
        "The model has learned from {} batches, and the rows used of all of them are needed: give each file with {}. "
        "One set of reading flags, at first training's, applies to all.",
        model.training.batches.size(), Option{"data", "FILE"});
  }
  const bool has_flags = reading.delimiter || reading.decimal || reading.header ||
                         reading.skip + reading.skip_rows > 0 || !reading.encoding.empty() || !reading.sheet.empty();
  return message("Say where the training data is with {}, or train again.{}", Option{"data", "FILE"},
                 has_flags ? " Training's reading flags apply unless you give them anew." : "");
}

// Where it was, else at the same relative path from here or from the model.
std::string locate(const std::string& file, const Batch& batch, const std::string& name, const Model& model) {
  if (file == "-") {
    fail(Fault::data, "{} was not trained from a file that can be read again. {}", printable(name), remedy(model));
  }
  std::error_code ignored;
  const fs::path original = fs::path(batch.folder) / file;
  if (fs::equivalent(original, file, ignored)) return file;
  for (const fs::path& path : {original, fs::path(file), fs::path(name).parent_path() / file}) {
    if (fs::exists(path, ignored)) return path;
  }
  fail(Fault::data, "{} was trained on {}, which is no longer there. {}", printable(name), printable(original.string()),
       remedy(model));
}

std::string difference(const Totals& found, const Totals& trained) {
  if (found.rows_used != trained.rows_used) {
    return fmt::format("{} can be used, not {}", counted(found.rows_used, "row"), with_commas(trained.rows_used));
  }
  if (std::abs(found.events - trained.events) > 1e-9 * trained.events) {
    return fmt::format("it has {}, not {}", counted(found.events, "event"), with_commas(trained.events));
  }
  return "the counts of rows and events agree, but some values have changed";
}

// The first batch may have dropped rows that later ones would keep, so files that the user names must start with its.
void put_first_batch_first(DataSource& data, const Model& model, NewDataRules rules, const Context& context) {
  if (!model.training.is_updated() || model.encoding.constants.empty() || rules.first_batch_rows == 0 ||
      data.tables.size() < 2)
    return;
  rules.first_batch_rows = UINT64_MAX;
  std::stable_partition(data.tables.begin(), data.tables.end(), [&](const InputTable& table) {
    std::error_code ignored;
    if (!fs::is_regular_file(table.path(), ignored)) return true;  // a pipe can be read only once
    try {
      Notes unused;
      const Dataset rows =
          read_new_data({{table}, data.options, data.memory, data.communicator, data.may_end_in_totals}, model.response,
                        model.encoding, rules, unused, context);
      return std::ranges::count(model.training.batches.front().file_fingerprints, rows.totals.fingerprint) > 0;
    } catch (const Failure&) {
      return false;  // reading all the files will report what matters
    }
  });
}

// Each batch had its own matched sets. Read together, those of one name would merge.
void require_same_strata(const std::string& name, const Model& model, const Totals& found) {
  if (!model.response.strata || !model.training.is_updated()) return;
  const auto learned = model.training.totals().strata;
  if (found.strata == learned) return;
  fail(Fault::usage,
       "{} learned from {} matched sets, but its files have {} when they are read together. If names in {} recur "
       "between the batches, give each set a name of its own and train on all the rows.",
       printable(name), learned, found.strata, quote(*model.response.strata));
}

}  // namespace

NewDataRules rules_for(const Model& model) {
  NewDataRules rules{!model.training.has_header, model.training.decimal_mark,
                     model.encoding.imputes ? MissingPolicy::impute : MissingPolicy::drop};
  if (model.response.study.makes_imputations) rules.missing = MissingPolicy::multiple;
  if (const auto& subset = model.training.subset) {
    rules.subset = subset->text;
    rules.subset_columns = subset->columns;
    rules.subset_dialect = subset->dialect;
  }
  return rules;
}

Study open_study(const std::string& name, Model model, DataSource data, std::vector<ColumnRequest> dividing,
                 const Context& context) {
  const bool is_given = !data.tables.empty();
  const bool is_frame = is_given && data.tables.front().frame() != nullptr;
  for (const Batch& batch : is_given ? std::span<Batch>() : std::span(model.training.batches)) {
    for (const std::string& file : batch.files) data.tables.emplace_back(locate(file, batch, name, model));
  }
  data.may_end_in_totals = model.training.totals().totals_rows > 0;
  NewDataRules rules = rules_for(model);
  rules.dividing_columns = std::move(dividing);
  rules.is_training_data = true;
  const Totals& first = model.training.batches.front().totals;
  const std::uint64_t chosen = first.rows_read - first.rows_excluded;
  rules.first_batch_rows = first.rows_used == chosen ? 0 : model.training.is_updated() ? chosen : UINT64_MAX;
  std::string why;
  try {
    if (is_given) put_first_batch_first(data, model, rules, context);
    Notes told_in_training;
    Dataset rows = read_new_data(data, model.response, model.encoding, rules, told_in_training, context);
    require_same_strata(name, model, rows.totals);
    const Totals trained = model.training.totals();
    const Totals found = count_cases(rows).totals;
    if (are_same_rows(found, trained) && Layout(rows.encoding).shape.size() == model.posterior.gaussian.size()) {
      // The same, except that it knows of a third value which an older program's update overlooked.
      model.encoding = rows.encoding;
      Dataset completed = complete_training_rows(std::move(rows), model, context);
      return {name, std::move(model), std::move(completed)};
    }
    why = difference(found, trained) + ".";
  } catch (const Failure& error) {
    if (error.fault() != Fault::data || is_frame) throw;
    fail(Fault::data, "cannot reread the training data of {}: {} {}", printable(name), error.message(), remedy(model));
  }
  if (is_frame)
    fail(Fault::data, "{} is not the data that {} was trained on: {} Give the rows of all its batches, in their order.",
         data.tables.front().name(), printable(name), why);
  fail(Fault::data, "{} {} not the data that {} was trained on: {} {}", printable(listed(paths_of(data.tables))),
       data.tables.size() > 1 ? "are" : "is", printable(name), why, remedy(model));
}

}  // namespace bayeslogit
