#include <algorithm>
#include <cmath>
#include <set>

#include "bayeslogit/support/base/fail.hpp"

#include "bayeslogit/data/design/checks/group_checks.hpp"
#include "bayeslogit/data/design/checks/requirements.hpp"
#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/data/design/groups/levels.hpp"
#include "bayeslogit/data/design/groups/terms.hpp"
#include "bayeslogit/data/design/levels.hpp"
#include "bayeslogit/data/design/outcomes/values.hpp"
#include "bayeslogit/data/design/priors/settings.hpp"
#include "bayeslogit/data/design/selection.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

class EncodingBuilder {
 public:
  EncodingBuilder(Dataset& data, Notes& notes, const Context& context)
      : data_(data), table_(data.table), encoding_(data.encoding), notes_(notes), context_(context) {}

  void add_columns(const std::vector<Product>& terms, const Selection& selection) {
    const std::map<std::size_t, bool> used = columns_used(table_, terms, data_.response);
    const std::map<std::string, std::string>& references = selection.references;
    std::set<std::string> wanted;
    std::vector<NumericSeries> series;
    std::vector<std::size_t> texts;
    for (const auto& [position, is_auxiliary] : used) {
      const TableColumn& source = table_.columns[position];
      if (!source.is_grouping) wanted.insert(source.name);
      sources_.insert(source.sources.begin(), source.sources.end());
      if (source.type == ColumnType::text) {
        texts.push_back(position);
      } else {
        series.push_back(column_series(position, may_have_missing(position, is_auxiliary)));
      }
    }
    if (data_.outcomes.offset())
      series.push_back(column_series(*data_.outcomes.offset(), may_have_missing(*data_.outcomes.offset(), false)));
    for (const auto& [name, level] : references) {
      if (!wanted.contains(name))
        fail(Fault::usage, "{} names {}, which the model does not use.", Option{"ref"}, quote(name));
    }
    const Statistics statistics = gather_statistics(table_, data_.outcomes, series, texts, context_);
    if (data_.outcomes.offset()) encoding_.mean_offset = statistics.spreads.back().mean;

    auto spread = statistics.spreads.begin();
    auto counts = statistics.counts.begin();
    for (const auto& [position, is_auxiliary] : used) {
      const TableColumn& source = table_.columns[position];
      const auto found = references.find(source.name);
      const auto reference = found == references.end() || source.is_grouping
                                 ? std::nullopt
                                 : std::optional(as_held(source, found->second));
      InputColumn column{.name = source.name,
                         .is_percentage = source.type == ColumnType::number && source.profile.units.contains("%"),
                         .is_auxiliary = is_auxiliary};
      column.is_grouping = source.is_grouping;
      if (source.is_computed()) column.derivation = selection.formula.derived.at(source.name);
      for (const std::size_t own : source.sources) column.sources.push_back(column_at_.at(own));
      Binding binding{position, may_have_missing(position, is_auxiliary)};
      std::vector<LevelCount> level_counts;
      if (source.type == ColumnType::text && source.is_computed()) {
        level_counts = assign_bins(*counts++, reference, column, binding, notes_);
      } else if (source.type == ColumnType::text) {
        level_counts = assign_levels(source, table_.decimal_mark, *counts++, reference, column, binding);
        if (const auto note = note_on_merged_levels(source, table_.decimal_mark, column)) notes_.push_back(*note);
      } else if (reference) {
        fail(Fault::usage, "{}: {} is numeric. Name it in {} to give it levels.", Option{"ref"}, quote(source.name),
             Option{"categorical"});
      } else {
        column.spread = *spread++;
      }
      add_column(std::move(column), std::move(binding), std::move(level_counts));
    }
  }

  void add_variables(const std::vector<Product>& terms, const Selection& selection) {
    std::vector<Factor> factors;
    for (const Product& term : terms) {
      if (term.size() == 1 && column_named_.contains(term.front().column)) factors.push_back(term.front());
    }
    // A group's slope multiplies a plain power, so it does not share that variable with the fixed terms.
    const std::size_t fixed = factors.size();
    for (const Product& slope : with_slopes({}, selection.formula)) {
      const Factor& factor = slope.front();
      if (column_named_.contains(factor.column) &&
          (factor.transform == Transform::power || std::ranges::count(factors, factor) == 0))
        factors.push_back(factor);
    }
    for (std::size_t c = 0; c < encoding_.columns.size(); ++c) {
      const InputColumn& column = encoding_.columns[c];
      if (data_.bindings[c].has_missing && !column.is_categorical() && column_named_.contains(column.name))
        factors.push_back({column.name, Transform::missing});
    }

    std::vector<Variable> variables;
    std::vector<NumericSeries> series;
    std::vector<bool> is_redundant(factors.size());
    for (std::size_t i = 0; i < factors.size(); ++i) {
      Variable& variable = variables.emplace_back(make_variable(factors[i]));
      if (i < fixed && variable.transform == Transform::power &&
          !keeps_plain_powers(factors[i].column, std::span(factors).first(fixed), selection))
        is_redundant[i] = !make_orthogonal(variable, factors[i]);
      if (is_transformed(variable)) series.push_back(variable_series(variable));
    }
    const auto spreads = series.empty() ? std::vector<ColumnStats>()
                                        : gather_statistics(table_, data_.outcomes, series, {}, context_).spreads;
    auto spread = spreads.begin();
    for (std::size_t i = 0; i < factors.size(); ++i) {
      if (is_transformed(variables[i])) {
        variables[i].spread = *spread++;
        if (variables[i].polynomial) variables[i].spread.two_valued = false;  // which rounding would decide
        if (is_redundant[i] ||
            !varies(factors[i].name(), variables[i].spread, factors[i].transform != Transform::missing))
          continue;
      }
      if (i < fixed || factors[i].transform != Transform::power)
        variable_for_.emplace(factors[i], encoding_.variables.size());
      if (!variables[i].polynomial) slope_variable_for_.emplace(factors[i], encoding_.variables.size());
      encoding_.variables.push_back(variables[i]);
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
    if (!constants_.empty()) {
      notes_.push_back(message("left out {}: constant in the rows used.", quoted_list(constants_, 12)));
    }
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
      const auto is_held = [&](const Term& term) {
        return term.variables.size() == product.size() && std::ranges::all_of(product, [&](const Factor& factor) {
                 return variable_for_.contains(factor) &&
                        std::ranges::count(term.variables, variable_for_.at(factor)) > 0;
               });
      };
      if (const auto term = std::ranges::find_if(encoding_.terms, is_held); term != encoding_.terms.end())
        term->within = outer;
    }
  }

  // As in R, the first categorical term takes the intercept's place, which changes only what is reported.
  void remove_intercept(bool has_groups) {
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
    const bool needs_levels = has_groups || !encoding_.outcome.is_binary();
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
    std::ranges::move(make_group_terms(encoding_, spec, slope_variable_for_), std::back_inserter(encoding_.groups));
  }

 private:
  static bool is_transformed(const Variable& v) {
    return v.transform != Transform::none && v.transform != Transform::spline;
  }

  bool may_have_missing(std::size_t position, bool is_auxiliary) const {
    return (encoding_.imputes || is_auxiliary) && !table_.columns[position].profile.missing_counts.empty();
  }

  static NumericSeries column_series(std::size_t position, bool has_missing) {
    return {[position](const TableBlock& block, double*) { return block.numbers(position); }, has_missing};
  }

  NumericSeries variable_series(const Variable& variable) const {
    return {[this, variable](const TableBlock& block, double* room) {
      return variable_values(encoding_, variable, data_.bindings[variable.column], block, 0, room);
    }};
  }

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

  void add_column(InputColumn column, Binding binding, std::vector<LevelCount> counts) {
    const bool is_predictor = !column.is_auxiliary && !column.is_grouping &&
                              (column.is_categorical() ? column.varies() : varies(column.name, column.spread));
    if (!column.is_auxiliary && !column.is_grouping && column.levels.size() == 1) constants_.push_back(column.name);
    if (!is_predictor && !column.is_grouping && !column.derivation && !sources_.contains(binding.position) &&
        binding.position != data_.outcomes.offset()) {
      return encoding_.constants.push_back(
          {column.name, column.is_categorical() ? column.levels.front() : number_text(column.spread.least)});
    }
    if (const auto note = column.derivation ? std::nullopt : note_on_similar_levels(column)) notes_.push_back(*note);
    if (is_predictor) column_named_.emplace(column.name, encoding_.columns.size());
    column_at_.emplace(binding.position, encoding_.columns.size());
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
  bool keeps_plain_powers(const std::string& column, std::span<const Factor> factors,
                          const Selection& selection) const {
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
    return (!selection.formula.has_intercept && std::ranges::none_of(factors, is_categorical)) ||
           std::ranges::any_of(selection.unscaled_priors, names_lower_power);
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
      const std::vector<std::size_t> wanted = data_.outcomes.columns_with({position});
      std::vector<double> scratch;
      std::array<std::pair<double, double>, block_rows> batch;
      RowValues events;
      RowValues trials;
      for (std::size_t b = 0; b < table_.blocks.size(); ++b) {
        const TableBlock block = table_.load(b, wanted, scratch);
        data_.outcomes.read(block, events.data(), trials.data());
        const double* values = block.numbers(position);
        const Variable plain{column};
        for (std::size_t n = 0; n < block.rows; ++n)
          batch[n] = {variable_value(encoding_, plain, values[n]), trials[n]};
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
    std::vector<std::string> knots(spline->knots().size());
    std::ranges::transform(spline->knots(), knots.begin(), [](double knot) { return fmt::format("{:g}", knot); });
    notes_.push_back(
        message("{} has so many tied values that knots of {} would coincide. They are placed among its distinct values "
                "instead, at {}.",
                quote(factor.column), printable(factor.name()), listed(knots, most_knots)));
    return *spline;
  }

  void add_term(const Product& product) {
    Term term;
    for (const Factor& factor : product) {
      const auto found = variable_for_.find(factor);
      if (found == variable_for_.end()) return;
      term.variables.push_back(found->second);
    }
    term.name = product_name(product);
    encoding_.terms.push_back(std::move(term));
  }

  Dataset& data_;
  const Table& table_;
  Encoding& encoding_;
  Notes& notes_;
  const Context& context_;
  std::set<std::size_t> sources_;                    // the positions of the columns that feed derived ones
  std::map<std::size_t, std::size_t> column_at_;     // by position in the table
  std::map<std::string, std::size_t> column_named_;  // of those that terms can hold
  std::map<Factor, std::size_t> variable_for_;
  std::map<Factor, std::size_t> slope_variable_for_;
  std::vector<std::string> constants_;
};

}  // namespace

void build_encoding(Dataset& data, const std::vector<Product>& terms, const Selection& selection, Notes& notes,
                    const Context& context) {
  EncodingBuilder builder(data, notes, context);
  builder.add_columns(with_slopes(terms, selection.formula), selection);
  builder.add_variables(terms, selection);
  builder.add_terms(terms);
  for (const Nesting& nesting : selection.formula.nestings) builder.add_nesting(nesting);
  if (!selection.formula.has_intercept) builder.remove_intercept(!selection.formula.groups.empty());
  for (const GroupSpec& group : selection.formula.groups) builder.add_group(group);
  count_group_levels(data);
  require_sound_groups(data.encoding);
  take_slope_moments(data);
  require_memory(data.encoding);
}

}  // namespace bayeslogit
