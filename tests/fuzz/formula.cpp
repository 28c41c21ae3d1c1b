// The input is the text of --formula.
#include <set>
#include <utility>

#include "features.hpp"

namespace bayeslogit::fuzzing {
namespace {

using Terms = std::set<std::set<Factor>>;

const std::vector<std::string> columns{"y", "a", "b", "B", "g", "h", "two words", "é"};

Terms terms_of(const std::string& text) {
  Terms terms;
  for (const Product& product : expand_terms(parse_formula(text, columns), {"a", "g", "h"})) {
    const std::set term(product.begin(), product.end());
    expect(term.size() == product.size() && terms.insert(term).second, "no term or factor comes twice");
    for (const Factor& factor : term) {
      std::set margin = term;
      margin.erase(factor);
      expect(margin.empty() || terms.contains(margin), "a term comes after its margins");
    }
  }
  return terms;
}

std::string written_out(const Terms& terms) {
  std::string text = "~ 1";
  for (const std::set<Factor>& term : terms) {
    char joint = '+';
    for (Factor factor : term) {
      factor.column = '`' + factor.column + '`';
      text += std::exchange(joint, ':') + factor.name();
      if (factor.is_smooth) text.insert(text.size() - 1, ',' + std::to_string(factor.knots));  // its name has none
    }
  }
  return text;
}

}  // namespace

void try_input(std::string_view bytes) {
  static const MemoryFile table(small_table);
  const std::string text(bytes.substr(0, bytes.find('\0')));  // as on a command line
  Terms terms;
  if (!accepts([&] { terms = terms_of(text); }) || terms.size() > 40) return;
  const bool names_only_columns = std::ranges::all_of(
      terms, [](const std::set<Factor>& term) { return std::ranges::count(columns, term.begin()->column) > 0; });
  expect(!names_only_columns || terms_of(written_out(terms)) == terms, "the terms, written out, give themselves");
  expect_sound_features(
      {{table.path()}},
      {.formula = text, .missing = text.size() % 2 == 0 ? MissingPolicy::drop : MissingPolicy::impute});
}

}  // namespace bayeslogit::fuzzing
