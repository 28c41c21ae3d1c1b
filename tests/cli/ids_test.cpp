// The ids of groups and of matched sets, and codes among an outcome's classes.
#include "bayeslogit/data/design/groups/ids.hpp"

#include <fmt/format.h>

#include <cmath>

#include "harness/program.hpp"
#include "harness/seeded.hpp"

namespace bayeslogit::testing {
namespace {

// Twelve people make twelve choices each among three rows. `dotted` has both 1.1 and 1.10, and `mixed` spells each
// set's number in three ways.
struct Choices : Shell {
  Choices() {
    Seeded random(3);
    std::string csv = "person,task,set,dotted,mixed,price,chosen\n";
    for (int set = 0; set < 144; ++set) {
      const std::size_t chosen = random.below(3);
      for (std::size_t row = 0; row < 3; ++row) {
        csv += fmt::format("p{},{},{},{}.{},{}{}{},{:.2f},{:d}\n", set / 12, set % 12 + 1, set + 1, set / 12 + 1,
                           set % 12 + 1, row == 1 ? "00" : "", set + 1, row == 2 ? ".0" : "",
                           random.normal() - (row == chosen ? 0.7 : 0), row == chosen);
      }
    }
    write("c.csv", csv);
  }
  Outcome train(const std::string& rest) const {
    return run("bayeslogit train c.csv --method laplace --json -f " + rest);
  }
};

TEST_CASE("whole numbers are one id in any spelling, and other ids match by spelling") {
  for (const char* spelling : {"100000", "0100000", "100000.00", "+100000", "1e+05"})
    CHECK(id_key(spelling, '.') == "100000");
  for (const char* own : {"1.10", "1.1", "-7", "A01", "0", "12345678901234567891", "0e12"})
    CHECK(id_key(own, '.') == own);
  CHECK(id_key("012345678901234567891", '.') == "12345678901234567891");
  CHECK(id_key("1,10", ',') == "1.10");
  CHECK(set_key(Strings{"a,b", "c"}) != set_key(Strings{"a", "b,c"}));
}

TEST_CASE("every way to name the same sets gives the same results in every command") {
  const Choices shell;
  const auto results = [&] {
    std::vector<double> all = shell.run("bayeslogit predict c.csv").numbers("p");
    all.push_back(shell.run("bayeslogit evaluate c.csv --json").number("/log_loss"));
    all.push_back(shell.run("bayeslogit evidence --json").number("/terms/0/log_bf"));
    all.push_back(shell.run("bayeslogit update c.csv --allow-repeat --json").number("/coefficients/0/mean"));
    return all;
  };
  const Outcome plain = shell.train("'chosen ~ price' --strata set");
  const std::vector<double> wanted = results();
  for (const char* rest : {"'chosen ~ price' --strata person,task", "'chosen ~ price + strata(person, task)'",
                           "'chosen ~ strata(task) + price + strata(person)'", "'chosen ~ price' --strata dotted",
                           "'chosen ~ price' --strata mixed"}) {
    INFO(rest);
    check_same_fit(shell.train(rest), plain);
    check_near(results(), wanted, 1e-6);
  }
  shell.refuses(2, "bayeslogit train c.csv -f 'chosen ~ price*strata(set)'", {"on their own"});
  shell.refuses(2, "bayeslogit train c.csv -f 'chosen ~ price + strata(set)' --method ep", {"--strata"});
}

TEST_CASE("sets that are plainly several are refused with the column that splits them") {
  const Choices shell;
  shell.refuses(1, "bayeslogit train - -f 'chosen ~ price' --strata task <c.csv", {"144 sets", "--strata person,task"});
  shell.refuses(1, "bayeslogit train c.csv -f 'chosen ~ price' --strata person", {"--strata task,person"});
  // Without such a column, a set may have many events. And a few pairs that match alike may be pooled.
  shell.run("cut -d, -f1,6,7 c.csv | bayeslogit train - -f 'chosen ~ price' --strata person");
  shell.run(
      "awk -F, -v OFS=, '{ print $0, NR == 1 ? \"pool\" : $3 < 30 ? int($3 / 2) : $3 }' c.csv | bayeslogit train - -f "
      "'chosen ~ price' --strata pool");
}

TEST_CASE("groups follow the same rule for ids") {
  const Choices shell;
  const auto levels = [&](const std::string& column) {
    return shell.train(fmt::format("'chosen ~ price + (1|{})' --no-checks", column)).number("/groups/0/levels");
  };
  CHECK(levels("dotted") == 144);
  CHECK(shell.run("printf 'price,dotted\\n0,1.10\\n0,1.100\\n' | bayeslogit predict").column("note") ==
        Strings{"", "new_level:dotted"});
  CHECK(levels("mixed") == 144);
  shell.write("new.csv", "price,mixed,chosen\n0,7,1\n0,07,0\n0,7.0,0\n0,0200,1\n0,200.0,0\n");
  CHECK(shell.run("bayeslogit predict new.csv").column("note") ==
        Strings{"", "", "", "new_level:mixed", "new_level:mixed"});
  CHECK(shell.run("bayeslogit update new.csv --json").number("/groups/0/levels") == 145);

  shell.run("awk -F, -v OFS=, 'NR > 400 { $3 = -999 } 1' c.csv >coded.csv");
  const std::string coded = "bayeslogit train coded.csv --method laplace --no-checks -f 'chosen ~ price + ";
  for (const char* term : {"(1|set)'", "strata(set)'"}) {
    shell.refuses(1, coded + term, {"--na set=-999"});
    shell.run(coded + term + " --categorical set");
  }
}

TEST_CASE("weights that are constant within every set count whole sets") {
  const Shell shell;
  shell.write("counts.csv",
              "pair,case,exposed,n\n1,1,1,14\n1,0,1,14\n2,1,1,30\n2,0,0,30\n3,1,0,10\n3,0,1,10\n4,1,0,46\n4,0,0,46\n");
  const std::string train = "bayeslogit train -f 'case ~ exposed' --strata pair --json ";
  // McNemar's estimate is the ratio of the discordant pairs.
  const Outcome flat = shell.run(train + "counts.csv --weights n --prior flat");
  check_near({flat.number("/coefficients/0/mean"), flat.number("/coefficients/0/sd"), flat.number("/strata/used")},
             {std::log(3), std::sqrt(1.0 / 30 + 1.0 / 10), 100}, 1e-6);
  check_phrases(flat.err, {"counts whole sets"});

  shell.run(
      "awk -F, -v OFS=, 'NR == 1; NR > 1 { for (i = 0; i < $4; ++i) print $1 \"-\" i, $2, $3, 1 }' counts.csv "
      ">each.csv");
  const Outcome each = shell.run(train + "each.csv -o each.json");
  const Outcome counted = shell.run(train + "counts.csv --weights n");
  check_same_fit(counted, each);
  check_near(
      {counted.number("/loo/elpd"), shell.run("bayeslogit evaluate counts.csv --json").number("/log_loss")},
      {each.number("/loo/elpd"), shell.run("bayeslogit evaluate each.csv -m each.json --json").number("/log_loss")},
      1e-6);
  shell.refuses(1, "sed 2s/14/15/ counts.csv | bayeslogit update -", {"counted whole sets"});
  check_phrases(shell.run("sed 2s/14/15/ counts.csv | " + train + "- --weights n").err, {"counts rows"});
}

TEST_CASE("a code for a missing answer is refused as a grade or a class, unless it is declared") {
  const Shell shell;
  const auto with = [&](const Strings& answers) {
    std::string csv = "x,answer\n";
    for (std::size_t n = 0; n < 60; ++n) csv += fmt::format("{},{}\n", n % 7, answers[n % answers.size()]);
    shell.write("a.csv", csv);
    return std::string("bayeslogit train a.csv -t answer --method laplace --family ");
  };
  shell.refuses(1, with({"1", "2", "3", "99"}) + "ordinal", {"--na answer=99", "--order", "line 5"});
  shell.refuses(1, with({"1", "2", "3", "8", "9"}) + "ordinal", {"--na answer=8,answer=9"});
  shell.refuses(1, with({"1", "2", "3", "-1"}) + "ordinal", {"--na answer=-1"});
  shell.refuses(1, with({"bus", "car", "-99"}) + "multinomial", {"--na answer=-99", "--categorical"});
  shell.refuses(1, with({"01", "02", "03", "99"}) + "ordinal", {"--na answer=99"});
  for (const char* rest : {"ordinal --order 1,2,3,99", "multinomial --categorical answer", "ordinal --na answer=99"})
    shell.run(with({"1", "2", "3", "99"}) + rest);
  for (const Strings& scale : {Strings{"-1", "0", "1"}, {"5", "6", "7", "8", "9"}, {"0", "33", "66", "99"}})
    shell.run(with(scale) + "ordinal");
}

}  // namespace
}  // namespace bayeslogit::testing
