// estimate: any function of the parameters, evaluated at each draw from the posterior. Each operand is
// NAME = EXPRESSION, or an expression alone, and may use the names before it.
#include <algorithm>

#include "bayeslogit/analysis/services/summary.hpp"
#include "bayeslogit/commands/call.hpp"
#include "bayeslogit/data/design/formula/scanner.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {
namespace {

// Enough for the ends of a 95% interval to be within 0.02 sd, unless the weights are too many for that.
Index draws_for_estimates(Index weights) {
  return std::clamp<Index>(Index{4'000'000'000} / std::max<Index>(weights * (weights + 400), 1), 1'000, 40'000);
}

// Takes the name from the front of the text. Empty if there is none.
std::string take_estimate_name(Scanner& scanner, std::span<const std::string> taken) {
  if (!scanner.is_at_word()) return "";
  const Scanner::Word word = scanner.word();
  if (scanner.accept("==") || !scanner.accept("=")) {
    scanner.move_to(0);
    return "";
  }
  if (std::ranges::count(taken, word.text) > 0)
    scanner.refuse(fmt::format("the name {} is taken. Choose another.", quote(word.text)), word.at);
  return word.text;
}

// The draws have a column for each of the names.
Vector evaluate_at_draws(const Expression& expression, std::span<const std::string> names, const Matrix& draws,
                         Random& random) {
  Matrix columns(draws.rows(), std::ssize(expression.columns));
  for (Index j = 0; j < columns.cols(); ++j) {
    const Index place = std::ranges::find(names, expression.columns[j]) - names.begin();
    columns.col(j) = place < std::ssize(names) ? Vector(draws.col(place)) : Vector(random.normals(draws.rows(), 1));
  }
  Vector values(draws.rows());
  std::vector<Operand> operands(columns.cols());
  for (Index first = 0; first < values.size(); first += block_rows) {
    for (Index j = 0; j < columns.cols(); ++j) operands[j].numbers = &columns(first, j);
    expression.evaluate(operands, std::min<std::size_t>(block_rows, values.size() - first), &values[first]);
  }
  return values;
}

// The coefficient x of a model with s(x) looks like a slope, so a formula for a straight line would pass unnoticed.
void note_lines_of_smooths(const Encoding& encoding, const Expression& expression, const std::string& name,
                           Notes& notes) {
  const std::vector<Coefficient> coefficients = list_coefficients(encoding, Layout(encoding));
  std::vector<bool> is_used(encoding.terms.size());
  for (const Coefficient& coefficient : coefficients) {
    if (std::ranges::count(expression.columns, coefficient.name) > 0) is_used[coefficient.term] = true;
  }
  const auto factors_of = [&](std::size_t t) {
    std::vector<std::size_t> columns;
    for (const std::size_t v : encoding.terms[t].variables) columns.push_back(encoding.variables[v].column);
    std::ranges::sort(columns);
    return columns;
  };
  for (std::size_t bends = 1; bends < is_used.size(); ++bends) {
    if (!encoding.has_smooth(bends) || is_used[bends]) continue;
    for (std::size_t line = 1; line < is_used.size(); ++line) {
      if (!is_used[line] || factors_of(line) != factors_of(bends)) continue;
      notes.push_back(
          message("{} leaves out the bends of {}, of which {} is only the straight part. To read the "
                  "curve, use risks or effects.",
                  quote(name), printable(encoding.terms[bends].name), quote(encoding.terms[line].name)));
    }
  }
}

void summarise_draws(const Vector& values, double level, FunctionEstimate& estimate, Notes& notes) {
  std::vector<double> defined;
  std::ranges::copy_if(values, std::back_inserter(defined), [](double x) { return std::isfinite(x); });
  const double lost = 1 - static_cast<double>(defined.size()) / static_cast<double>(values.size());
  if (lost > 0.01) {
    fail(Fault::data,
         "{} has no value in {:.0f}% of the posterior, as where it takes the logarithm or the root of a negative "
         "number, "
         "or divides by 0.",
         quote(estimate.name), 100 * lost);
  }
  if (lost > 0)
    notes.push_back(
        message("{} has no value in {:.2g}% of the draws, which are left out.", quote(estimate.name), 100 * lost));
  const auto all = Eigen::ArrayXd::Map(defined.data(), std::ssize(defined));
  estimate.mean = all.mean();
  estimate.sd = std::sqrt((all - estimate.mean).square().mean());
  estimate.p_positive = (all > 0).cast<double>().mean();
  estimate.median = quantile(defined, 0.5);
  std::tie(estimate.lower, estimate.upper) = central_interval(defined, level);
}

}  // namespace

Answer run_estimate(Call& call) {
  const Model& model = call.open_model();
  if (call.words.empty())
    fail(Fault::usage, "estimate needs an expression of the coefficients, such as 'ratio = exp(b - a)'.");
  NamedDraws parameters = draw_parameters(model, draws_for_estimates(model.posterior.gaussian.size()), call.seed(),
                                          Spacing::balanced, call.context);
  std::vector<std::string>& names = parameters.names;
  Matrix draws = parameters.draws.transpose();
  Random random(Stream{call.seed()} / 0xE57);
  std::vector<FunctionEstimate> estimates;
  for (const std::string& text : call.words) {
    Scanner scanner(text, names, "estimate", "parameter");
    FunctionEstimate& estimate = estimates.emplace_back();
    estimate.name = take_estimate_name(scanner, names);
    const Expression expression = parse_function_of_parameters(scanner);
    estimate.expression = expression.text;
    estimate.is_condition = expression.is_condition();
    if (estimate.name.empty()) estimate.name = expression.text;
    const Vector values = evaluate_at_draws(expression, names, draws, random);
    summarise_draws(values, call.level(), estimate, call.notes);
    note_lines_of_smooths(model.encoding, expression, estimate.name, call.notes);
    if (estimate.name == expression.text) continue;
    names.push_back(estimate.name);
    draws.conservativeResize(draws.rows(), draws.cols() + 1);
    draws.rightCols(1) = values;
  }
  return {describe_estimates(estimates, call.level())};
}

}  // namespace bayeslogit
