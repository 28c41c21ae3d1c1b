// What can be asked of the library. Include bayeslogit.hpp, and not this file.
//
// A field means what the program's flag of the same name does, and takes the same text. Any option that has no field
// goes by its name in `more`.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "bayeslogit/predictive_method.hpp"

#pragma GCC visibility push(default)
namespace bayeslogit::v1 {

// What follows a flag: text, a number, true for a switch, or several texts, each of which stays whole.
struct OptionValue {
  OptionValue(std::string text) : items{std::move(text)} {}
  OptionValue(const char* text) : OptionValue(std::string(text)) {}
  OptionValue(bool is_on) : OptionValue(is_on ? "true" : "false") {}
  OptionValue(std::integral auto number) : OptionValue(std::to_string(number)) {}
  OptionValue(double number);
  OptionValue(std::vector<std::string> texts) : items(std::move(texts)), is_list(true) {}
  OptionValue(std::initializer_list<std::string> texts) : items(texts), is_list(true) {}

  std::vector<std::string> items;
  bool is_list = false;
};

// By the names of the program's flags, as in {{"threshold", 0.3}, {"subset", "age >= 18"}}.
using Options = std::map<std::string, OptionValue>;

enum class Family { binomial, ordinal, multinomial };
enum class Link { logit, probit, cloglog };
enum class Method { laplace, corrected, ep, sample, automatic };
enum class Missing { drop, error, impute, multiple };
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
  Options more{};
};

struct UpdateOptions {
  double forget = 0;
  bool allow_repeat = false;
  std::optional<Method> method{};  // empty: as in training
  bool checks = true;
  int threads = 0;
  Options more{};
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
  Options more{};
};

struct EvidenceOptions {
  std::optional<Method> method{};  // empty: the model's own
  bool refit = false;
  std::uint64_t seed = 1;
  int threads = 0;
  Options more{};
};

}  // namespace bayeslogit::v1
#pragma GCC visibility pop
