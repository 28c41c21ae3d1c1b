#pragma once

#include <string>

#include "harness/refusal.hpp"
#include "harness/temporary_folder.hpp"

namespace bayeslogit::testing {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;

  // Of JSON on standard output, by a pointer such as "/loo/elpd". Null is NaN.
  double number(const std::string& pointer) const;
  std::string text(const std::string& pointer) const;
  // Of CSV without quotes on standard output.
  Strings column(const std::string& name) const;
  std::vector<double> numbers(const std::string& name) const;
};

// An empty folder in which bash finds `bayeslogit`, the example tables in $DATA, and the tests' own in $TESTS.
class Shell : public TemporaryFolder {
 public:
  Outcome attempt(const std::string& script) const;
  // Requires exit status 0.
  Outcome run(const std::string& script) const;
  // Requires this status, and these phrases on standard error.
  void refuses(int status, const std::string& script, Phrases phrases) const;
  std::string read(const std::string& name) const;
};

// Two outputs of train --json give the same coefficients, to `tolerance` sds, and the same evidence.
void check_same_fit(const Outcome& a, const Outcome& b, double tolerance = 1e-6);
void check_near(const std::vector<double>& found, const std::vector<double>& wanted, double tolerance);

}  // namespace bayeslogit::testing
