#include "bayeslogit/analysis/misfit/checks.hpp"

#include <algorithm>
#include <map>

#include "bayeslogit/analysis/misfit/score_tests.hpp"
#include "bayeslogit/analysis/misfit/threshold_weights.hpp"
#include "bayeslogit/support/base/shell.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/math/student.hpp"

namespace bayeslogit::misfit {
namespace {

using Kind = Check::Kind;

constexpr Index widest_check = 60;  // in features
constexpr std::size_t tested_pairs = 10;
constexpr std::size_t tested_matched_pairs = 500;  // which cannot be screened
constexpr std::size_t shown_pairs = 3;

// The checks that are still to be made, each with the features that it would add.
struct Plan {
  std::vector<Check> checks;
  std::vector<Features> features;

  void add(Check check, Features own) {
    if (own.width == 0) return;
    checks.push_back(std::move(check));
    features.push_back(std::move(own));
  }
};

Features products_of(const Features& a, const Features& b) {
  return {a.width * b.width, [a, b](const TableBlock& table, const RowBlock& block, Eigen::Ref<Matrix> out) {
            Matrix both(out.rows(), a.width + b.width);
            a.write(table, block, both.leftCols(a.width));
            b.write(table, block, both.rightCols(b.width));
            for (Index j = 0; j < out.cols(); ++j)
              out.col(j) = both.col(j % a.width).cwiseProduct(both.col(a.width + j / a.width));
          }};
}

// Whether a term has both already, or they come from the same column.
bool are_joined(const Encoding& encoding, const Regressor& a, const Regressor& b) {
  const auto holds = [&](const Term& term, const Regressor& one) {
    return std::ranges::any_of(term.variables, [&](std::size_t v) {
      return encoding.variables[v].column == encoding.variables[*one.variable].column;
    });
  };
  return std::ranges::equal(encoding.inputs_of(*a.variable), encoding.inputs_of(*b.variable)) ||
         std::ranges::any_of(encoding.terms, [&](const Term& term) {
           return term.variables.size() > 1 && holds(term, a) && holds(term, b);
         });
}

// About Σ y(1 − y), were all rows alike.
double outcome_information(const Dataset& data) {
  const double trials = data.totals.trials;
  double squares = 0;
  for (const double count :
       data.response.has_classes() ? data.class_trials : std::vector{data.totals.events, trials - data.totals.events})
    squares += count * count;
  return (trials - squares / trials) / 2;
}

class Checker {
 public:
  Checker(const Examination& examination, std::span<const Regressor> regressors)
      : examination_(examination), data_(examination.data), encoding_(data_.encoding), regressors_(regressors) {}

  Checks run(const Subgroups& subgroups) && {
    check_dispersion();
    plan_shapes();
    plan_interactions();
    plan_subgroups(subgroups);
    make(plan_, data_.response.likelihood());
    check_proportional_odds();
    conclude();
    return std::move(checks_);
  }

 private:
  void leave_out(std::string name, std::string reason) {
    checks_.left_out.push_back({std::move(name), std::move(reason)});
  }

  void check_dispersion() {
    if (!data_.response.trials || !data_.response.is_binary()) return;
    if (!data_.response.study.is_plain())
      return leave_out("dispersion", data_.survey ? "the survey design allows for it" : "the rows are imputed");
    dispersion_ = test_dispersion(examination_);
    if (dispersion_.degrees == 0) return leave_out("dispersion", "too few counts are left once the model is fitted");
    checks_.made.push_back({Kind::dispersion, "dispersion", "the counts vary more than binomial counts would",
                            encoding_.groups.empty() ? message("use {} or a group term", Option{"cluster"})
                                                     : Message("add a group term with a level for each row"),
                            dispersion_.ratio, dispersion_.degrees, dispersion_.p, 1,
                            std::log(std::max(dispersion_.ratio, 1.0)) / 2});
  }

  void plan_shapes() {
    if (regressors_.empty() || regressors_.back().variable)
      leave_out("link", fmt::format("the {} family has only one", name_of(data_.response.family)));
    for (const Regressor& x : regressors_) {
      if (!x.variable) {
        // With one predictor, this would be the check of its shape again.
        if (std::ranges::count(regressors_, false, &Regressor::is_cut) == 2 && !data_.response.offset) continue;
        plan_.add({Kind::link, "link", "the fit does not hold over the range of the probabilities",
                   encoding_.passes_through_origin()
                       ? Message("give the model an intercept")
                       : message("try another {}, once any other misfit is mended", Option{"link"})},
                  x.bends());
      } else if (!x.is_categorical() && !is_smoothed(x)) {
        plan_.add({Kind::shape, "shape(" + x.name + ")",
                   message("the effect of {} has another shape than the model gives it", quote(x.name)),
                   // A survey has no evidence from which s() could learn its smoothness.
                   data_.survey ? message("write spline({}, 5) in the formula", printable(x.column))
                                : message("write s({}) in the formula", printable(x.column))},
                  x.bends());
      }
    }
  }

  bool is_smoothed(const Regressor& x) const {
    for (std::size_t t = 1; t < encoding_.terms.size(); ++t) {
      const std::vector<std::size_t>& variables = encoding_.terms[t].variables;
      if (variables.size() == 1 && encoding_.has_smooth(t) &&
          encoding_.variables[variables.front()].column == encoding_.variables[*x.variable].column)
        return true;
    }
    return false;
  }

  void plan_interactions() {
    std::vector<const Regressor*> members;
    std::vector<Features> centred;
    for (const Regressor& x : regressors_) {
      if (!x.variable || x.is_cut) continue;
      if (x.centred().width > widest_check) {
        leave_out("interactions of " + x.name, "it has too many levels");
        continue;
      }
      members.push_back(&x);
      centred.push_back(x.centred());
    }
    std::vector<std::pair<Index, Index>> pairs;
    for (Index b = 0; b < std::ssize(members); ++b) {
      for (Index a = b + 1; a < std::ssize(members); ++a) {
        if (centred[a].width * centred[b].width > widest_check) {
          leave_out(fmt::format("interaction({}:{})", members[b]->name, members[a]->name), "it has too many cells");
        } else if (!are_joined(encoding_, *members[a], *members[b])) {
          pairs.emplace_back(a, b);
        }
      }
    }
    if (data_.response.is_matched() && pairs.size() > tested_matched_pairs) {
      leave_out("interactions",
                fmt::format("only the first {} pairs are tested in matched sets", tested_matched_pairs));
      pairs.resize(tested_matched_pairs);
    } else if (!data_.response.is_matched() && pairs.size() > tested_pairs) {
      const Matrix strengths = screen_products(examination_, centred);
      std::ranges::stable_sort(pairs, std::greater(),
                               [&](const auto& pair) { return strengths(pair.first, pair.second); });
      counts_[Kind::interaction] = pairs.size() - tested_pairs;
      pairs.resize(tested_pairs);
    }
    for (const auto& [a, b] : pairs) {
      const Regressor& first = *members[b];
      const Regressor& second = *members[a];
      const auto typed = [&](const Regressor& x) {
        const std::string name = printable(x.column.starts_with('`') ? x.column : x.name);
        return encoding_.column_of(*x.variable).numeric_levels ? "factor(" + name + ")" : name;
      };
      plan_.add({Kind::interaction, fmt::format("interaction({}:{})", first.name, second.name),
                 message("the effect of {} depends on {}", quote(first.name), quote(second.name)),
                 message("write {}*{} in the formula", typed(first), typed(second))},
                products_of(centred[a], centred[b]));
    }
  }

  void plan_subgroups(const Subgroups& subgroups) {
    if (subgroups.size() < 2) return;
    std::vector<std::string> columns;
    for (const Setting& setting : subgroups.all().front().settings) columns.push_back(setting.column);
    const std::string name = "subgroups(" + joined(columns, ":") + ")";
    if (std::ssize(subgroups) > widest_check) return leave_out(name, "there are too many");
    plan_.add(
        {Kind::subgroups, name, "the subgroups differ by more than the model says", "add a term that tells them apart"},
        {std::ssize(subgroups), [&subgroups](const TableBlock& table, const RowBlock&, Eigen::Ref<Matrix> out) {
           Subgroups::Indices indices;
           subgroups.assign(table, indices);
           out.setZero();
           for (Index n = 0; n < out.rows(); ++n) out(n, indices[n]) = 1;
         }});
  }

  void check_proportional_odds() {
    const Layout& layout = examination_.rows.layout();
    if (layout.shape.thresholds == 0) return;
    if (!encoding_.groups.empty())
      return leave_out("proportional_odds", "it cannot be tested beside group terms; test the model without them");
    const ThresholdWeights likelihood(*data_.response.likelihood().by_row(), layout.shape);
    Plan plan;
    for (std::size_t t = 1; t < encoding_.terms.size(); ++t) {
      const std::string& term = encoding_.terms[t].name;
      const std::string name = "proportional_odds(" + term + ")";
      if (layout.slots[t].size > widest_check) {
        leave_out(name, "it has too many levels");
        continue;
      }
      plan.add({Kind::proportional_odds, name,
                message("the effect of {} differs from one threshold to another", quote(term)),
                message("use {}", Option{"family", "multinomial"})},
               likelihood.features_of(layout.slots[t]));
    }
    make(plan, likelihood);
  }

  void make(const Plan& plan, const Likelihood& likelihood) {
    const std::vector<ScoreTest> tests = score_tests(examination_, likelihood, plan.features);
    for (std::size_t i = 0; i < tests.size(); ++i) {
      if (tests[i].degrees == 0) continue;
      Check& check = checks_.made.emplace_back(plan.checks[i]);
      const auto degrees = check.degrees = static_cast<double>(tests[i].degrees);
      // A stack has each row once in every table. A design is not trusted to beat a simple random sample.
      double inflation = std::max(tests[i].inflation, static_cast<double>(data_.stack.tables));
      double known_to = data_.survey ? static_cast<double>(data_.survey->design.degrees_of_freedom()) : HUGE_VAL;
      // Counts that vary too much would fail every test, so each is held against the dispersion that it leaves.
      if (const double left = dispersion_.degrees - degrees; dispersion_.p < false_alarm_rate && left >= 1) {
        inflation = std::max((dispersion_.ratio * dispersion_.degrees - tests[i].statistic) / left, 1.0);
        if (inflation > 1) known_to = left;
      }
      check.statistic = tests[i].statistic / inflation;
      check.p = student_tail(check.statistic * tests[i].evenness, degrees * tests[i].evenness, known_to);
      check.size = std::sqrt(std::max(tests[i].statistic - degrees * inflation, 0.0) *
                             static_cast<double>(examination_.stride) / outcome_information(data_));
    }
  }

  void conclude() {
    std::vector<Check>& made = checks_.made;
    for (const Check& check : made) ++counts_[check.kind];
    for (const auto& [kind, count] : counts_) checks_.count += count;
    for (Check& check : made)
      check.adjusted_p = std::min(check.p * static_cast<double>(counts_.size() * counts_[check.kind]), 1.0);
    std::ranges::stable_sort(made, {}, [](const Check& check) {
      return std::pair(check.kind, check.kind == Kind::interaction ? check.p : 0);
    });
    std::size_t pairs = 0;
    for (auto check = made.begin(); check != made.end();) {
      const bool is_dropped = check->kind == Kind::interaction && ++pairs > shown_pairs && !check->is_misfit();
      check = is_dropped ? made.erase(check) : check + 1;
    }
  }

  const Examination& examination_;
  const Dataset& data_;
  const Encoding& encoding_;
  std::span<const Regressor> regressors_;
  Plan plan_;
  Dispersion dispersion_;
  std::map<Kind, std::size_t> counts_;
  Checks checks_;
};

// The stride at which the checks cost an eighth of reading the rows and of one step of IRLS, or else a few
// milliseconds. It is 0 if the rows that leaves are too few to show anything.
std::size_t affordable_stride(const Dataset& data, const Shape& shape) {
  constexpr double least_cycles = 1e7;
  const auto rows = static_cast<double>(data.totals.rows_used);
  const auto size = static_cast<double>(shape.size());
  const Index terms = std::ssize(data.encoding.terms);
  const Index features =
      4 * shape.dense_size + std::min<Index>(terms * terms / 2, tested_pairs) * (1 + shape.coded_size / terms);
  const double dense = hessian_cost({0, shape.features(), 0, shape.predictors});
  const double each_row = score_test_cycles(shape, features) + 2 * hessian_cost(shape) +
                          (shape.thresholds > 0 || data.response.is_matched() ? 20 * dense : 0);
  const double allowed = std::max(least_cycles, rows * (hessian_cost(shape) + 30.0 * static_cast<double>(terms)) / 8) -
                         5 * size * size * size;
  const double stride = std::ceil(rows * each_row / std::max(allowed, 1.0));
  if (stride > 1 && (data.response.is_matched() || rows / stride < std::max<double>(10 * size, block_rows))) return 0;
  // With this much information a large misfit has a statistic above 100, so more rows would show nothing new.
  constexpr double ample_information = 2000;
  const double ample = std::min(outcome_information(data) / ample_information, rows / (100 * size));
  return static_cast<std::size_t>(stride > 1 ? std::max(stride, ample) : stride);
}

}  // namespace

std::vector<Check> Checks::misfits() const {
  std::vector<Check> found;
  std::ranges::copy_if(made, std::back_inserter(found), &Check::is_misfit);
  std::ranges::stable_sort(found, std::greater(),
                           [](const Check& check) { return std::pair(check.kind < Kind::dispersion, check.size); });
  return found;
}

Checks check_model(const Examination& examination, std::span<const Regressor> regressors, const Subgroups& subgroups) {
  return Checker(examination, regressors).run(subgroups);
}

void note_misfit(const Model& model, const Dataset& data, const Gaussian& laplace, Notes& notes, const Context& context,
                 const std::string& path) {
  constexpr double beyond_doubt = 0.001;
  if (!model.response.study.is_plain() || !model.encoding.groups.empty() || laplace.size() == 0) return;
  const std::size_t stride = affordable_stride(data, Layout(model.encoding).shape);
  if (stride == 0) return;
  const EncodedRows rows(data, model.encoding);
  const Examination examination{model, rows, data, laplace, context, stride};
  std::vector<Regressor> regressors = find_regressors(examination);
  std::erase_if(regressors, [](const Regressor& x) { return x.is_cut; });  // whoever cuts a column means to simplify
  for (const Check& check : check_model(examination, regressors, Subgroups(data)).misfits()) {
    if (!(check.adjusted_p < beyond_doubt && check.is_large())) continue;
    const Message unnamed = message("{} on this model", Option::command("diagnose"));
    const Option typed = Option::command("diagnose " + shell_word(path));
    notes.insert(notes.begin(), message("the model does not fit: {}. Run {} to see how to mend it.", check.finding,
                                        path.empty() ? unnamed : if_offered(typed, message("{}", typed), unnamed)));
    return;
  }
}

}  // namespace bayeslogit::misfit
