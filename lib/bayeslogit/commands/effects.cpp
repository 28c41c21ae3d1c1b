// effects and risks: from the question to the rows that it averages over, and notes on the answer.
#include <algorithm>

#include "bayeslogit/analysis/effects/column_editor.hpp"
#include "bayeslogit/analysis/effects/other_rows.hpp"
#include "bayeslogit/analysis/effects/question.hpp"
#include "bayeslogit/analysis/studies/completed_stacks.hpp"
#include "bayeslogit/commands/plot.hpp"
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/output/figures/plots.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

void note_extrapolation(const InputColumn& column, double step, Notes& notes) {
  const ColumnStats& spread = column.spread;
  if (spread.two_valued) {
    notes.push_back(
        message("{0} is only ever {1:g} or {2:g}, and a step takes rows to values never seen. Without one, {0} "
                "goes from {1:g} to {2:g}.",
                quote(column.name), spread.least, spread.greatest));
  } else if (std::abs(step) > spread.greatest - spread.least) {
    notes.push_back(message("a step of {:g} takes every row outside the range of {} seen, {:g} to {:g}.", step,
                            quote(column.name), spread.least, spread.greatest));
  }
}

// What a step does to the rows that lack the column's value.
void note_missing_values(const Dataset& data, std::span<const Move> moves, Notes& notes) {
  std::vector<std::string> imputed;
  std::vector<std::string> derived_from;
  for (std::size_t c = 0; c < data.encoding.columns.size(); ++c) {
    const InputColumn& column = data.encoding.columns[c];
    const auto steps = [&](const Move& move) {
      return move.column == c && !move.ends && (move.step || !column.spread.two_valued);
    };
    if (column.is_categorical() || std::ranges::none_of(moves, steps) || !data.bindings[c].has_missing) continue;
    if (!column.is_auxiliary) imputed.push_back(column.name);
    if (feeds_derived(data.encoding, c)) derived_from.push_back(column.name);
  }
  if (!imputed.empty()) {
    notes.push_back(
        message("in the effects of {}, a missing value moves from its imputed mean and still counts as missing.",
                quoted_list(imputed)));
  }
  if (!derived_from.empty()) {
    notes.push_back(
        message("in rows that lack a value of {}, a step does not change the variables derived from it, but those rows "
                "still count in the average. To set the column in every row, write COLUMN=FROM..TO.",
                quoted_list(derived_from)));
  }
}

void note_sampling(const RiskEffort& effort, Notes& notes) {
  if (effort.rows_sampled == 0) return;
  notes.push_back(message(
      "to save time, each result is averaged over all rows at the posterior mean only{}; its spread about that comes "
      "from a random sample of {} rows or more.",
      effort.rows_at_centre > 0
          ? fmt::format(" (over {} of them for a column with many levels)", with_commas(effort.rows_at_centre))
          : "",
      with_commas(effort.rows_sampled)));
}

void note_unseen_values(const InputColumn& column, std::span<const double> values, Notes& notes) {
  if (column.is_categorical()) return;
  const ColumnStats& spread = column.spread;
  std::vector<std::string> unseen;
  for (const double x : values) {
    if (x < spread.least || x > spread.greatest || (spread.two_valued && x != spread.least && x != spread.greatest))
      unseen.push_back(value_text(column, x));
  }
  if (unseen.empty()) return;
  notes.push_back(
      message("{} is set to {}, outside the {} in training, {:g} {} {:g}. The result there rests on the model's form "
              "and not on data.",
              quote(column.name), listed(unseen, 3), spread.two_valued ? "two values seen" : "range seen", spread.least,
              spread.two_valued ? "and" : "to", spread.greatest));
}

bool is_set_by(const RiskRequest& question, std::size_t column) {
  return std::ranges::count(question.at, column, &Assignment::column) > 0;
}

bool divides_by(const RiskRequest& question, const InputColumn& column) {
  return std::ranges::count(question.divisions, column.name, &Division::column) > 0;
}

void require_own_groups(const InputColumn& changed, const RiskRequest& question) {
  if (changed.is_grouping && question.options.population)
    fail(Fault::usage, "{} puts every row in a new group, so changing {} would do nothing. Leave out one of the two.",
         Option{"population"}, quote(changed.name));
}

RiskRequest parse_question(const Call& call, const Model& model) {
  const Spec& spec = call.spec;
  const Encoding& encoding = model.encoding;
  if (model.response.is_matched())
    fail(Fault::usage,
         "effects and risks cannot be had from matched sets ({}), since the design fixed how many events each set has. "
         "{} gives the odds ratios.",
         Option{"strata"}, Option::command("summary"));
  if (spec.has("population")) require_groups(model, Option{"population"});
  if (spec.has("weights") && !spec.has("over"))
    fail(Fault::usage, "{} names a column of the file of {}. To weight the training rows anew, give their file to {}.",
         Option{"weights"}, Option{"over"}, Option{"over"});
  RiskRequest question;
  if (!call.terminal && spec.text("over") == "-") {
    question.over = call.new_rows(model);
  } else if (spec.has("over")) {
    if (!call.training_rows(model).tables.empty())
      fail(Fault::usage, "{} takes the place of the training data, so {} has no use beside it.", Option{"over"},
           Option{"data"});
    question.over = DataSource{input_tables(spec.list("over")), call.reading_for(model, false), call.memory()};
  }
  question.weights = spec.text("weights");
  question.options = {.level = call.level(), .seed = call.seed(), .population = spec.has("population")};
  question.scale = spec.choice<Scale>("scale").value_or(Scale::difference);
  question.above = spec.number("above");
  question.at = parse_assignments(encoding, model.training.reading, spec.list("at"));
  question.divisions = parse_divisions(encoding, spec.list("by"));
  for (const auto& [c, values, is_range] : question.at) {
    const InputColumn& column = encoding.columns[c];
    if (divides_by(question, column)) {
      fail(Fault::usage,
           "{0} is in both {1} and {2}. {1} keeps each row's own value, and {2} gives every row the same one, so "
           "choose one of them.",
           quote(column.name), Option{"by"}, Option{"at"});
    }
    require_own_groups(column, question);
    if (!column.is_auxiliary || column.name != model.response.offset) note_unseen_values(column, values, call.notes);
  }
  return question;
}

// Those that every scenario sets, and that nothing else needs.
std::vector<std::size_t> needless_columns(const Encoding& encoding, const RiskRequest& question,
                                          std::span<const Move> moves) {
  std::vector<std::size_t> columns;
  for (std::size_t c = 0; c < encoding.columns.size(); ++c) {
    const InputColumn& column = encoding.columns[c];
    const auto replaces = [&](const Move& move) {
      const InputColumn& moved = encoding.columns[move.column];
      return moved.name == column.name &&
             (move.ends || moved.is_categorical() || (moved.spread.two_valued && !move.step));
    };
    const auto assigns = [&](const Assignment& at) { return encoding.columns[at.column].name == column.name; };
    const bool is_set =
        std::ranges::any_of(question.at, assigns) || (!moves.empty() && std::ranges::all_of(moves, replaces));
    const bool is_needed = divides_by(question, column) || (column.is_categorical() && feeds_derived(encoding, c));
    if ((is_set || (question.options.population && column.is_grouping)) && !is_needed) columns.push_back(c);
  }
  return columns;
}

Dataset rows_to_average(const Call& call, const Model& model, const RiskRequest& question,
                        std::span<const Move> moves) {
  const Encoding& encoding = model.encoding;
  NewDataRules rules = rules_for(model);
  rules.dividing_columns = columns_to_read(encoding, question.divisions);
  if (!question.over) return call.study(model, 0, rules.dividing_columns).data;
  const OtherRows other{*question.over, question.weights, needless_columns(encoding, question, moves)};
  Dataset data = read_other_rows(other, model.response, encoding, rules, call.notes, call.context);
  for (std::size_t t = 0; t < encoding.groups.size() && !question.options.population; ++t) {
    if (const auto added = data.encoding.groups[t].levels() - encoding.groups[t].levels(); added > 0) {
      call.notes.push_back(
          message("training did not see {} of {}. The effects of each are drawn from the spread between levels.",
                  counted(static_cast<double>(added), "level"), quote(group_name(encoding, encoding.groups[t]))));
    }
  }
  return complete_other_rows(std::move(data), model, call.context);
}

void require_margin(const Spec& spec, double least, double greatest, std::string_view form) {
  if (const auto above = spec.number("above"); above && !(*above >= least && *above <= greatest))
    fail(Fault::usage, "{} takes {}; not {:g}.", Option{"above"}, form, *above);
}

std::vector<Move> choose_moves(const Model& model, std::span<const std::string> typed, const RiskRequest& question) {
  const Encoding& encoding = model.encoding;
  std::vector<Move> moves = parse_moves(encoding, model.training.reading, typed);
  for (const Move& move : moves) {
    require_own_groups(encoding.columns[move.column], question);
    if (!is_set_by(question, move.column)) continue;
    const std::string& name = encoding.columns[move.column].name;
    fail(Fault::usage, "{} cannot both move and be set by {}. To compare two of its values, write {}.", quote(name),
         Option{"at"}, quote(name + "=FROM..TO"));
  }
  if (!moves.empty()) return moves;
  const std::vector<std::size_t> movable = movable_columns(encoding);
  for (const std::size_t c : movable) {
    if (!is_set_by(question, c) && !divides_by(question, encoding.columns[c])) moves.push_back({c});
  }
  if (moves.empty() && !movable.empty())
    fail(Fault::usage, "every column of the model is in {} or {}, so none is left to move. Name one, or use {}.",
         Option{"at"}, Option{"by"}, Option::command("risks"));
  return moves;
}

// Without an interaction, a difference between subgroups can be certain and yet mean nothing.
std::vector<std::string> cautions_on_subgroups(const Encoding& encoding, std::span<const Division> divisions,
                                               std::span<const Move> moves) {
  std::vector<std::string> cautions;
  for (const Division& division : divisions) {
    const std::size_t by =
        std::ranges::find(encoding.columns, division.column, &InputColumn::name) - encoding.columns.begin();
    const bool is_used = by < encoding.columns.size();
    std::vector<std::string> names;
    for (const Move& move : moves) {
      const std::string& name = encoding.columns[move.column].name;
      if ((!is_used || !modifies(encoding, by, move.column)) && std::ranges::count(names, name) == 0)
        names.push_back(name);
    }
    if (names.empty()) continue;
    cautions.push_back(fmt::format(
        "the model has no interaction of {0} with {1}, so a difference between these subgroups only reflects their "
        "baseline risks and their other columns. It is no evidence that {0} changes {2}. To test that, train with an "
        "interaction.",
        quote(division.column), quoted_list(names), names.size() > 1 ? "those effects" : "that effect"));
  }
  return cautions;
}

}  // namespace

Answer run_effects(Call& call) {
  const Plot plot(call);
  const Model& model = call.open_model();
  Notes& notes = call.notes;
  if (call.spec.choice<Scale>("scale") == Scale::difference) {
    require_margin(call.spec, -1, 1, "a difference of probabilities, such as 0.05 for 5 percentage points");
  } else {
    require_margin(call.spec, 0, HUGE_VAL, "a ratio on this scale, such as 1.2");
  }
  const RiskRequest question = parse_question(call, model);
  const std::vector<Move> moves = choose_moves(model, call.words, question);
  const Dataset data = rows_to_average(call, model, question, moves);
  Effects found = average_effects(data, Subgroups(data, question.divisions), model.posterior, moves, question,
                                  question.options, call.context);
  for (const Division& division : question.divisions) {
    if (std::ranges::count(model.encoding.columns, division.column, &InputColumn::name) > 0) continue;
    notes.push_back(message("the model does not use {}, so its subgroups differ only through their other columns.",
                            quote(division.column)));
  }
  found.cautions = cautions_on_subgroups(model.encoding, question.divisions, moves);
  // The printed table has these beside the differences that they are about.
  if (!call.terminal || !call.display().summary || found.differences.empty())
    notes.insert(notes.end(), found.cautions.begin(), found.cautions.end());
  for (const Move& move : moves) {
    const InputColumn& column = data.encoding.columns[move.column];
    if (column.is_auxiliary && column.name == model.response.offset) continue;
    if (move.step) note_extrapolation(column, *move.step, notes);
    if (move.ends) note_unseen_values(column, *move.ends, notes);
  }
  note_missing_values(data, moves, notes);
  for (const std::string& omitted : found.omitted)
    notes.push_back(message("there is no effect for the usual move of {}. Give a step, as in COLUMN=-1.", omitted));
  note_sampling(found.effort, notes);
  if (plot) plot.save(effects_svg({model, plot.labels(model), call.level()}, found, question.scale, plot.title));
  return {describe_effects(model, question, found, call.display())};
}

Answer run_risks(Call& call) {
  if (!call.words.empty()) {
    fail(Fault::usage, "risks does not take {}. Give a column to {} or {}.{}", quote(call.words.front()), Option{"at"},
         Option{"by"}, call.terminal ? " Name a model with -m." : "");
  }
  const Plot plot(call);
  const Model& model = call.open_model();
  require_margin(call.spec, 0, 1, "a probability, such as 0.2 for 20%");
  const RiskRequest question = parse_question(call, model);
  const Dataset data = rows_to_average(call, model, question, {});
  const AverageRisks found = risks_under(data, Subgroups(data, question.divisions, !question.over), model.posterior,
                                         question, question.options, call.context);
  note_sampling(found.effort, call.notes);
  if (plot) plot.save(risks_svg({model, plot.labels(model), call.level()}, found, plot.title));
  return {describe_risks(model, question, found)};
}

}  // namespace bayeslogit
