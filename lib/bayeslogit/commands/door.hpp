// The one door to the library. The program, MPI, the C++ interface and Python all come in here:
//
//   Notes notes;
//   const Answer fit = run(Spec("train").set("formula", "low ~ age"), {.files = {"births.csv"}}, notes, context);
//   const Answer scores = run(Spec("evaluate"), {.frame = &rows, .models = {{fit.model}}}, notes, context);
//
// A front end passes options by name and gets tables back, so it needs no code for a new option or a new command.
#pragma once

#include <memory>
#include <span>

#include "bayeslogit/analysis/options/spec.hpp"
#include "bayeslogit/output/flags.hpp"
#include "bayeslogit/output/result.hpp"
#include "bayeslogit/support/parallel/context.hpp"

namespace bayeslogit {

class Call;
class Communicator;
struct Frame;
struct Model;

// The program's standard streams. A command that is given them shows its result there, and opens and saves files by
// their default names. Without them it touches only the files that its options name.
class Terminal {
 public:
  virtual ~Terminal() = default;

  // Those that have been added since the last call.
  virtual void show_notes() = 0;
  // Writes to standard output. False if the reader has gone.
  virtual bool write(std::string_view results) = 0;
  // The same, for a command that saves nothing, and so ends quietly if the reader has gone.
  virtual void print(std::string_view results) = 0;
  // For news of a file that is already replaced, after which nothing may fail.
  virtual void confirm(std::string_view news) = 0;
  // Writes to standard error.
  virtual void tell(const std::string& line) = 0;
  // If a file is to be saved to standard output, all else goes to standard error, so that the file stays whole.
  virtual void make_way_for(const std::string& path) = 0;

  virtual bool is_screen() const = 0;
  virtual bool has_colour() const = 0;
};

struct GivenModel {
  std::shared_ptr<const Model> model;
  std::string name = "the model";  // as results and messages call it
  const Frame* rows = nullptr;     // in place of the inputs' frame, where several models each have their own
};

struct Inputs {
  // What the program takes beside its flags, as Command::operands says.
  std::vector<std::string> operands;
  // The table, as files or in memory. For a command that reads the training rows again, it holds those, unless the
  // option `over` is "-".
  std::vector<std::string> files;
  const Frame* frame = nullptr;
  // The frame is the user's own choice of typed columns, as in Python and R. So text such as NA is an ordinary level,
  // and training leaves no column out for its name or for being mostly empty.
  bool frame_is_exact = false;
  // In place of the files that the option `model` names.
  std::vector<GivenModel> models;

  Wording wording = as_flag;  // for the options that the answer's own text names
  Terminal* terminal = nullptr;
  const Communicator* communicator = nullptr;  // whose ranks share the rows. Only rank 0 gets an answer
};

struct Answer : Result {
  std::shared_ptr<Model> model;  // from train and update, and a search's average
  std::string page;              // the report's HTML
};

struct Command {
  enum class Operands { tables, models, words };  // in the program, a word that ends in .json is the model

  std::string_view name;
  Answer (*work)(Call&);
  Operands operands;
  std::string_view usage;  // of the operands, in the help
  std::string_view summary;
  std::string_view examples;
};

// In the order of the help.
std::span<const Command> all_commands();
// Fails, as bad usage, if there is none of that name.
const Command& command_named(const std::string& name);

// Runs the Spec's command. It adds to `notes` as it goes, so they are there to show even if it throws.
Answer run(const Spec& spec, const Inputs& inputs, Notes& notes, const Context& context);

// Whether a message to a caller other than the program may advise that option. Such a caller has its own ways to give
// models and rows, and to save them. It can name a command, but cannot type a command line.
bool is_offered_to_callers(const Option& option);

std::string_view library_version();

}  // namespace bayeslogit
