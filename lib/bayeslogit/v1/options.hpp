// What can be asked of the library. Include bayeslogit.hpp, and not this file.
//
// A field means what the program's flag of the same name does, and takes the same text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bayeslogit/predictive_method.hpp"

#pragma GCC visibility push(default)
namespace bayeslogit::v1 {

enum class Family { binomial, ordinal, multinomial };
enum class Link { logit, probit, cloglog };
enum class Method { laplace, corrected, ep, sample, automatic };
enum class Missing { drop, error, impute };
enum class Scale { difference, ratio, odds_ratio };

struct TrainOptions {
  std::string formula{};
  std::string target{};
  std::string positive{};
  std::string trials{};
  std::string weights{};
  std::string offset{};
  std::string strata{};
  std::string subset{};
  Family family = Family::binomial;
  std::vector<std::string> order{};
  Link link = Link::logit;
  std::vector<std::string> ignore{};
  std::vector<std::string> categorical{};
  std::vector<std::string> numeric{};
  std::vector<std::string> ref{};
  Missing missing = Missing::drop;
  std::vector<std::string> prior{};
  std::optional<double> prior_scale = 0;  // 0: 1.5, or wider if the data call for it; empty: learned from the data
  std::optional<Method> method{};         // empty: Laplace if its check is good, and otherwise the automatic choice
  bool checks = true;
  std::uint64_t seed = 1;
  int threads = 0;  // 0: one a core
};

struct UpdateOptions {
  double forget = 0;
  bool allow_repeat = false;
  std::optional<Method> method{};  // empty: as in training
  bool checks = true;
  int threads = 0;
};

struct ScoreOptions {
  Predictive predictive = Predictive::exact;
  std::optional<double> level = 0.95;  // empty: no interval
  bool population = false;
  std::size_t draws = 0;
  std::uint64_t seed = 1;
  int threads = 0;  // for a table
};

// For effects and risks.
struct Question {
  std::vector<std::string> moves{};  // of effects, such as "age=10" or "race=1..3"; none: every column
  std::vector<std::string> at{};
  std::vector<std::string> by{};
  Scale scale = Scale::difference;
  std::optional<double> above{};
  bool over = false;  // the table is another population, and not the training data
  std::string weights{};
  bool population = false;
  double level = 0.95;
  std::uint64_t seed = 1;
  int threads = 0;
};

struct EvidenceOptions {
  std::optional<Method> method{};  // empty: the model's own
  bool refit = false;
  std::uint64_t seed = 1;
  int threads = 0;
};

}  // namespace bayeslogit::v1
#pragma GCC visibility pop
