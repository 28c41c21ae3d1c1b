#pragma once

#include "bayeslogit/analysis/services/study.hpp"
#include "bayeslogit/commands/door.hpp"
#include "bayeslogit/data/table/csv/writer.hpp"
#include "bayeslogit/output/describe.hpp"

namespace bayeslogit {

// One run of a command, as the command sees it: its options, and its rows and models wherever they come from.
class Call {
 public:
  Call(const Command& command, const Spec& options, const Inputs& given, Notes& told, Context machine);

  const Spec& spec;
  const Inputs& inputs;
  Terminal* const terminal;  // null unless the program is calling
  Notes& notes;
  Context context;
  std::vector<std::string> files;  // of the table; {"-"} for a frame
  std::vector<std::string> words;  // the operands that are neither files nor models

  double level() const { return *spec.number("level"); }
  std::uint64_t seed() const { return spec.whole("seed").value_or(1); }

  // Of the models: the operands and each `model`, or else the default file, or the names of those in memory.
  const std::vector<std::string>& model_names() const { return model_names_; }
  const std::string& model_name() const { return model_names_.front(); }
  CommandLine command_line() const { return {spec, model_names_}; }
  Model load(std::size_t model = 0) const;
  // The only model, whose results are about to be shown. A note says so if it is known to be inaccurate.
  const Model& open_model();
  // The same, for one of several.
  std::shared_ptr<const Model> open_model(std::size_t which) const;

  // The table, read as `reading` says unless the options say otherwise. Fails if none was given.
  DataSource rows(ReadOptions reading = {}) const;
  // The same, with cells that mean what they did in the model's training.
  DataSource new_rows(const Model& model) const;
  NewDataRules new_data_rules(const Model& model) const;
  ReadOptions reading_for(const Model& model, bool are_training_rows) const;
  std::size_t memory() const { return spec.whole("memory").value_or(BlockStore::unlimited); }

  // Where the training rows of one of the models are now. It has no tables if the model is to say that.
  DataSource training_rows(const Model& model, std::size_t which = 0) const;
  // That model beside those rows. `dividing` is as in NewDataRules.
  Study study(Model model, std::size_t which = 0, std::vector<ColumnRequest> dividing = {}) const;

  // The option `output`, with its default if the program is calling.
  std::optional<std::string> output() const;
  // Fails now if a model may not be saved there, as over one of `sources`.
  void prepare_to_save(const std::string& path, std::span<const std::string> sources) const;
  // Saves the answer's model. The answer is shown first, and `last_check` made, since nothing may fail after a model is
  // replaced.
  void save(Answer& answer, const std::string& path, const std::function<void()>& last_check = {});

  // How to write a summary. `saves` is whether the command's main result is a file, so that --quiet needs none.
  Display display(bool saves = false) const;
  TextGuards guards() const;
  void show_notes() const;
  // Gives the answer its notes, and shows it on any terminal, unless `save` has done so.
  void deliver(Answer& answer);

 private:
  std::string text_of(Answer& answer);

  std::vector<std::string> model_names_;
  std::shared_ptr<const Model> only_model_;
  bool is_delivered_ = false;
};

// The options on how to read a table, over `reading`.
ReadOptions with_reading_options(ReadOptions reading, const Spec& spec);

}  // namespace bayeslogit
