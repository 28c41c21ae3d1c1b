#include <clocale>
#include <cstdlib>
#include <locale>

#include "bayeslogit/bayeslogit.hpp"
#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

// For both C and C++, while it lives.
class GermanLocale {
 public:
  explicit GermanLocale(const Shell& shell) {
    shell.run("$TESTS/harness/german_locale .");
    setenv("LOCPATH", shell.path().c_str(), 1);
    std::locale::global(std::locale("de_DE"));
  }
  GermanLocale(const GermanLocale&) = delete;
  GermanLocale& operator=(const GermanLocale&) = delete;
  ~GermanLocale() {
    std::locale::global(std::locale::classic());
    unsetenv("LOCPATH");
  }
};

struct Written {
  Strings texts;
  std::vector<double> numbers;
};

Written train_save_and_ask(const Shell& shell) {
  const Table rows = Table::read_csv(SOURCE_DIR "/data/pima.csv");
  const Model trained = train(rows, {.formula = "type ~ bp + ped + bins(bmi, 30.5) + I(skin * 1000.5)",
                                     .subset = "ped > 0.125",
                                     .prior = {"ped=normal(0.5,1.5)"},
                                     .prior_scale = 1.5,
                                     .method = Method::laplace});
  trained.save(shell.path("m.json"));
  const Model model = Model::load(shell.path("m.json"));
  Written written{trained.notes()};
  written.texts.insert(written.texts.end(), {trained.summary(), model.summary(), shell.read("m.json")});
  for (const Effect& effect : model.effects(rows, {}).effects) written.numbers.push_back(effect.mean);
  written.numbers.push_back(model.predict({{"bp", "70.5"}, {"ped", 0.25}, {"bmi", 30.25}, {"skin", 20}}).p);
  return written;
}

TEST_CASE("a German locale changes no text, file or number") {
  const Shell shell;
  const Written plain = train_save_and_ask(shell);
  Written german;
  {
    const GermanLocale locale(shell);
    REQUIRE(std::string(std::localeconv()->decimal_point) == ",");
    german = train_save_and_ask(shell);
  }
  CHECK(german.texts == plain.texts);
  CHECK(german.numbers == plain.numbers);
  CHECK(plain.numbers.size() > 1);
}

}  // namespace
}  // namespace bayeslogit::testing
