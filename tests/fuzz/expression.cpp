// The input is the text of --subset.
#include "bayeslogit/data/design/formula/expression.hpp"

#include "features.hpp"
#include "harness.hpp"

namespace bayeslogit::fuzzing {

void try_input(std::string_view bytes) {
  static const MemoryFile table(small_table);
  static const std::vector<std::string> columns{"y", "a", "b", "B", "g", "h", "two words", "é"};
  const std::string text(bytes.substr(0, bytes.find('\0')));  // as on a command line
  Expression typed;
  if (!accepts([&] { typed = parse_expression(text, columns, Option{"subset"}); })) return;

  const Expression saved = parse_expression(typed.text, typed.columns, Option{"subset"});
  const auto same = [](const Expression::Step& a, const Expression::Step& b) {
    return a.operation == b.operation && a.column == b.column && a.constants.size() == b.constants.size();
  };
  expect(saved.columns == typed.columns && std::ranges::equal(saved.steps, typed.steps, same),
         "what a model saves of an expression gives it again");

  expect_sound_features({{table.path()}}, {.target = "y", .subset = text});
  expect_sound_features({{table.path()}},
                        {.formula = "y ~ I(" + text + ")",
                         .missing = text.size() % 2 == 0 ? MissingPolicy::drop : MissingPolicy::impute});
}

}  // namespace bayeslogit::fuzzing
