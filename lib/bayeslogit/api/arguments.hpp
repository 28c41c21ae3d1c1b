#pragma once

#include "bayeslogit/analysis/options/spec.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/parallel/context.hpp"
#include "bayeslogit/v1/options.hpp"

namespace bayeslogit::api {

// What every public call does with its arguments, its notes and its errors.

// The wording of this interface: an option is a field, as in .missing = Missing::impute.
std::optional<std::string> as_field(const Option& option);

// Runs work, and throws any Failure again as the public Error, in that wording.
template <class Work>
decltype(auto) reworded(const Work& work) {
  try {
    return work();
  } catch (const Failure& failure) {
    throw Error(failure.fault(), failure.message().render(as_field));
  }
}

// Each returns its argument, and fails if that is out of range.
double within(double value, double least, double greatest, std::string_view name);
inline double valid_level(double level) { return within(level, 1e-6, 0.999'999'999, "level"); }

// `last` is the enumeration's last value.
template <class Enum>
Enum valid_choice(Enum value, Enum last, std::string_view name) {
  if (value < Enum{} || value > last)
    fail(Fault::usage, "{} is {}, which is not a value of its enumeration.", name, static_cast<int>(value));
  return value;
}

Context context_with(int threads);

void set_options(Spec& spec, const v1::Options& options);

}  // namespace bayeslogit::api
