#include <algorithm>
#include <span>
#include <utility>

#include "bayeslogit/data/design/groups/levels.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

using SlopeVariables = std::vector<std::size_t>;

// R takes a condition for a factor with two levels.
bool is_factor_in_r(const Encoding& encoding, std::size_t variable) {
  const InputColumn& column = encoding.column_of(variable);
  return column.is_categorical() || (column.derivation && column.derivation->expression.is_condition());
}

// Whether a product holds all the variables of `slope` but the one that is left out.
bool holds_rest(const SlopeVariables& product, const SlopeVariables& slope, std::size_t left_out) {
  return std::ranges::all_of(slope, [&](std::size_t v) { return v == left_out || contains(product, v); });
}

// The columns of R's model.matrix(). A categorical variable leaves out its reference level only where the rest of its
// product comes earlier. Without an intercept, the first such variable keeps every level too.
std::vector<GroupSlope> coded_slopes(const Encoding& encoding, std::span<const SlopeVariables> products,
                                     bool has_intercept) {
  std::vector<GroupSlope> all;
  for (std::size_t p = 0; p < products.size(); ++p) {
    const SlopeVariables& product = products[p];
    std::vector<GroupSlope> slopes(1);
    for (const std::size_t v : product) {
      const auto has_rest = [&](const SlopeVariables& earlier) { return holds_rest(earlier, product, v); };
      const bool keeps_reference =
          is_factor_in_r(encoding, v) && (!std::exchange(has_intercept, true) ||
                                          (product.size() > 1 && std::ranges::none_of(products.first(p), has_rest)));
      const bool is_categorical = encoding.is_categorical(v);
      if (keeps_reference && !is_categorical) {
        fail(Fault::usage,
             "{0}: in lme4, the slope {1} would have one effect where it is true and one where it is false. For those "
             "two, write bins({2}, 1). For the first alone, write I({2} + 0).",
             Option{"formula"}, quote(encoding.variable_name(v)), printable(encoding.variable_name(v)));
      }
      const std::vector<GroupSlope> before = std::exchange(slopes, {});
      const std::int32_t last = is_categorical ? static_cast<std::int32_t>(encoding.width(v)) : 0;
      if (before.size() * last > most_coefficients)
        fail(Fault::usage, "{}: a group term has far more than the limit of {} effects for each level. Write (1|g:h).",
             Option{"formula"}, most_group_effects);
      for (std::int32_t level = is_categorical && !keeps_reference ? 1 : 0; level <= last; ++level) {
        for (const GroupSlope& slope : before) slopes.emplace_back(slope).parts.push_back({v, level});
      }
    }
    append(all, slopes);
  }
  return all;
}

bool has_all_margins(std::span<const SlopeVariables> products) {
  return std::ranges::all_of(products, [&](const SlopeVariables& product) {
    return product.size() == 1 || std::ranges::all_of(product, [&](std::size_t v) {
             return std::ranges::any_of(products, [&](const SlopeVariables& other) {
               return other.size() + 1 == product.size() && holds_rest(other, product, v);
             });
           });
  });
}

}  // namespace

std::vector<GroupTerm> make_group_terms(const Encoding& encoding, const GroupSpec& spec,
                                        const std::map<Factor, std::size_t>& variables) {
  GroupTerm bare{.has_intercept = false, .is_centred = false};
  for (const std::string& name : spec.columns) {
    const auto is_it = [&](const InputColumn& column) { return column.is_grouping && column.name == name; };
    bare.columns.push_back(std::ranges::find_if(encoding.columns, is_it) - encoding.columns.begin());
  }
  std::vector<GroupTerm> terms{bare};
  std::vector<SlopeVariables> products;
  for (const Product& slope : spec.slopes) {
    std::optional<SlopeVariables> product = variables_of(slope, variables);
    if (!product) continue;
    // (a + b||g) is (1|g) + (0 + a|g) + (0 + b|g), so the levels of a categorical slope stay correlated.
    if (!spec.correlated && std::ranges::any_of(*product, [&](std::size_t v) { return is_factor_in_r(encoding, v); })) {
      terms.emplace_back(bare).slopes = coded_slopes(encoding, {&*product, 1}, false);
    } else {
      products.push_back(std::move(*product));
    }
  }
  GroupTerm& main = terms.front();
  main.has_intercept = spec.has_intercept;
  main.correlated = spec.correlated || products.empty();
  main.slopes = coded_slopes(encoding, products, spec.has_intercept);
  // Centring then only mixes effects that are free to be correlated, and so leaves the model as it is.
  main.is_centred = spec.has_intercept && main.correlated && has_all_margins(products);
  if (main.effects() == 0 && terms.size() > 1) terms.erase(terms.begin());
  return terms;
}

}  // namespace bayeslogit
