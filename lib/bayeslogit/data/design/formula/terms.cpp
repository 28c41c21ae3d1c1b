#include <algorithm>
#include <set>

#include "bayeslogit/data/design/formula/formula.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

using Kind = TermTree::Kind;

[[noreturn]] void fail_as_too_many() {
  fail(Fault::data, "the model has more than the limit of 20,000 coefficients. Use fewer columns or interactions.");
}

Product sorted(Product product) {
  std::ranges::sort(product);
  return product;
}

// Terms in order of arrival; a:b and b:a are one.
class TermSet {
 public:
  const std::vector<Product>& list() const { return list_; }
  bool contains(const Product& term) const { return keys_.contains(sorted(term)); }

  std::vector<Product> by_order() const {
    std::vector<Product> ordered = list_;
    std::ranges::stable_sort(ordered, {}, &Product::size);
    return ordered;
  }

  bool add(const Product& term) {
    if (term.empty() || !keys_.insert(sorted(term)).second) return false;
    // Whether there are too many main effects depends on the number of rows.
    if (term.size() > 1 && keys_.size() > most_coefficients) fail_as_too_many();
    list_.push_back(term);
    return true;
  }

  void add(const TermSet& other) {
    for (const Product& term : other.list_) add(term);
  }

  void remove(const TermSet& other) {
    for (const Product& key : other.keys_) keys_.erase(key);
    std::erase_if(list_, [&](const Product& term) { return other.contains(term); });
  }

 private:
  std::vector<Product> list_;
  std::set<Product> keys_;
};

TermSet interactions(const TermSet& left, const TermSet& right) {
  if (left.list().size() * right.list().size() > 50 * most_coefficients) fail_as_too_many();
  TermSet result;
  for (const Product& first : left.list()) {
    for (const Product& second : right.list()) {
      Product both = first;
      for (const Factor& factor : second) add_once(both, factor);
      result.add(both);
    }
  }
  return result;
}

Product all_factors(const TermSet& terms) {
  Product all;
  for (const Product& term : terms.list()) {
    for (const Factor& factor : term) add_once(all, factor);
  }
  return all;
}

TermSet evaluate(const TermTree& tree, const std::vector<std::string>& dot, TermSet* removed = nullptr,
                 std::vector<Nesting>* nestings = nullptr) {
  TermSet terms;
  if (tree.kind == Kind::factor) terms.add(Product{tree.factor});
  if (tree.kind == Kind::all_columns) {
    for (const std::string& column : dot) terms.add(Product{{column}});
  }
  for (const TermTree& operand : tree.operands) {
    const TermSet more = evaluate(operand, dot, removed, operand.removed ? nullptr : nestings);
    if (operand.removed) {
      terms.remove(more);
      if (removed) removed->add(more);
    } else if (tree.kind == Kind::sum) {
      terms.add(more);
    } else if (tree.kind == Kind::up_to_order) {
      terms = more;
      for (int order = 1; order < tree.order; ++order) terms.add(interactions(terms, more));
    } else if (tree.kind == Kind::interaction) {
      terms = &operand == &tree.operands.front() ? more : interactions(terms, more);
    } else if (operand.is_nested) {
      const Product outer = all_factors(terms);
      TermSet whole;
      whole.add(outer);
      terms.add(interactions(whole, more));
      for (std::size_t i = 0; nestings && i < more.list().size(); ++i) nestings->push_back({outer, more.list()[i]});
    } else {
      const TermSet crossed = interactions(terms, more);
      terms.add(more);
      terms.add(crossed);
    }
  }
  return terms;
}

// The next lower power, or a spline's linear part.
Factor simpler_factor(const Factor& factor) {
  return factor.exponent > 2 ? Factor{factor.column, Transform::power, factor.exponent - 1} : Factor{factor.column};
}

// With each column once, and without wrappers: x:I(x^2) is x^3, and g:factor(g) is g.
Product plain_term(const Product& term) {
  const auto is_power = [](const Factor& factor) {
    return factor.transform == Transform::none || factor.transform == Transform::power;
  };
  Product result;
  for (const Factor& factor : term) {
    const auto same = std::ranges::find_if(result, [&](const Factor& earlier) {
      return earlier.column == factor.column && is_power(earlier) && is_power(factor);
    });
    if (same == result.end()) {
      result.emplace_back(factor).wrapper = Factor::Wrapper::none;
      continue;
    }
    const auto is_its_factor = [&](const Factor& other) {
      return other.column == factor.column && other.wrapper == Factor::Wrapper::factor;
    };
    if (std::ranges::any_of(term, is_its_factor)) continue;
    *same = {factor.column, Transform::power, same->exponent + factor.exponent};
    if (same->exponent > greatest_exponent)
      fail(Fault::usage, "{}: {} is a power above {}. For such a curve, write spline(x, 7).", Option{"formula"},
           quote(product_name(term)), greatest_exponent);
  }
  return result;
}

TermSet plain_terms(const TermSet& typed) {
  TermSet terms;
  for (const Product& term : typed.list()) terms.add(plain_term(term));
  return terms;
}

void add_with_margins(const Product& typed, TermSet& terms) {
  const Product term = plain_term(typed);
  if (term.empty() || terms.contains(term)) return;
  if (term.size() > 14) fail_as_too_many();  // 2¹⁵ margins
  for (std::size_t i = term.size(); i-- > 0;) {
    Product margin = term;
    margin.erase(margin.begin() + i);
    add_with_margins(margin, terms);
    if (term[i].transform != Transform::power && term[i].transform != Transform::spline) continue;
    Product simpler = term;
    simpler[i] = simpler_factor(term[i]);
    if (!contains(term, simpler[i])) add_with_margins(simpler, terms);
  }
  terms.add(term);
}

bool has_spline_of(const TermSet& terms, const std::string& column) {
  return std::ranges::any_of(terms.list(), [&](const Product& term) {
    return term.size() == 1 && term.front().transform == Transform::spline && term.front().column == column;
  });
}

TermSet asked_terms(const Formula& formula, const std::vector<std::string>& dot) {
  TermSet asked;
  // A spline asks for its linear part, and a bare x^3 for its lower powers.
  std::vector<Product> pending = evaluate(formula.right, dot).list();
  while (!pending.empty()) {
    const Product term = std::move(pending.back());
    pending.pop_back();
    if (!asked.add(plain_term(term))) continue;
    for (std::size_t i = 0; i < term.size(); ++i) {
      const auto covers = [&](const Factor& bare) {
        return bare.column == term[i].column && bare.exponent >= term[i].exponent;
      };
      if (term[i].transform == Transform::spline ||
          (term[i].transform == Transform::power && std::ranges::any_of(formula.bare_powers, covers)))
        pending.emplace_back(term)[i] = simpler_factor(term[i]);
    }
  }
  return asked;
}

}  // namespace

std::vector<Product> expand_terms(const Formula& formula, const std::vector<std::string>& dot) {
  TermSet removed;
  const TermSet typed = plain_terms(evaluate(formula.right, dot, &removed));
  TermSet terms;
  for (const Product& term : typed.list()) add_with_margins(term, terms);
  removed = plain_terms(removed);
  for (const Product& term : removed.list()) {
    // In `. - x + spline(x)`, an idiom of R's, x is removed only to come back as part of the spline.
    const bool in_spline = term.size() == 1 && has_spline_of(typed, term.front().column);
    if (!terms.contains(term) || typed.contains(term) || in_spline) continue;
    fail(Fault::usage, "{}: {} cannot be removed while an interaction or a power holds it. Remove that too.",
         Option{"formula"}, quote(product_name(term)));
  }
  return terms.by_order();
}

std::vector<Product> Nesting::terms() const {
  std::vector<Product> all{inner};
  for (const Factor& factor : outer) {
    for (std::size_t i = 0, count = all.size(); i < count; ++i) all.emplace_back(Product(all[i])).push_back(factor);
  }
  return all;
}

std::vector<Nesting> nestings_of(const Formula& formula, const std::vector<std::string>& dot) {
  std::vector<Nesting> typed;
  evaluate(formula.right, dot, nullptr, &typed);
  const TermSet asked = asked_terms(formula, dot);
  std::vector<Nesting> nestings;
  for (const auto& [outer, inner] : typed) {
    TermSet parts;
    add_with_margins(inner, parts);
    for (const Product& part : parts.list()) {
      const Nesting nesting{plain_term(outer), part};
      const auto is_outer = [&](const Factor& factor) { return contains(nesting.outer, factor); };
      if (outer.size() > 14 || std::ranges::any_of(part, is_outer)) continue;
      const std::vector<Product> terms = nesting.terms();
      if (asked.contains(terms.back()) &&
          std::ranges::count_if(terms, [&](const Product& term) { return asked.contains(term); }) == 1)
        nestings.push_back(nesting);
    }
  }
  return nestings;
}

std::vector<Product> added_terms(const Formula& formula, const std::vector<std::string>& dot) {
  TermSet asked = asked_terms(formula, dot);
  for (const Nesting& nesting : formula.nestings) {
    for (const Product& term : nesting.terms()) asked.add(term);
  }
  std::vector<Product> added = expand_terms(formula, dot);
  std::erase_if(added, [&](const Product& term) { return asked.contains(term); });
  return added;
}

std::vector<std::string> factors_in_dot(const Formula& formula, const std::vector<std::string>& dot) {
  if (!formula.has_dot || formula.categorical.empty()) return {};
  const TermSet typed = evaluate(formula.right, dot);
  std::vector<std::string> columns;
  for (const Product& term : typed.list()) {
    for (std::size_t i = 0; i < term.size(); ++i) {
      const std::string& column = term[i].column;
      if (!contains(formula.categorical, column) || contains(columns, column)) continue;
      // The same term with the factor already covers the number.
      Product wrapped = term;
      wrapped[i].wrapper = Factor::Wrapper::factor;
      if (!typed.contains(wrapped) && !contains(term, wrapped[i])) columns.push_back(column);
    }
  }
  return columns;
}

std::vector<Product> typed_terms(const TermTree& tree) { return plain_terms(evaluate(tree, {})).by_order(); }

}  // namespace bayeslogit
