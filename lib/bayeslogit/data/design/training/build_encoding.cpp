#include <algorithm>
#include <cmath>
#include <set>

#include "bayeslogit/support/base/fail.hpp"

#include "bayeslogit/data/design/checks/group_checks.hpp"
#include "bayeslogit/data/design/checks/requirements.hpp"
#include "bayeslogit/data/design/groups/levels.hpp"
#include "bayeslogit/data/design/levels.hpp"
#include "bayeslogit/data/design/outcomes/values.hpp"
#include "bayeslogit/data/design/priors/settings.hpp"
#include "bayeslogit/data/design/training/selection.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

class EncodingBuilder {
 public:
  EncodingBuilder(Dataset& data, const Selection& selection, Notes& notes, const Context& context)
      : data_(data), selection_(selection), notes_(notes), context_(context) {}

  void add_columns(const std::vector<Product>& terms) {
    const std::map<std::size_t, bool> used = columns_used(data_, terms, selection_.formula);
    std::set<std::string> wanted;
    std::vector<Binding> bindings;
    for (const auto& [position, is_auxiliary] : used) {
      const TableColumn& source = table_.columns[position];
      if (!source.is_grouping) wanted.insert(source.name);
      sources_.insert(source.sources.begin(), source.sources.end());
      bindings.push_back(binding_of(data_, position, is_auxiliary));
    }
    for (const auto& [name, level] : selection_.references) {
      if (!wanted.contains(name))
        fail(Fault::usage, "{} names {}, which the model does not use.", Option{"ref"}, quote(name));
    }
    const std::vector<ColumnSummary> summaries = summarise_columns(data_, bindings, context_);
    for (std::size_t i = 0; i < bindings.size(); ++i)
      add_column(bindings[i], used.at(bindings[i].position), summaries[i]);
  }

  void add_variables(const std::vector<Product>& terms) {
    std::vector<Factor> factors;
    for (const Product& term : terms) {
      if (term.size() == 1 && column_named_.contains(term.front().column)) factors.push_back(term.front());
    }
    // A group's slope multiplies a plain power, so it does not share that variable with the fixed terms.
    const std::size_t fixed = factors.size();
    for (const Factor& factor : selection_.formula.slope_factors()) {
      if (column_named_.contains(factor.column) && (factor.transform == Transform::power || !contains(factors, factor)))
        factors.push_back(factor);
    }
    for (std::size_t c = 0; c < encoding_.columns.size(); ++c) {
      const InputColumn& column = encoding_.columns[c];
      if (data_.bindings[c].has_missing && !column.is_categorical() && column_named_.contains(column.name))
        factors.push_back({column.name, Transform::missing});
    }

    std::vector<Variable> variables;
    std::vector<bool> is_redundant(factors.size());
    for (std::size_t i = 0; i < factors.size(); ++i) {
      Variable& variable = variables.emplace_back(make_variable(factors[i]));
      if (i < fixed && variable.transform == Transform::power &&
          !keeps_plain_powers(factors[i].column, std::span(factors).first(fixed)))
        is_redundant[i] = !make_orthogonal(variable, factors[i]);
    }
    measure_transforms(data_, variables, context_);
    for (std::size_t i = 0; i < factors.size(); ++i) {
      Variable& variable = variables[i];
      if (variable.polynomial) variable.spread.two_valued = false;  // which rounding would decide
      if (is_redundant[i]) continue;
      if (variable.is_measured() &&
          !varies(factors[i].name(), variable.spread, variable.transform != Transform::missing))
        continue;
      if (i < fixed || variable.transform != Transform::power)
        variable_for_.emplace(factors[i], encoding_.variables.size());
      if (!variable.polynomial) slope_variable_for_.emplace(factors[i], encoding_.variables.size());
      encoding_.variables.push_back(variable);
    }
  }

  void add_terms(const std::vector<Product>& products) {
    encoding_.terms.push_back({intercept_name, {}});
    std::set<std::string> flagged;
    for (const Product& product : products) {
      add_term(product);
      const std::string& column = product.front().column;
      if (encoding_.imputes && flagged.insert(column).second) add_term({{column, Transform::missing}});
    }
    if (constants_.empty()) return;
    notes_.push_back(message("left out {}: constant in the rows used.", quoted_list(constants_, 12)));
  }

  void add_nesting(const Nesting& nesting) {
    std::vector<std::size_t> outer;
    for (const Factor& factor : nesting.outer) {
      const auto found = variable_for_.find(factor);
      if (found == variable_for_.end()) return;
      if (!encoding_.is_categorical(outer.emplace_back(found->second))) {
        fail(Fault::usage,
             "{0}: '/' nests within the levels of {1}, which is numeric. Write factor({2})/{3}, or for a ratio "
             "I({2}/{3}).",
             Option{"formula"}, quote(factor.name()), printable(factor.name()), printable(product_name(nesting.inner)));
      }
    }
    for (const Product& product : nesting.terms()) {
      const std::optional<std::vector<std::size_t>> variables = variables_of(product, variable_for_);
      for (Term& term : encoding_.terms) {
        if (variables && std::ranges::is_permutation(term.variables, *variables)) term.within = outer;
      }
    }
  }

  // As in R, the first categorical term takes the intercept's place, which changes only what is reported.
  void remove_intercept() {
    if (encoding_.outcome.is_matched()) return;
    if (encoding_.outcome.is_ordered())
      fail(Fault::usage, "{}: an ordinal model's thresholds are its intercepts. Leave out '0 +' or '- 1'.",
           Option{"formula"});
    const auto first = std::ranges::find_if(encoding_.terms, [&](const Term& term) {
      return term.variables.size() == 1 && term.within.empty() && encoding_.is_categorical(term.variables.front());
    });
    if (first != encoding_.terms.end()) {
      encoding_.terms.front().within = first->within = first->variables;
      return;
    }
    if (!constants_.empty()) {
      fail(Fault::usage,
           "{}: {} is constant in the rows used, so it stands for an intercept. Leave out that column and '0 +' or '- "
           "1'.",
           Option{"formula"}, quote(constants_.front()));
    }
    const bool needs_levels = !selection_.formula.groups.empty() || !encoding_.outcome.is_binary();
    if (encoding_.terms.size() == 1 || needs_levels) {
      fail(Fault::usage, "{}: without an intercept, {}. Add one, or leave out '0 +' or '- 1'.", Option{"formula"},
           needs_levels ? "a multinomial model or one with group terms needs a categorical predictor"
                        : "the model needs a predictor");
    }
    encoding_.terms.front().is_absorbed = true;
    for (InputColumn& column : encoding_.columns) column.spread.origin = 0;
    for (Variable& variable : encoding_.variables) variable.spread.origin = 0;
  }

  void add_group(const GroupSpec& spec) {
    append(encoding_.groups, make_group_terms(encoding_, spec, slope_variable_for_));
  }

 private:
  bool varies(const std::string& name, const ColumnStats& spread, bool worth_a_note = true) {
    if (spread.least == spread.greatest && std::isfinite(spread.least)) {
      if (worth_a_note) constants_.push_back(name);
      if (worth_a_note && std::abs(spread.least) >= 0x1p53) {
        notes_.push_back(message(
            "{} has more digits than a number keeps. If it holds codes, {}.", quote(name),
            if_offered(Option{"categorical"}, message("name it in {}", Option{"categorical"}), "give them as text")));
      }
      return false;
    }
    if (spread.sd > 1e-100 && spread.sd < 1e100) return true;
    fail(Fault::data,
         "{} runs from {:g} to {:g}, which is past what double precision can fit. Rescale it, or correct the cell.",
         quote(name), spread.least, spread.greatest);
  }

  void add_column(Binding& binding, bool is_auxiliary, const ColumnSummary& summary) {
    const TableColumn& source = table_.columns[binding.position];
    InputColumn column{.name = source.name,
                       .spread = summary.spread,
                       .is_percentage = source.type == ColumnType::number && source.profile.units.contains("%"),
                       .is_auxiliary = is_auxiliary,
                       .is_grouping = source.is_grouping};
    if (source.is_computed()) column.derivation = selection_.formula.derived.at(source.name);
    for (const std::size_t own : source.sources)
      column.sources.push_back(index_of(data_.bindings, own, &Binding::position));
    std::optional<std::string> reference;
    if (selection_.references.contains(source.name) && !source.is_grouping)
      reference = as_held(source, selection_.references.at(source.name));
    std::vector<LevelCount> counts;
    if (source.type == ColumnType::text) {
      counts = assign_levels(table_, summary.by_code, reference, column, binding, notes_);
    } else if (reference) {
      fail(Fault::usage, "{}: {} is numeric. Name it in {} to give it levels.", Option{"ref"}, quote(source.name),
           Option{"categorical"});
    }

    const bool is_offset = binding.position == data_.outcomes.offset();
    if (is_offset) encoding_.mean_offset = column.spread.mean;
    const bool is_predictor = !column.is_auxiliary && !column.is_grouping &&
                              (column.is_categorical() ? column.varies() : varies(column.name, column.spread));
    if (!column.is_auxiliary && !column.is_grouping && column.levels.size() == 1) constants_.push_back(column.name);
    if (!is_predictor && !column.is_grouping && !column.derivation && !sources_.contains(binding.position) &&
        !is_offset) {
      return encoding_.constants.push_back(
          {column.name, column.is_categorical() ? column.levels.front() : number_text(column.spread.least)});
    }
    if (const auto note = column.derivation ? std::nullopt : note_on_similar_levels(column)) notes_.push_back(*note);
    if (is_predictor) column_named_.emplace(column.name, encoding_.columns.size());
    encoding_.columns.push_back(std::move(column));
    data_.bindings.push_back(std::move(binding));
    data_.level_counts.push_back(std::move(counts));
  }

  Variable make_variable(const Factor& factor) const {
    const std::size_t c = column_named_.at(factor.column);
    const InputColumn& column = encoding_.columns[c];
    Variable variable{c, factor.transform, factor.exponent, column.spread};
    if (factor.transform != Transform::none && column.is_categorical()) {
      const Profile& profile = table_.columns[data_.bindings[c].position].profile;
      fail(Fault::usage, "{}: {} needs numbers, but {} is categorical{}.", Option{"formula"}, printable(factor.name()),
           quote(column.name),
           profile.codes && !profile.text
               ? message(": its leading zeros mark it as codes. Name it in {}", Option{"numeric"})
               : Message());
    }
    require_domain(table_, data_.bindings[c].position, factor, column.spread.least);
    if (factor.transform == Transform::spline) {
      variable.spread = {.sd = 0.5};
      variable.spline = spline_for(c, factor);
    }
    return variable;
  }

  // A prior in the user's own units is on a reported coefficient. Of an orthogonal polynomial's, that is only so for
  // the highest power.
  bool keeps_plain_powers(const std::string& column, std::span<const Factor> factors) const {
    const auto names_lower_power = [&](const std::optional<std::string>& typed) {
      return !typed || std::ranges::any_of(factors, [&](const Factor& factor) {
        const int lower = factor.exponent - 1;
        return factor.column == column && lower > 0 &&
               names_term(*typed, Factor{column, lower > 1 ? Transform::power : Transform::none, lower}.name());
      });
    };
    // And an orthogonal polynomial does not pass through the origin.
    const auto is_categorical = [&](const Factor& factor) {
      return encoding_.columns[column_named_.at(factor.column)].is_categorical();
    };
    return (!selection_.formula.has_intercept && std::ranges::none_of(factors, is_categorical)) ||
           std::ranges::any_of(selection_.unscaled_priors, names_lower_power);
  }

  // False, with a note, if the lower powers already give this one.
  bool make_orthogonal(Variable& variable, const Factor& factor) const {
    variable.polynomial = fit_polynomial(scan_of(variable.column), encoding_.columns[variable.column].spread.origin,
                                         factor.exponent, *table_.communicator);
    if (!variable.polynomial) {
      notes_.push_back(message("left out {}: {} has so few different values that its lower powers give the same fit.",
                               quote(factor.name()), quote(factor.column)));
    }
    return variable.polynomial.has_value();
  }

  WeightedScan scan_of(std::size_t column) const {
    const std::size_t position = data_.bindings[column].position;
    return [this, column, position](const std::function<void(WeightedBatch)>& visit) {
      std::array<std::pair<double, double>, block_rows> batch;
      const Variable plain{column};
      for (OutcomeScan block(table_, data_.outcomes, {position}); block.next();) {
        for (std::size_t n = 0; n < block.rows; ++n)
          batch[n] = {variable_value(encoding_, plain, block.numbers(position)[n]), block.trials[n]};
        visit(std::span(batch).first(block.rows));
      }
    };
  }

  Spline spline_for(std::size_t column, const Factor& factor) const {
    const WeightedScan scan = scan_of(column);
    const Communicator& ranks = *table_.communicator;
    if (factor.is_smooth) {
      if (const auto smooth = fit_smooth(scan, factor.knots, ranks)) return *smooth;
      fail(Fault::data, "{} has too few different values for a smooth. Name the column alone.", quote(factor.column));
    }
    if (const auto spline = fit_spline(scan, knots_at_quantiles(scan, factor.knots, ranks), ranks)) return *spline;
    const std::optional<Spline> spline = fit_spline(scan, knots_among_distinct(scan, factor.knots, ranks), ranks);
    if (!spline) {
      fail(Fault::data, "{} has too few different values for a spline with {} knots. Use {}factor() or a power.",
           quote(factor.column), factor.knots,
           factor.knots > fewest_knots ? "fewer knots, as in spline(x, 3), or " : "");
    }
    const auto knots = mapped(spline->knots(), [](double knot) { return fmt::format("{:g}", knot); });
    notes_.push_back(
        message("{} has so many tied values that knots of {} would coincide. They are placed among its distinct values "
                "instead, at {}.",
                quote(factor.column), printable(factor.name()), listed(knots, most_knots)));
    return *spline;
  }

  void add_term(const Product& product) {
    if (const auto variables = variables_of(product, variable_for_))
      encoding_.terms.push_back({product_name(product), *variables});
  }

  Dataset& data_;
  const Table& table_ = data_.table;
  Encoding& encoding_ = data_.encoding;
  const Selection& selection_;
  Notes& notes_;
  const Context& context_;
  std::set<std::size_t> sources_;                    // the positions of the columns that feed derived ones
  std::map<std::string, std::size_t> column_named_;  // of those that terms can hold
  std::map<Factor, std::size_t> variable_for_;
  std::map<Factor, std::size_t> slope_variable_for_;
  std::vector<std::string> constants_;
};

}  // namespace

void build_encoding(Dataset& data, const std::vector<Product>& terms, const Selection& selection, Notes& notes,
                    const Context& context) {
  EncodingBuilder builder(data, selection, notes, context);
  builder.add_columns(terms);
  builder.add_variables(terms);
  builder.add_terms(terms);
  for (const Nesting& nesting : selection.formula.nestings) builder.add_nesting(nesting);
  if (!selection.formula.has_intercept) builder.remove_intercept();
  for (const GroupSpec& group : selection.formula.groups) builder.add_group(group);
  count_group_levels(data);
  require_sound_groups(data.encoding);
  take_slope_moments(data);
  // A model with far more features than rows may need no M × M matrix, which training finds out from its prior.
  constexpr Index most_wide_weights = 1'000'000;
  const Shape shape = Layout(data.encoding).shape;
  if (static_cast<Index>(2 * data.totals.rows_used) > shape.features() || shape.size() > most_wide_weights)
    require_memory(data.encoding);
  for (GroupTerm& term : data.encoding.groups) {
    for (std::uint64_t& rows : term.rows) rows = (rows + data.stack.tables - 1) / data.stack.tables;
  }
}

}  // namespace bayeslogit
