#include "bayeslogit/data/design/checks/requirements.hpp"

#include <algorithm>

#include "bayeslogit/data/design/block_scan.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/memory.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

void require_domain(const Table& table, std::size_t position, const Factor& factor, double least) {
  const auto is_outside = [&](double x) {
    return factor.transform == Transform::log ? x <= 0 : factor.transform == Transform::sqrt && x < 0;
  };
  const std::optional<FoundCell> cell = is_outside(least) ? find_cell(table, position, is_outside) : std::nullopt;
  if (!cell) return;
  fail(Fault::data, "{}, column {}: {} is undefined at {}. Correct the cell, or use {}the column itself or spline().",
       cell->place, quote(factor.column), printable(factor.name()), cell->value, cell->value == 0 ? "sqrt(), " : "");
}

void refuse_bare_percentage(const std::string& place, const InputColumn& trained, double bare) {
  fail(Fault::data,
       "{}, column {}: {} has no percent sign, but training had percentages, up to {:g}%. Write it as {}% or as {:g}.",
       place, quote(trained.name), bare, 100 * trained.spread.greatest, bare, bare / 100);
}

void require_percent_signs(const Table& table, std::size_t position, const InputColumn& trained) {
  if (!trained.is_percentage || table.columns[position].profile.units.contains("%")) return;
  if (const auto cell = find_cell(table, position, [&](double x) { return lacks_percent_sign(trained, x); }))
    refuse_bare_percentage(cell->place, trained, cell->value);
}

void require_memory(const Encoding& encoding, double matrix_copies) {
  const Layout layout(encoding);
  const auto size = static_cast<double>(layout.shape.size());
  const double bytes = matrix_copies * size * size * sizeof(double);
  if (size <= most_coefficients && (bytes < 1e7 || bytes < static_cast<double>(available_memory()))) return;
  const auto largest = std::ranges::max_element(layout.slots, {}, &Layout::Slot::size);
  const std::string& name = encoding.terms[largest - layout.slots.begin()].name;
  fail(Fault::data, "the model has {} coefficients, {}. Use {}{} to leave out terms{}.", with_commas(size),
       size > most_coefficients ? "past the limit of 20,000"
                                : fmt::format("whose matrices need {:.1f} GB, more memory than is free", bytes / 1e9),
       if_offered(Option{"ignore"}, message("{} or ", Option{"ignore"})), Option{"formula"},
       largest->size > 1 ? fmt::format("; the largest is {}, with {}", quote(name), with_commas(largest->size)) : "");
}

}  // namespace bayeslogit
