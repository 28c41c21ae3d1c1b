#include <cmath>

#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

const std::string train_penguins = "bayeslogit train $DATA/penguins.csv -q -f 'sex ~ species + log(body_mass_g)' ";

TEST_CASE("the three predictive methods follow from the reported posterior") {
  const Shell shell;
  const Outcome fit = shell.run("printf 'n,y\\n3,0\\n' | bayeslogit train - --trials n --method laplace --json");
  const double mean = fit.number("/coefficients/0/mean");
  const double sd = fit.number("/coefficients/0/sd");
  const auto sigmoid = [](double a) { return 1 / (1 + std::exp(-a)); };
  double integral = 0;
  for (int i = -800; i <= 800; ++i)
    integral += sigmoid(mean + sd * i / 100) * std::exp(-i * i / 2e4) / std::sqrt(2 * M_PI) / 100;
  const auto predicted = [&](const std::string& flags) {
    return shell.run("printf 'id\\n1\\n' | bayeslogit predict " + flags);
  };
  check_near(predicted("").numbers("p"), {integral}, 1e-7);
  check_near(predicted("--predictive probit").numbers("p"), {sigmoid(mean / std::sqrt(1 + M_PI * sd * sd / 8))}, 1e-7);
  check_near(predicted("--predictive map").numbers("p"), {sigmoid(mean)}, 1e-7);
  check_near(predicted("--level 0.9").numbers("p_upper"), {sigmoid(mean + 1.6448536269514722 * sd)}, 1e-7);

  const Outcome sampled = shell.run("printf 'n,y\\n3,0\\n' | bayeslogit train - --trials n --method sample --json");
  const Outcome from_draws = predicted("");
  check_near({from_draws.numbers("p_upper")[0], 1e4 * from_draws.numbers("p_lower")[0]},
             {sigmoid(sampled.number("/coefficients/0/upper")), 1e4 * sigmoid(sampled.number("/coefficients/0/lower"))},
             1e-6);
  const double centre = sampled.number("/coefficients/0/mean");
  CHECK(centre - sampled.number("/coefficients/0/lower") > 1.2 * (sampled.number("/coefficients/0/upper") - centre));
}

TEST_CASE("a few rows, scored without inverting the factor, get what they get among many") {
  const Shell shell;
  shell.run(
      "awk 'BEGIN { srand(2); print \"g,x,y\"; for (n = 0; n < 3000; n++) print \"g\" n % 400 \",\" rand() \",\" "
      "(rand() < 0.3) }' > d.csv && bayeslogit train d.csv -q --no-checks && sed -i '3s/g1/new/; 4s/,[^,]*,/,,/' "
      "d.csv");
  const Outcome few = shell.run("head -n 6 d.csv | bayeslogit predict");
  CHECK(few.column("note") == Strings{"", "new_level:g", "missing:x", "", ""});
  CHECK(shell.run("bayeslogit predict d.csv").out.starts_with(few.out));
}

TEST_CASE("one row comes out for each row in, with its note") {
  const Shell shell;
  shell.write("new.csv",
              "Body_Mass_G;id;species\r\n4000;1;Adelie\r\n;2;Gentoo\r\n\r\n;;\r\n9000,5;4;Emperor\r\n;;\r\n;;\r\n");
  const Outcome scored =
      shell.run(train_penguins + "2>/dev/null && bayeslogit predict new.csv --keep id --threshold 0.5");
  CHECK(scored.column("id") == Strings{"1", "2", "", "4"});
  CHECK(scored.column("note") == Strings{"", "missing:body_mass_g", "missing:species;missing:body_mass_g",
                                         "new_level:species;out_of_range:body_mass_g"});
  CHECK(scored.column("class") == Strings{"male", "", "", "male"});
  CHECK(scored.column("p")[1].empty());
  check_phrases(scored.err, {"'body_mass_g' (2 rows)", "new levels"});

  const Outcome imputed = shell.run(train_penguins + "--missing impute && bayeslogit predict new.csv");
  CHECK(imputed.column("note")[1] == "imputed:body_mass_g");
  CHECK(imputed.numbers("p")[2] > 0);
  CHECK(shell.run(train_penguins + "--prior flat && bayeslogit predict new.csv").column("p")[3].empty());
}

TEST_CASE("a note names at most 50 columns for one kind of remark") {
  const Outcome scored = Shell().run(
      "{ echo y,$(seq -s, -f x%g 60); for y in 0 1 2 3; do echo $((y % 2)),$(seq -s, $y $((y + 59))); done; } > t.csv;"
      "bayeslogit train t.csv -t y --no-checks > /dev/null;"
      "{ head -n 1 t.csv; echo 0,$(seq -s, 101 160); } | bayeslogit predict");
  CHECK(scored.out.ends_with(";out_of_range:x49;out_of_range:x50;out_of_range:(more)\n"));
}

TEST_CASE("a blank line of a one-column file is a missing value unless it is last") {
  const Outcome scored = Shell().run(
      "bayeslogit train $DATA/pima.csv -q -f 'type ~ glu'; printf 'glu\\n90\\n\\n150\\n\\n\\n' | bayeslogit predict");
  CHECK(scored.column("note") == Strings{"", "missing:glu", ""});
}

TEST_CASE("a run of blank rows that outlasts a chunk keeps its place") {
  const Outcome scored = Shell().run(
      "bayeslogit train $DATA/pima.csv -q -f 'type ~ glu'; blanks() { printf ',\\n%.0s' {1..5000}; }; "
      "(echo glu,id; echo 90,a; blanks; echo 150,b; blanks) >t.csv; bayeslogit predict t.csv --keep id --draws 200");
  const Strings ids = scored.column("id");
  REQUIRE(ids.size() == 5002);
  CHECK(ids.back() == "b");
  CHECK(std::ranges::count(scored.column("note"), "missing:glu") == 5000);
}

TEST_CASE("bad rows are errors that name the place") {
  const Shell shell;
  shell.run(train_penguins);
  shell.refuses(1, "printf 'species,body_mass_g\\nAdelie,4000\\nAdelie,4OOO\\n' | bayeslogit predict",
                {"line 3", "'body_mass_g'", "4OOO"});
  shell.refuses(1, "printf 'species,body_mass_g\\nAdelie,0\\n' | bayeslogit predict", {"line 2", "log(body_mass_g)"});
  shell.refuses(1, "printf 'species,bodymass_g\\nAdelie,1\\n' | bayeslogit predict", {"'body_mass_g'", "'bodymass_g'"});
  shell.refuses(1, "printf 'species;body_mass_g\\nAdelie;4,000\\n' | bayeslogit predict", {"4,000", "--decimal"});
  shell.refuses(2, "bayeslogit predict $DATA/penguins.csv --keep iland", {"'island'"});
  shell.refuses(1, "bayeslogit predict $DATA/penguins.csv >/dev/full", {"standard output"});
}

TEST_CASE("new rows need not have the decimal mark of training, but must leave no doubt") {
  const Shell shell;
  shell.run(R"(printf 'x;y\n1,25;0\n2,5;1\n3,5;0\n4,75;1\n' | bayeslogit train -)");
  const std::vector<double> wanted = shell.run(R"(printf 'x\n1\n1.5\n' | bayeslogit predict)").numbers("p");
  for (const std::string rows :
       {R"(printf 'x\n1,0\n1,5\n')", R"(printf 'x,id\n1,a\n"1,5",b\n')",
        R"((printf 'x;id\n1;a\n'; sleep 0.3; printf '1.5;b\n'))", R"(printf 'x,id\n1,a\n150%%,b\n')"}) {
    check_near(shell.run(rows + " | bayeslogit predict").numbers("p"), wanted, 0);
  }
  check_phrases(shell.run(R"(printf 'x\n50%%\n' | bayeslogit predict)").err, {"'50%'", "as 0.5"});
  shell.refuses(1, R"(printf 'x\tid\n1.250\ta\n' | bayeslogit predict)", {"'1.250'", "--decimal"});
  shell.refuses(1, R"(printf 'x,id\n"1,250",a\n' | bayeslogit predict)", {"'1,250'", "--decimal"});
}

TEST_CASE("a new level that is an old one respelt is pointed out") {
  const Outcome scored =
      Shell().run(train_penguins + R"(; printf 'species,body_mass_g\nAde-lie,4000\n' | bayeslogit predict)");
  check_phrases(scored.err, {"such as 'Ade-lie', where training had 'Adelie'"});
}

TEST_CASE("kept text stays text") {
  const Shell shell;
  shell.run("printf 'n,y\\n4,2\\n' | bayeslogit train - --trials n");
  shell.write("new.csv", "=name,note\n=1+1,-5\n@x,-\n\"a,\"\"b\",+1e3\n");
  const Outcome guarded =
      shell.run("bayeslogit predict new.csv --keep '*' --predictive map --header yes | sed 's/,0.5.*//'");
  CHECK(guarded.out == "'=name,input_note,p,p_lower,p_upper,note\n'=1+1,-5\n'@x,-\n\"a,\"\"b\",+1e3\n");
  check_phrases(guarded.err, {"2 cells", "--raw-text"});
  check_phrases(shell.run("bayeslogit predict new.csv --keep =name --raw-text").out, {"\n=1+1,"});
}

TEST_CASE("a row on a slow pipe is answered before the next is sent, and so is an error") {
  const Shell shell;
  const Outcome talk = shell.run(train_penguins + R"(
    mkfifo in out; bayeslogit predict --threads 2 <in >out & exec 3>in 4<out
    printf 'species,body_mass_g\r\n' >&3; read -t 60 -u 4 header || exit 7; echo $header
    for mass in 3000 5000; do printf 'Adelie,%s\r' $mass >&3; read -t 60 -u 4 row || exit 8; echo $row; printf '\n' >&3; done
    echo Adelie,heavy >&3; wait $!; test $? = 1)");
  CHECK(talk.numbers("p")[0] < 0.1);
  CHECK(talk.numbers("p")[1] > 0.9);
  check_phrases(talk.err, {"line 4", "heavy"});
}

TEST_CASE("--bad-rows note gives each bad row a remark, and scores the others as if it were not there") {
  const Shell shell;
  shell.run(
      "bayeslogit train $DATA/birthwt.csv -q --missing impute -f 'low ~ age + log(lwt) + factor(race) + I(1/age)'");
  shell.write("good.csv", "id,age,lwt,race\n1,19,120,2\n9,30,150,3\n");
  shell.write("mixed.csv",
              "id,age,lwt,race\n1,19,120,2\n2,abc,120,2\n3,20,-4,1\n4,inf,120,1\n5,20\n6,22,140,1,7\n7,20,130,9\n8,0,"
              "120,1\n9,30,150,3\n");
  const Strings good = shell.run("bayeslogit predict good.csv").column("p");
  for (const std::string source : {"mixed.csv", "- <mixed.csv"}) {
    const Outcome noted = shell.run("bayeslogit predict --keep id --bad-rows note --new-levels error " + source);
    CHECK(noted.column("p") == Strings{good[0], "", "", "", "", "", "", "", good[1]});
    CHECK(noted.column("note") == Strings{"", "unreadable:age", "unreadable:lwt", "unreadable:age", "unreadable:(row)",
                                          "unreadable:(row)", "unreadable:race", "out_of_range:age;unreadable:I(1/age)",
                                          ""});
    CHECK(noted.column("id")[4] == "5");
    check_phrases(noted.err, {"'age' (2 rows)", "line 3, column 'age': 'abc' is not a number"});
  }
  shell.refuses(1, "sed 6,7d mixed.csv | bayeslogit predict", {"line 3", "'abc'"});
  shell.refuses(1, "cut -d, -f1,2 good.csv | bayeslogit predict --bad-rows note", {"'lwt'"});
}

TEST_CASE("--bad-rows note gets past bad quotes and bytes, early or late, and keeps the other cells as valid text") {
  const Shell shell;
  shell.run(R"(bayeslogit train $DATA/birthwt.csv -q -f 'low ~ lwt'
    printf '"12"0,a\n"1"2"0,"b,c"\n120,d\xff\n1\0002,e\n,,f\n120,é\n' >bad
    (echo lwt,id; cat bad; yes 120,x | sed 100000q; cat bad) >new.csv; true)");
  const std::string rows =
      "\"\"\"12\"\"0\",a,,,,unreadable:(row)\n\"\"\"1\"\"2\"\"0\",\"b,c\",,,,unreadable:(row)\n"
      "120,d\uFFFD,,,,unreadable:(row)\n1\uFFFD2,e,,,,unreadable:(row)\n,,,,,unreadable:(row)\n120,é,0.";
  for (const std::string command : {"bayeslogit predict new.csv", "cat new.csv | bayeslogit predict"}) {
    const Outcome noted = shell.run(command + " --bad-rows note --keep '*' | grep -v ,x,0");
    CHECK(noted.out.find(rows) < noted.out.rfind(rows));
    check_phrases(noted.err, {"(10 rows)", "line 2", "text after its closing quote"});
  }
  const std::string predict = " | bayeslogit predict --bad-rows note";
  shell.refuses(1, R"(printf 'lwt,id\n120,a\n"120,b\n120,c\n')" + predict, {"line 3", "never closed"});
  shell.refuses(1, R"(printf 'lwt,id\n120,a\n"120,b\n120,"c"\n')" + predict, {"line 3", "quote"});
  shell.refuses(1, R"(printf 'lwt,i\xff\n120,a\n')" + predict, {"line 1", "0xFF"});
  shell.refuses(1, R"(printf 'lwt,"i"d\n120,a\n')" + predict, {"line 1", "closing quote"});
  shell.refuses(1, R"(printf 'lwt,id\n120,a\n' | iconv -t utf-16)" + predict, {"--encoding"});
}

TEST_CASE("a bad row spoils its own matched set, or none if the set's name is what is damaged") {
  const Outcome noted = Shell().run(R"(bayeslogit train $DATA/infert.csv -q -f 'case ~ induced' --strata stratum
    printf 'induced,stratum\n"0"1,1\n1,1\n0,2\n1,2\xff\n1,2\n' | bayeslogit predict --bad-rows note)");
  CHECK(noted.column("note") == Strings{"unreadable:(row);incomplete:stratum", "incomplete:stratum", "",
                                        "unreadable:(row);missing:stratum", ""});
}

TEST_CASE("a closed pipe ends the program quietly") {
  const Shell shell;
  shell.run(train_penguins + "; (echo species,body_mass_g; yes Adelie,4000 | sed 50000q) >many.csv; true");
  CHECK(shell.run("bayeslogit predict many.csv | sed 1q").err.empty());
}

}  // namespace
}  // namespace bayeslogit::testing
