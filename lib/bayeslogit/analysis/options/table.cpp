// The one table of options. To add one, write its row here and read it from the Spec where it is used.
#include "bayeslogit/analysis/options/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "bayeslogit/data/design/outcomes/kind.hpp"
#include "bayeslogit/inference/fit/method.hpp"

namespace bayeslogit {
namespace {

using Type = OptionInfo::Type;
using Role = OptionInfo::Role;
using Words = std::vector<std::string_view>;

class Rows {
 public:
  std::vector<OptionInfo> all;

  // Starts a group of the help.
  void group(std::string_view title, std::string_view commands, Role role = Role::result) {
    heading_ = {.commands = commands, .group = title, .role = role};
  }

  // These add a row to it.
  Rows& value(std::string_view name, Type type, std::string_view placeholder, std::string_view help) {
    all.emplace_back(OptionInfo{name, type, placeholder, help}).group = heading_.group;
    return of(heading_.commands).as(heading_.role);
  }
  Rows& flag(std::string_view name, std::string_view help) { return value(name, Type::flag, "", help); }
  Rows& choice(std::string_view name, Words choices, std::string_view help) {
    return value(name, Type::choice, "", help).among(std::move(choices));
  }
  Rows& method(std::string_view help) { return choice("method", {method_choices.begin(), method_choices.end()}, help); }
  Rows& missing(std::string_view help) { return choice("missing", {"drop", "error", "impute"}, help); }
  Rows& seed(std::string_view help) { return value("seed", Type::whole, "N", help).within(0, HUGE_VAL); }
  Rows& level() {
    return value("level", Type::number, "P", "the probability that an interval holds")
        .within(1e-6, 1 - 1e-9, "a probability between 0 and 1, such as 0.95")
        .preset("0.95");
  }

  // These amend the last row. `of` gives the commands that take it, where they are not its group's.
  Rows& of(std::string_view commands) { return with(all.back().commands, commands); }
  Rows& as(Role role) { return with(all.back().role, role); }
  Rows& letter(char short_form) { return with(all.back().letter, short_form); }
  Rows& preset(std::string_view text) { return with(all.back().preset, text); }
  Rows& among(Words choices) { return with(all.back().choices, std::move(choices)); }
  Rows& aliases(decltype(OptionInfo::aliases) spellings) { return with(all.back().aliases, std::move(spellings)); }
  Rows& within(double least, double greatest, std::string_view described = {}) {
    return with(all.back().range, {least, greatest, described});
  }

 private:
  template <class T>
  Rows& with(T& field, T content) {
    field = std::move(content);
    return *this;
  }

  OptionInfo heading_;
};

constexpr std::string_view every_command = "*";
constexpr std::string_view usual_model = "bayeslogit-model.json";
// These read the training rows again, and with the next four they are all that read a table.
#define STUDIES "evidence diagnose effects risks report"
#define READERS "train update predict evaluate " STUDIES

void add_training(Rows& t) {
  t.group("Outcome", "train");
  t.value("target", Type::text, "COLUMN", "the outcome (found by its name, or by having two values)").letter('t');
  t.value("positive", Type::text, "VALUE", "the value that is the event, or a list of such values");
  t.value("trials", Type::text, "COLUMN", "trials in each row; the target then counts events, or gives their share");
  t.value("weights", Type::text, "COLUMN", "how many times each row counts; not for a survey's weights");
  t.flag("allow-fractions", "accept such counts that are not whole").of("train update");
  t.value("offset", Type::text, "COLUMN", "added to the log-odds");
  Words families;
  for (const FamilyTraits& family : family_traits)
    if (!family.is_matched) families.push_back(family.name);
  t.choice("family", families, "two values, ordered grades, or unordered classes").preset("binomial");
  t.value("order", Type::list, "LIST", "the grades from the lowest to the highest; words need it");
  t.choice("link", link_names(), "from the linear predictor to a probability").preset("logit");
  t.value("strata", Type::text, "COLUMNS", "the matched set of each row, for conditional logistic regression");

  t.group("Predictors (every other column unless you say)", "train");
  t.value("formula", Type::text, "TEXT", "'y ~ . - a + b*c + log(x + 1) + I(x/z) + x^2 + s(x) + factor(g) + (1|g)'")
      .letter('f');
  t.value("ignore", Type::list, "LIST", "columns to leave out");
  t.value("categorical", Type::list, "LIST", "columns whose numbers are levels");
  t.value("numeric", Type::list, "LIST", "columns whose dates, leading zeros or limits such as <0.01 are numbers");
  t.value("subset", Type::text, "CONDITION", "use only the rows where it is true, as in 'age >= 18'");
  t.value("ref", Type::list, "COLUMN=LEVEL",
          "the reference level, or a multinomial target's reference class (the first)");

  t.group("Surveys and clusters", "train");
  t.value("sampling-weights", Type::text, "COLUMN", "survey or inverse-probability weights, on any scale");
  t.value("cluster", Type::text, "COLUMN", "the primary sampling unit, or any cluster of rows that are alike");
  t.value("design-strata", Type::text, "COLUMN", "the strata of the sample, within which clusters are numbered");

  t.group("Missing values", "train");
  t.missing("for a row that lacks a predictor: multiple suits inference, and impute (the mean) only prediction")
      .among({"drop", "error", "impute", "multiple"})
      .preset("drop");
  t.value("auxiliary", Type::list, "LIST", "columns that help multiple imputation, and are not in the model");
  t.value("imputations", Type::text, "COLUMN", "numbers the tables of a stack of imputations, which are pooled");

  t.group("Prior and method", "train");
  t.value("prior-scale", Type::number, "S",
          "prior sd of a log odds ratio, per 2 sd or between levels, or learn (1.5, or wider if the data call for it)")
      .within(1e-6, 1e6, "a number from 1e-6 to 1e6, or learn")
      .among({"learn"});
  t.value("prior", Type::texts, "[TERM=]SPEC",
          "normal(m,sd), or(low,high), t(df), learn or flat; sd(g)=exponential(rate), halfnormal(sd) or fixed(sd); "
          "may repeat");
  t.method(
      "from the quickest to the exact; auto takes the first that is accurate (laplace if its check is good, else "
      "auto)");
  t.seed("for sampling and multiple imputation").preset("1");
  t.flag("no-checks", "skip the accuracy check and leave-one-out, and so keep to plain Laplace").as(Role::work);

  t.group("Updating", "update");
  t.value("model", Type::path, "FILE", "the model, which is rewritten")
      .letter('m')
      .preset(usual_model)
      .as(Role::program);
  t.value("forget", Type::number, "F", "first give up this share, 0 to 1, of what the earlier rows said")
      .within(0, 1, "a share from 0 to 1")
      .preset("0");
  t.flag("allow-repeat", "accept rows that the model has already learned from");
  t.method("how to learn from the rows (as in training)");
  t.missing("error stops at a missing value (as in training)");
  t.flag("no-checks", "skip the accuracy check and leave-one-out").as(Role::work);
  t.value("weights", Type::text, "COLUMN", "how many times each row counts (as in training)").as(Role::caller);
  t.choice("new-levels", {"prior", "error"}, "a new level joins the model, or is an error").as(Role::caller);
}

void add_models(Rows& t) {
  t.group("Model", "summary predict estimate effects risks", Role::program);
  t.value("model", Type::path, "FILE", "the model").letter('m').preset(usual_model);
  t.value("model", Type::paths, "FILE", "the model; repeat it to compare several")
      .of("evaluate")
      .letter('m')
      .preset(usual_model);
  t.value("model", Type::paths, "FILE", "the same as naming it")
      .of("evidence diagnose report")
      .letter('m')
      .preset(usual_model);

  t.group("Summary", "summary");
  t.value("levels", Type::text, "GROUP", "write a row for each level of a group term, with its effects");
  t.value("draws", Type::whole, "N", "write N draws of the coefficients, and of any group sds and correlations")
      .within(1, 100'000);
  t.seed("for --draws").preset("1");
  t.flag("covariance", "write the posterior covariance of the coefficients");
  t.flag("facts", "say which columns the model needs, and how it was trained").as(Role::caller);
}

void add_scoring(Rows& t) {
  t.group("Scoring", "predict evaluate");
  t.value("keep", Type::list, "LIST", "columns to copy to the output; '*' for all").of("predict").as(Role::program);
  t.value("threshold", Type::number, "P", "add a class column: the event where p is P or more")
      .within(0, 1, "a probability from 0 to 1")
      .of("predict")
      .as(Role::program);
  t.value("threshold", Type::number, "P", "also judge the rule that calls a row an event where p >= P")
      .within(1e-300, 1 - 1e-12, "a probability between 0 and 1, such as 0.3")
      .of("evaluate");
  t.choice("predictive", {"exact", "probit", "map"},
           "exact averages over the posterior; probit approximates that; map ignores it")
      .preset("exact");
  t.choice("new-levels", {"prior", "error"},
           "a level that training did not see gets its effect from the prior, or is an error")
      .preset("prior");
  t.value("subset", Type::text, "CONDITION", "score only the rows where it is true, as in 'age >= 18'").of("evaluate");
  t.missing("error stops at a missing value (as in training)").of("evaluate");
  t.value("score", Type::list, "COLUMNS", "compare with the probabilities in these columns, such as a published risk")
      .of("evaluate");

  t.group("Scoring", "predict");
  t.missing("error stops at a row that lacks a value, which otherwise gets no prediction").as(Role::caller);
  t.choice("bad-rows", {"error", "note"}, "a row that cannot be read is an error, or gets a note and no prediction")
      .preset("error");
  t.flag("residuals", "add each row's outcome less its prediction; the rows need the outcome");
  t.flag("population", "score every row as one of a new group; needs no grouping column");
  t.value("draws", Type::whole, "N", "add draw_1...: p under N draws of the weights, each shared by all rows")
      .within(1, 100'000);
  t.seed("for --draws (a fresh one, which a note gives)");
  t.flag("without-groups", "in the draws for a population, take every group effect as zero").as(Role::caller);
}

void add_questions(Rows& t) {
  t.group("The question", "effects risks");
  t.value("by", Type::texts, "LIST", "a result for each subgroup, as in sex or 'bins(age, 40, 60)'");
  t.value("at", Type::texts, "COLUMN=V1,V2",
          "set the column in every row, to each value in turn, or along a range such as age=20..70; may repeat");
  t.value("over", Type::path, "FILE", "average over these rows, and not the training rows; they need no outcome");
  t.value("weights", Type::text, "COLUMN", "how much each row of --over counts");
  t.flag("population", "average over new groups, where otherwise each row keeps its own");
  t.value("above", Type::number, "X", "add the probability that the result exceeds X, such as 0.2")
      .within(-1e300, 1e300, "a number");
  t.seed("for the draws from the posterior").preset("1");
  t.choice("scale", {"difference", "ratio", "odds-ratio"}, "how to compare the two average risks")
      .preset("difference")
      .of("effects");

  t.group("The question", "diagnose");
  t.value("by", Type::texts, "LIST",
          "also compare the outcomes with the model in subgroups, as in 'bins(age, 40, 60)'");
  t.seed("for the draws from the posterior").preset("1").of("estimate");

  t.group("Figure", "evaluate diagnose effects risks", Role::work);
  t.value("plot", Type::path, "FILE.svg", "also draw the result");
  t.value("title", Type::text, "TEXT", "the figure's heading");
  t.value("labels", Type::path, "FILE", "words for its columns and levels, as in report");
}

void add_evidence_and_report(Rows& t) {
  t.group("Evidence", "evidence report");
  t.method("how to refit (each model's own method)");
  t.seed("for anything sampled").preset("1");
  t.flag("refit", "refit without each term however long that takes");
  t.flag("pointwise", "give only the leave-one-out score of each row").of("evidence").as(Role::caller);

  t.group("Search", "evidence");
  t.flag("search", "compare every subset of one model's terms");
  t.choice("model-prior", {"beta-binomial", "uniform"}, "uniform over sizes or over subsets").preset("beta-binomial");
  t.value("always", Type::list, "TERMS", "terms that stay in every model");
  t.value("top", Type::whole, "N", "how many leading models to list (10, or 100 with --json)").within(1, 1e9);
  t.value("effort", Type::number, "X", "allow X times the work, where a search is too large to be exact")
      .within(1e-3, 1e6, "a number from 0.001 to 1e6")
      .preset("1");
  t.flag("average", "make the model average").as(Role::caller);
  t.value("output", Type::path, "FILE", "save the model average, for predict, evaluate and effects")
      .letter('o')
      .as(Role::work);
  t.flag("force", "replace that file even if it is not a model").as(Role::work);

  t.group("Report", "report");
  t.value("output", Type::path, "FILE", "where to write it; - for standard output")
      .letter('o')
      .preset("bayeslogit-report.html")
      .as(Role::work);
  t.flag("force", "replace that file even if it is not a report").as(Role::work);
  t.value("figures", Type::path, "FOLDER", "also save each figure there as SVG, and each table as CSV").as(Role::work);
  t.value("title", Type::text, "TEXT", "the page's heading");
  t.value("labels", Type::path, "FILE",
          "words for columns and levels: a CSV of column,level,label, and perhaps unit and step");
  t.level();
}

void add_output(Rows& t) {
  t.group("Output", "train update", Role::work);
  t.value("output", Type::path, "FILE", "where to save the model").of("train").letter('o').preset(usual_model);
  t.value("output", Type::path, "FILE", "save the new model there, and leave the old one").of("update").letter('o');
  t.flag("force", "replace that file even if it is not a model");
  t.level().of("train update summary predict evaluate evidence diagnose estimate effects risks");
  t.flag("log-odds", "show the weights, not odds ratios").of("train update summary");
  t.flag("all", "show every row of a long table").of("train update summary evidence diagnose effects");

  t.group("Output", "summary diagnose estimate effects risks", Role::program);
  t.flag("json", "print the results as JSON, at full precision")
      .of("train update summary evaluate evidence diagnose estimate effects risks");
  t.flag("csv", "print the main table as CSV");
  t.flag("raw-text", "do not put ' before text that a spreadsheet would run")
      .of("summary predict diagnose estimate effects risks");
  t.flag("timings", "show the time of each stage on standard error").of("train");
}

void add_reading(Rows& t) {
  t.group("Training data (read again from where the model says)", STUDIES, Role::reading);
  t.value("data", Type::paths, "FILE", "where it is now; may repeat");

  t.group("Reading the table (told from the file unless given)", READERS, Role::reading);
  t.value("delimiter", Type::choice, "CHAR", "one of , ; | : tab space")
      .among({"tab", ";", "|", ",", "space", ":"})
      .aliases({{"\t", "tab"},
                {"\\t", "tab"},
                {"semicolon", ";"},
                {"bar", "|"},
                {"comma", ","},
                {" ", "space"},
                {"colon", ":"}});
  t.value("decimal", Type::choice, "CHAR", "the decimal mark: . or ,")
      .among({".", ","})
      .aliases({{"point", "."}, {"comma", ","}});
  t.choice("header", {"yes", "no"}, "whether the first row holds names; with no they are V1, V2, ...")
      .aliases({{"true", "yes"}, {"false", "no"}});
  t.value("skip", Type::whole, "N", "skip the first N lines").within(0, 1e9);
  t.value("skip-rows", Type::whole, "N", "skip N rows below the header, such as units or a survey's questions")
      .within(0, 1e9);
  t.value("sheet", Type::text, "NAME", "the sheet of a workbook, by name or number, if several hold a table");
  t.value("encoding", Type::text, "NAME", "if not UTF-8: windows-1252, utf-16, cp932 (Japanese), ...");
  t.value("na", Type::list, "LIST",
          "what stands for a missing value, in place of NA,N/A,NaN,null,?,. and #N/A and the like; COLUMN=VALUE adds "
          "one for that column");
}

void add_general(Rows& t) {
  t.group("General", every_command, Role::work);
  t.value("memory", Type::size, "SIZE", "most memory for rows, such as 256M or 4G; the rest goes to a temporary file")
      .of("train update evaluate " STUDIES);
  t.value("threads", Type::whole, "N", "threads to use (one a core); the output is the same on any number")
      .within(1, 1024);
  t.group("General", every_command, Role::program);
  t.flag("quiet", "no progress, and no summary of a saved model; notes and errors still show").letter('q');
  t.flag("help", "show this help").letter('h');
  t.flag("version", "show the version");
}

#undef READERS
#undef STUDIES

}  // namespace

const std::vector<OptionInfo>& all_options() {
  static const std::vector<OptionInfo> all = [] {
    Rows table;
    for (const auto add : {add_training, add_models, add_scoring, add_questions, add_evidence_and_report, add_output,
                           add_reading, add_general})
      add(table);
    return std::move(table.all);
  }();
  return all;
}

bool OptionInfo::serves(std::string_view command) const {
  return commands == every_command ||
         fmt::format(" {} ", commands).find(fmt::format(" {} ", command)) != std::string::npos;
}

std::string OptionInfo::value_text() const {
  return placeholder.empty() ? fmt::to_string(fmt::join(choices, "|")) : std::string(placeholder);
}

std::string OptionInfo::help_text() const {
  return preset.empty() ? std::string(help) : fmt::format("{} ({})", help, preset);
}

const OptionInfo* find_option(std::string_view command, std::string_view name) {
  const auto found = std::ranges::find_if(all_options(), [&](const OptionInfo& option) {
    return option.name == name && (command.empty() || option.serves(command));
  });
  return found == all_options().end() ? nullptr : &*found;
}

}  // namespace bayeslogit
