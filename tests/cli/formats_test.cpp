// One table as Stata, SPSS, SAS and Excel files, and as CSV with its labels and with its codes.
#include <fmt/format.h>

#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

class FormatsFolder : public Shell {
 public:
  FormatsFolder() { run("cp $TESTS/data/table/formats/files/* . && gunzip -k births.sas7bdat.gz"); }

  Outcome train(const std::string& data, const std::string& flags = "") const {
    return run(
        fmt::format("bayeslogit train {} -f 'low ~ age + lwt + race + ftv + seen + ward' --numeric seen --method "
                    "laplace --no-checks "
                    "--json {}",
                    data, flags));
  }
};

TEST_CASE("each format gives the fit of its CSV twin, from a file or a pipe") {
  const FormatsFolder shell;
  const Outcome words = shell.train("words.csv", "--positive low --ref race=white");
  CHECK(words.number("/rows/used") == 55);
  for (const std::string file :
       {"births.dta", "births.sav", "births.zsav", "<(gzip -c births.dta)", "<(cat births.sav)"})
    check_same_fit(shell.train(file), words, 1e-9);
  for (const std::string file : {"births.xlsx", "<(cat births.xlsx)"})
    check_same_fit(shell.train(file, "--positive low --ref race=white"), words, 1e-9);
  const Outcome codes = shell.train("codes.csv", "--na age=99");
  for (const std::string file : {"births.xpt", "births.sas7bdat", "births.sas7bdat.gz"})
    check_same_fit(shell.train(file), codes, 1e-9);
  check_same_fit(shell.train("births.sav codes.csv births.xlsx"),
                 shell.train("words.csv words.csv words.csv", "--positive low --ref race=white"), 1e-9);
}

TEST_CASE("a model from one format scores any other, by label or by code") {
  const FormatsFolder shell;
  const auto check_alike = [&](const std::string& trained, const Strings& files) {
    const std::string wanted = shell.run("bayeslogit predict " + trained).out;
    const double loss = shell.run("bayeslogit evaluate --json " + trained).number("/log_loss");
    for (const std::string& file : files) {
      CAPTURE(file);
      CHECK(shell.run("bayeslogit predict " + file).out == wanted);
      CHECK(shell.run("bayeslogit evaluate --json " + file).number("/log_loss") ==
            doctest::Approx(loss).epsilon(1e-12));
    }
  };
  shell.train("births.sav");
  check_alike("births.sav", {"births.dta", "births.xpt", "births.xlsx", "words.csv", "codes.csv"});
  shell.train("codes.csv", "--na age=99 --categorical race");
  check_alike("codes.csv", {"births.dta", "births.zsav"});
  shell.train("words.csv", "--positive low");
  check_alike("words.csv", {"births.dta", "births.zsav"});
}

TEST_CASE("a labelled value is named by its label or by its code") {
  const FormatsFolder shell;
  const auto fit = [&](const std::string& formula, const std::string& flags = "") {
    return shell.run(
        fmt::format("bayeslogit train births.dta -f \"{}\" --method laplace --no-checks --json {}", formula, flags));
  };
  const Outcome without = fit("low ~ race", "--subset 'race != 2'");
  for (const std::string flags : {"--subset \"race != 'black'\"", "--na race=2", "--na race=black"}) {
    const Outcome same = fit("low ~ race", flags);
    check_same_fit(same, without);
    CHECK(same.err.find("matches no cell") == std::string::npos);
  }
  CHECK(fit("low ~ I(race == 2)").number("/log_evidence") == fit("low ~ I(race == 'black')").number("/log_evidence"));
  check_same_fit(fit("low ~ race", "--positive 0 --ref race=3"),
                 fit("low ~ race", "--positive normal --ref race=other"));
  CHECK(fit("low ~ race", "--numeric race").out.find("race[") == std::string::npos);
  check_phrases(fit("race ~ lwt", "--family ordinal").out, {"white|black", "black|other"});
  fit("low ~ race + ftv");
  CHECK(shell.run("bayeslogit effects race=2..3 --at ftv=none").out ==
        shell.run("bayeslogit effects race=black..other --at ftv=0").out);
  CHECK(shell.run("bayeslogit risks --at race=1,3").out == shell.run("bayeslogit risks --at race=white,other").out);
  shell.refuses(2, "bayeslogit risks --at race=4", {"not one of its levels"});
}

TEST_CASE("a file's labels reach predict and the report, and the model keeps only those that it uses") {
  const FormatsFolder shell;
  shell.run("bayeslogit train births.dta -f 'low ~ lwt' --method laplace -o m.json");
  CHECK(shell.read("m.json").find("black") == std::string::npos);
  const std::string keep = "bayeslogit predict -m m.json --keep race,seen,ward,lwt ";
  CHECK(shell.run(keep + "births.sav").out == shell.run(keep + "words.csv").out);
  check_phrases(shell.run("bayeslogit report m.json -o -").out, {"Low birth weight"});
}

TEST_CASE("a file that is cut short is refused by name") {
  const FormatsFolder shell;
  for (const std::string file :
       {"births.dta", "births.sav", "births.zsav", "births.xpt", "births.sas7bdat", "births.xlsx"}) {
    for (const std::string& size : Strings{"-160", "$(($(wc -c <" + file + ") / 2))"})
      shell.refuses(1, fmt::format("head -c {} {} >cut; bayeslogit train cut -t low", size, file),
                    {"cut is", "cut short"});
  }
  shell.refuses(1, "(cat births.xpt; tail -c +241 births.xpt) | bayeslogit train -", {"2 data sets"});
  shell.refuses(1, "bayeslogit train births.xpt -f 'low ~ age' --missing error", {"births.xpt, row 3"});
}

}  // namespace
}  // namespace bayeslogit::testing
