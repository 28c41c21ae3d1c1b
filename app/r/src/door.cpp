// The library's door, for R/door.R to call. Nothing here knows any one command.
#include <R_ext/Rdynload.h>

#include <algorithm>
#include <array>
#include <cpp11/declarations.hpp>
#include <list>
#include <map>

#include "bayeslogit/analysis/options/table.hpp"
#include "bayeslogit/commands/models.hpp"
#include "bayeslogit/data/design/formula/formula.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/stopwatch.hpp"
#include "lent_frame.hpp"

namespace bayeslogit::r {
namespace {

using namespace cpp11::literals;

std::string argument_of(std::string_view option) {
  std::string argument(option);
  std::ranges::replace(argument, '-', '_');
  return argument;
}

// R's wording: an option is an argument, as in missing = "impute". Where there are no words, the formula and the
// columns' types say it.
std::optional<std::string> as_argument(const Option& option) {
  static const std::map<std::string_view, std::string_view> said_otherwise{{"target", ""},         {"numeric", ""},
                                                                           {"levels", "ranef()"},  {"data", "`data`"},
                                                                           {"output", "`output`"}, {"na", "`na`"}};
  if (const auto other = said_otherwise.find(option.name); other != said_otherwise.end())
    return other->second.empty() ? std::nullopt : std::optional(std::string(other->second));
  if (!is_offered_to_callers(option)) return std::nullopt;
  if (option.is_command()) return fmt::format("`{}()`", option.value);
  const OptionInfo* const info = find_option({}, option.name);
  if (info->role == OptionInfo::Role::reading) return std::nullopt;
  const std::string argument = argument_of(option.name);
  if (info->type == OptionInfo::Type::flag) return fmt::format("`{} = TRUE`", argument);
  return option.value.empty() ? fmt::format("`{}`", argument) : fmt::format("`{} = \"{}\"`", argument, option.value);
}

// The work's value, or why it failed, with its notes. R signals these once no C++ frame is left to jump over.
template <class Work>
SEXP attempt(const Work& work) {
  BEGIN_CPP11
  Notes notes;
  cpp11::sexp value;
  Texts error;
  try {
    value = work(notes);
  } catch (const Failure& failure) {
    error = {failure.message().render(as_argument)};
  }
  const cpp11::sexp told = vector_of(render(notes, as_argument));
  const cpp11::sexp why = vector_of(error);
  return cpp11::writable::list({"value"_nm = value, "notes"_nm = told, "error"_nm = why});
  END_CPP11
}

// `options` is a named list of character vectors. Each of the `models` is a handle, a name, and any rows of its own.
SEXP run_command(SEXP command, SEXP options, SEXP operands, SEXP rows, SEXP models) {
  return attempt([&](Notes& notes) -> cpp11::sexp {
    Spec spec(std::string(command_named(texts_of(command).at(0)).name));
    const Texts names = texts_of(Rf_getAttrib(options, R_NamesSymbol));
    for (R_xlen_t i = 0; i < std::ssize(names); ++i) spec.set_items(names[i], texts_of(VECTOR_ELT(options, i)));

    std::list<LentFrame> lent;
    const auto frame_of = [&](SEXP own) { return own == R_NilValue ? nullptr : &lent.emplace_back(own).frame(); };
    Inputs inputs{
        .operands = texts_of(operands), .frame = frame_of(rows), .frame_is_exact = true, .wording = as_argument};
    for (SEXP each : cpp11::list(models)) {
      inputs.models.push_back(
          {model_of(VECTOR_ELT(each, 0)), texts_of(VECTOR_ELT(each, 1)).at(0), frame_of(VECTOR_ELT(each, 2))});
    }

    Stopwatch since_check;
    const auto check_interrupt = [&](const Progress&) {
      if (since_check.seconds() < 0.1) return;
      cpp11::check_user_interrupt();
      since_check.lap();
    };
    const Answer answer = run(spec, inputs, notes, Context{0, check_interrupt});
    const std::array parts{entries_of(answer), data_frame_of(answer.sheet), vector_of({answer.summary}),
                           handle_of(answer.model)};
    return SEXP(cpp11::writable::list(
        {"entries"_nm = parts[0], "table"_nm = parts[1], "text"_nm = parts[2], "model"_nm = parts[3]}));
  });
}

// Those that R offers.
SEXP options_of(SEXP command) {
  return attempt([&](Notes&) {
    const std::string_view name = command_named(texts_of(command).at(0)).name;
    ResultTable table({{"argument", Holds::words},
                       {"value", Holds::words},
                       {"several", Holds::flag},
                       {"is_file", Holds::flag},
                       {"help", Holds::words}});
    for (const OptionInfo& option : all_options()) {
      if (!option.serves(name) || option.role == OptionInfo::Role::program || !as_argument(Option{option.name}))
        continue;
      table.add({argument_of(option.name), option.type == OptionInfo::Type::flag ? "TRUE" : option.value_text(),
                 option.repeats(), option.names_files(), option.help_text()});
    }
    return data_frame_of(table);
  });
}

SEXP is_understood(SEXP formula, SEXP columns) {
  return attempt([&](Notes&) -> cpp11::sexp {
    try {
      parse_formula(texts_of(formula).at(0), texts_of(columns));
    } catch (const Failure&) {
      return cpp11::as_sexp(false);
    }
    return cpp11::as_sexp(true);
  });
}

SEXP read_model(SEXP path) {
  return attempt([&](Notes&) { return handle_of(open_model_file(CHAR(STRING_ELT(path, 0)))); });
}

SEXP write_model(SEXP handle, SEXP path, SEXP force) {
  return attempt([&](Notes&) {
    write_model_file(*model_of(handle), CHAR(STRING_ELT(path, 0)), cpp11::as_cpp<bool>(force));
    return cpp11::sexp();
  });
}

template <class... Arguments>
R_CallMethodDef routine(const char* name, SEXP (*function)(Arguments...)) {
  return {name, reinterpret_cast<DL_FUNC>(function), sizeof...(Arguments)};
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void R_init_bayeslogit(DllInfo* package) {
  static const std::array routines{routine("run_command", run_command),     routine("options_of", options_of),
                                   routine("is_understood", is_understood), routine("read_model", read_model),
                                   routine("write_model", write_model),     R_CallMethodDef{}};
  R_registerRoutines(package, nullptr, routines.data(), nullptr, nullptr);
  R_useDynamicSymbols(package, FALSE);
}

}  // namespace bayeslogit::r
