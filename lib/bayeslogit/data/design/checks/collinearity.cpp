#include <algorithm>
#include <set>

#include "bayeslogit/data/design/checks/diagnosis.hpp"
#include "bayeslogit/inference/rows/row_sum.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/linalg/cholesky.hpp"

namespace bayeslogit {

std::optional<std::string> collinear_terms(const EncodedRows& rows, double tolerance, const Context& context) {
  const Layout& layout = rows.layout();
  const Index size = layout.shape.size();
  const auto add = [](RowSum& sum, const RowBlock& block, std::size_t) {
    RowValues trials;
    std::copy_n(block.trials, padded(block.rows), trials.begin());
    sum.add(block, 0, {}, trials);
  };
  Matrix gram = std::move(*sum_over_rows(rows, Derivatives::second, context, add).negative_hessian).dense();
  const Vector diagonal = gram.diagonal();
  const Vector norms = (diagonal.array() > 0).select(diagonal.cwiseSqrt(), 1.0);
  gram.diagonal() += tolerance / 1000 * norms.cwiseAbs2();  // lets the factorisation pass a dependent column
  const std::optional<Cholesky> factor = Cholesky::of(std::move(gram), context);
  if (!factor) return "some terms";

  std::vector<std::size_t> term_of(size);
  for (std::size_t t = 0; t < layout.slots.size(); ++t)
    std::fill_n(term_of.begin() + layout.slots[t].start, layout.slots[t].size, t);
  std::vector<std::string> groups;
  constexpr int most_examined = 40;
  int examined = 0;
  for (Index j = 0; j < size && examined < most_examined; ++j) {
    const double pivot = factor->lower()(j, j) / norms[j];
    if (pivot * pivot > tolerance) continue;
    ++examined;
    // Row j of L⁻¹ is the combination of the columns up to j that nearly vanishes.
    const Vector combination = (factor->solve_upper(Vector::Unit(size, j)).cwiseProduct(norms) * pivot).cwiseAbs();
    std::set<std::size_t> terms;
    for (Index i = 0; i <= j; ++i) {
      if (combination[i] > 0.01 && term_of[i] != 0) terms.insert(term_of[i]);
    }
    const auto names = mapped(terms, [&](std::size_t t) { return rows.encoding().terms[t].name; });
    const std::string group = quoted_list(names, 4) + (names.size() == 1 ? " (a combination that no row has)" : "");
    if (!names.empty()) add_once(groups, group);
  }
  if (groups.empty()) return std::nullopt;
  const std::size_t shown = std::min<std::size_t>(groups.size(), 4);
  return joined(std::span(groups).first(shown), "; ") + (shown < groups.size() ? "; and more" : "");
}

}  // namespace bayeslogit
