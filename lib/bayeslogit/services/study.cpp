#include "bayeslogit/services/study.hpp"

#include <algorithm>
#include <filesystem>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/text.hpp"

namespace bayeslogit {
namespace {

namespace fs = std::filesystem;

Message remedy(const Model& model) {
  const ReadOptions& reading = model.training.reading;
  if (model.training.is_updated()) {
    return message(
        "The model has learned from {} batches, and the rows used of all of them are needed: give each file with {}. "
        "One set of reading flags, at first training's, applies to all.",
        model.training.batches.size(), option::data("FILE"));
  }
  const bool has_flags =
      reading.delimiter || reading.decimal || reading.header || reading.skip > 0 || !reading.encoding.empty();
  return message("Say where the training data is with {}, or train again.{}", option::data("FILE"),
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

}  // namespace

NewDataRules rules_for(const Model& model) {
  return {!model.training.has_header, model.training.decimal_mark,
          model.encoding.imputes ? MissingPolicy::impute : MissingPolicy::drop};
}

Study open_study(const std::string& name, Model model, const StudySource& source, const Context& context) {
  DataSource data{source.paths, source.reading.value_or(model.training.reading), source.memory};
  for (const Batch& batch : source.paths.empty() ? std::span(model.training.batches) : std::span<Batch>()) {
    for (const std::string& file : batch.files) data.paths.push_back(locate(file, batch, name, model));
  }
  NewDataRules rules = rules_for(model);
  const Totals& first = model.training.batches.front().totals;
  rules.constants = first.rows_used < first.rows_read && !model.training.is_updated()
                        ? NewDataRules::Constants::drop_missing
                        : NewDataRules::Constants::ignore;
  std::string why;
  try {
    Notes told_in_training;
    Dataset rows = read_new_data(data, model.response, model.encoding, rules, told_in_training, context);
    const Totals trained = model.training.totals();
    if (rows.totals.fingerprint == trained.fingerprint &&
        Layout(rows.encoding).shape.size() == model.posterior.gaussian.size()) {
      rows.encoding = model.encoding;
      return {name, std::move(model), std::move(rows)};
    }
    why = difference(rows.totals, trained) + ".";
  } catch (const Failure& error) {
    if (error.fault() != Fault::data) throw;
    fail(Fault::data, "cannot reread the training data of {}: {} {}", printable(name), error.message(), remedy(model));
  }
  fail(Fault::data, "{} {} not the data that {} was trained on: {} {}", printable(listed(data.paths)),
       data.paths.size() > 1 ? "are" : "is", printable(name), why, remedy(model));
}

}  // namespace bayeslogit
