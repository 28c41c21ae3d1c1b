#include "comparisons.hpp"

#include <algorithm>

namespace bayeslogit::python {
namespace {

void add_comparisons(const Expression& expression, const std::vector<double>& cuts, Comparisons& found) {
  using Operation = Expression::Operation;
  bool compares = !cuts.empty();
  std::vector<double> numbers = cuts;
  for (const Expression::Step& step : expression.steps) {
    compares = compares || step.operation == Operation::among || step.operation >= Operation::less;
    for (const CellValue& constant : step.constants) numbers.insert(numbers.end(), {constant.number, -constant.number});
  }
  if (!compares) return;
  for (const std::string& column : expression.columns) std::ranges::copy(numbers, std::back_inserter(found[column]));
}

}  // namespace

Comparisons comparisons_of(const Model& model) {
  Comparisons found;
  if (model.training.subset) add_comparisons(*model.training.subset, {}, found);
  for (const InputColumn& column : model.encoding.columns) {
    if (column.derivation) add_comparisons(column.derivation->expression, column.derivation->cuts, found);
  }
  return found;
}

std::pair<Comparisons, bool> comparisons_in(const std::optional<std::string>& formula,
                                            const std::optional<std::string>& subset,
                                            const std::vector<std::string>& columns) {
  Comparisons found;
  if (subset) add_comparisons(parse_condition(*subset, columns, Option{"subset"}), {}, found);
  if (!formula) return {found, true};
  const Formula parsed = parse_formula(*formula, columns);
  for (const auto& [name, derivation] : parsed.derived) add_comparisons(derivation.expression, derivation.cuts, found);
  return {found, parsed.has_dot};
}

}  // namespace bayeslogit::python
